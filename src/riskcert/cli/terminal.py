"""Writing to the terminal: users' text stays text, and progress shows only to a person."""

import io
import json
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from riskcert._util.progress import display
from riskcert._util.text import printable

_WIDEST = 100


def escape_what_cannot_be_encoded(*streams: TextIO) -> None:
    """On an ASCII terminal an accent becomes an escape such as \\xe9, and never an error."""
    for stream in streams:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def say(*lines: str, file: TextIO | None = None) -> None:
    """Print lines as they are, but for control characters."""
    for line in lines:
        print(printable(line), file=file)


def say_sentences(sentences: Iterable[str]) -> None:
    """Print each sentence on its own line, wrapped if a person is reading."""
    width = min(shutil.get_terminal_size().columns, _WIDEST)
    for sentence in sentences:
        wraps = sys.stdout.isatty() and len(sentence) > width and "\n" not in sentence
        say(textwrap.fill(sentence, width, break_on_hyphens=False) if wraps else sentence)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=1, allow_nan=False))


def complain(message: str) -> None:
    say(f"riskcert: {message}", file=sys.stderr)


@contextmanager
def progress_display() -> Iterator[None]:
    """Show the library's progress on standard error, if that is a terminal."""
    bars = _Bars()
    token = display.set(bars.track if sys.stderr.isatty() else None)
    try:
        yield
    finally:
        display.reset(token)
        bars.close()


class _Bars:
    """Nested progress bars that leave the screen whenever none is running."""

    def __init__(self) -> None:
        self._progress: Any = None

    def track(self, items: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        if self._progress is None:
            console = Console(stderr=True)
            self._progress = Progress(console=console, transient=True, redirect_stdout=False)
            self._progress.start()
        progress = self._progress
        task = progress.add_task(escape(printable(description)), total=total)
        try:
            yield from progress.track(items, total=total, task_id=task)
        finally:
            progress.remove_task(task)
            if not progress.tasks:
                self.close()

    def close(self) -> None:
        if self._progress is not None:
            self._progress.stop()
            self._progress = None
