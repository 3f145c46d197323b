"""One writer at a time for each output: a lock that the system lifts when its process ends."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

# Locks and drafts. A kill can leave one behind, and it then stands in nobody's way.
SCRATCH_PREFIX = ".riskcert-"


class InUseError(ValueError):
    """Another run is writing there."""


@dataclass
class Reservations:
    """The outputs that one command holds, each with the `_version` that it last saw there."""

    versions: dict[Path, object] = field(default_factory=dict)
    lock_files: set[Path] = field(default_factory=set)
    locks: ExitStack = field(default_factory=ExitStack)


_current: ContextVar[Reservations | None] = ContextVar("reservations", default=None)


@contextmanager
def reservations(*, own: bool = False) -> Iterator[Reservations]:
    """Keep what is reserved in this block until it ends or, unless `own`, a block around it."""
    if not own and (held := _current.get()) is not None:
        yield held
        return
    token = _current.set(held := Reservations())
    try:
        with held.locks:
            yield held
    finally:
        _current.reset(token)


def real_path(path: str | os.PathLike[str]) -> Path:
    # Not Path.resolve, which raises RuntimeError on a loop of links.
    return Path(os.path.realpath(path))


def contents(folder: Path) -> list[Path]:
    """What a folder holds, but for locks and drafts."""
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith(SCRATCH_PREFIX))


def reserve(path: Path) -> None:
    """Keep other runs from writing this file or folder, or stop if one is."""
    with reservations() as held:
        real = real_path(path)
        if (lock_file := _lock_file(real)) not in held.lock_files:
            held.locks.enter_context(_locked(lock_file, path))
            held.lock_files.add(lock_file)
        if real not in held.versions:
            held.versions[real] = _version(real)


@contextmanager
def putting_in_place(path: Path) -> Iterator[None]:
    """Let the block replace `path`, unless something that takes no lock has written it since."""
    with reservations() as held:
        reserve(path)
        if _version(real := real_path(path)) not in (None, held.versions[real]):
            raise InUseError(
                f"{path} was written by something else during this run, and is left as "
                "it is. Give each run its own output."
            )
        yield
        held.versions[real] = _version(real)


def _version(path: Path) -> object:
    """What changes whenever a file or a folder is written. None if there is nothing to lose."""
    if path.is_dir():
        return [_stamp(entry) for entry in contents(path)] or None
    return _stamp(path) if path.exists() else None


def _stamp(path: Path) -> tuple[int, int, int]:
    found = path.lstat()
    return found.st_ino, found.st_size, found.st_mtime_ns


def _lock_file(path: Path) -> Path:
    """In the nearest folder that exists, so that a command that stops has created none."""
    home = next(folder for folder in path.parents if folder.exists())
    name = hashlib.sha256(os.fsencode(path.relative_to(home))).hexdigest()[:16]
    return home / f"{SCRATCH_PREFIX}{name}.lock"


@contextmanager
def _locked(file: Path, path: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InUseError(
            f"Another riskcert is writing {path}. Wait for it to end, or name another."
        ) from None
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    try:
        yield
    finally:
        with suppress(OSError):
            file.unlink()
        lock.release()
