"""Where a command may write. An output is checked and reserved before the work, not after it."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path

from riskcert._util.atomic import is_stream
from riskcert._util.reserving import real_path, reservations, reserve
from riskcert.cli.options import Output
from riskcert.runs.folder import CERTIFICATE_FILE, RUN_FILES, reserve_folder

Inputs = Iterable[str | PathLike[str] | None]


def check_destination(output: Output, inputs: Inputs = ()) -> None:
    """Reserve a run folder, unless that would lose an input or, without ``--force``, a run."""
    if output.out is not None:
        _spare_inputs(output.out, inputs)
        reserve_folder(output.out, force=output.force)


def check_new_file(path: Path | None, force: bool, inputs: Inputs = ()) -> None:
    """Reserve a file. Check a command's run folder first, so that a clash with it is seen."""
    if path is None:
        return
    _spare_inputs(path, inputs)
    if is_stream(path):
        return
    if path.is_dir():
        raise ValueError(f"{path} is a folder; name a file to write.")
    real = real_path(path)
    with reservations() as held:
        for other in held.versions:
            if other.is_relative_to(real) or real in _run_files(other):
                raise ValueError(f"Two outputs would be written to {path}. Give each its own name.")
    reserve(path)
    if path.exists() and not force:
        raise ValueError(f"{path} exists. Name another file, or replace it with --force.")


def _spare_inputs(output: Path, inputs: Inputs) -> None:
    real = real_path(output)
    for given in filter(None, inputs):
        if os.fspath(given) == "-":
            if _is_standard_input(output):
                raise ValueError(f"{output} is the file on standard input. Name another output.")
        elif any(_replaces(real, file) for file in _files_of(Path(given))):
            raise ValueError(
                f"Writing {output} would replace the input {given} or a part of it, which --force "
                "does not allow. Name another output."
            )
        elif _would_join(real, real_path(given)):
            raise ValueError(
                f"{output} lies in the input folder {given}, and would be read as part of that "
                "table. Name an output outside it."
            )


def _files_of(source: Path) -> Iterator[Path]:
    """An input and all that is read with it: a run's files, or the parts of a table."""
    yield source
    if source.name == CERTIFICATE_FILE:
        yield from _run_files(source.parent)
    elif (source / CERTIFICATE_FILE).is_file():
        yield from _run_files(source)
    elif source.is_dir():
        yield from (part for part in source.rglob("*") if _would_be_read(part.relative_to(source)))


def _run_files(folder: Path) -> list[Path]:
    return [folder / name for name in RUN_FILES]


def _replaces(output: Path, file: Path) -> bool:
    if real_path(file).is_relative_to(output):
        return True
    return output.is_file() and file.is_file() and output.samefile(file)


def _is_standard_input(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()))
    return False


def _would_join(output: Path, source: Path) -> bool:
    is_table = source.is_dir() and not (source / CERTIFICATE_FILE).is_file()
    return is_table and output.is_relative_to(source) and _would_be_read(output.relative_to(source))


def _would_be_read(inner: Path) -> bool:
    """A folder of Parquet files may keep others under names that start with . or _."""
    return not any(part.startswith((".", "_")) for part in inner.parts)
