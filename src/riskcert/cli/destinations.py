"""Where a command may write."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from riskcert.runs.folder import check_free

Inputs = Iterable[str | PathLike[str] | None]


def check_destination(out: Path | None, force: bool, inputs: Inputs = ()) -> None:
    """Refuse an occupied run folder before the work, not after it."""
    if out is not None:
        check_free(out, force=force)


def check_new_file(path: Path, force: bool, inputs: Inputs = ()) -> None:
    if path.exists() and not force:
        raise ValueError(f"{path} exists. Name another file, or replace it with --force.")
