"""Progress of long work. The library is silent; the command line installs a display."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Display = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

display: ContextVar[Display | None] = ContextVar("display", default=None)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Pass the items through, showing how many are done if a display is installed."""
    show = display.get()
    return items if show is None else show(items, description, total)


@contextmanager
def status_line(title: str, shown: bool | None) -> Iterator[Callable[[str], None]]:
    """Report on work of unknown length that has no command. By default only a terminal sees it."""
    from rich.console import Console

    if shown is not False and sys.stderr.isatty():
        with Console(stderr=True).status(title) as status:
            yield lambda text: status.update(f"{title}: {text}")
    else:
        yield lambda text: print(f"{title}: {text}", file=sys.stderr) if shown else None
