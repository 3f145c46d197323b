"""Every file that riskcert writes is drafted beside its place, and moved there whole.

A failure or a kill leaves the old file. A link stays, and what it points to is replaced.
"""

import errno
import os
import shutil
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from riskcert._util.reserving import (
    SCRATCH_PREFIX,
    putting_in_place,
    real_path,
    reservations,
    reserve,
)

_OPEN_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def is_stream(path: Path) -> bool:
    """Whether this is a device, a named pipe or a name for standard output."""
    special = path.exists() and not (path.is_file() or path.is_dir())
    return special or str(path).startswith(_OPEN_STREAMS)


def write_file(path: Path, content: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as file:
        file.write(content)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[IO[bytes]]:
    """Open a draft that takes the place of `path` if the block succeeds. A stream has no draft.

    Only its owner may read a `private` file. Any other keeps the permissions of the old one.
    """
    if path.is_dir():
        raise ValueError(f"{path} is a folder; name a file to write.")
    if is_stream(path):
        with path.open("ab") as stream:
            yield stream
        return
    with _drafting(path) as (draft, target):
        with _creating(draft, private) as file:
            if not private:
                _keep_permissions(target, draft)
            yield file
        with putting_in_place(path):
            draft.replace(target)


def write_files(folder: Path, files: Mapping[str, bytes], private: Collection[str]) -> None:
    """Replace a folder by one that holds just these files."""
    with _drafting(folder) as (draft, target):
        draft.mkdir()
        _keep_permissions(target, draft)
        for name, content in files.items():
            with _creating(draft / name, name in private) as file:
                file.write(content)
        retired = draft.with_suffix(".old")
        with putting_in_place(folder):
            try:
                if target.exists():
                    target.rename(retired)
                draft.rename(target)
            finally:
                if retired.exists() and not target.exists():
                    retired.rename(target)
        shutil.rmtree(retired, ignore_errors=True)


@contextmanager
def _drafting(path: Path) -> Iterator[tuple[Path, Path]]:
    """Reserve `path`, and give a name for its draft and the real place that it is to take."""
    target = real_path(path)
    draft = target.with_name(f"{SCRATCH_PREFIX}{uuid.uuid4().hex[:16]}.new")
    with reservations():
        target.parent.mkdir(parents=True, exist_ok=True)
        reserve(path)
        try:
            yield draft, target
        except OSError as error:
            if error.errno in _NO_ROOM or draft.name in str(error.filename):
                raise OSError(error.errno, error.strerror, str(path)) from error
            raise
        finally:
            if draft.is_dir():
                shutil.rmtree(draft, ignore_errors=True)
            else:
                draft.unlink(missing_ok=True)


@contextmanager
def _creating(path: Path, private: bool) -> Iterator[IO[bytes]]:
    mode = 0o600 if private else 0o666
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _keep_permissions(old: Path, draft: Path) -> None:
    # Some file systems refuse chmod, and give every file the same mode.
    if old.exists() and old.stat().st_mode != draft.stat().st_mode:
        shutil.copymode(old, draft)
