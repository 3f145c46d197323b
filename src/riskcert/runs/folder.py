"""A run folder on disk: it appears whole or not at all, and its files are bound by hashes."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Self

from riskcert._util.atomic import write_files
from riskcert._util.reserving import InUseError, contents, reservations, reserve
from riskcert.certificate import Certificate, CertificateError, FormatError
from riskcert.report.page.digest import REPORT_FILE

CERTIFICATE_FILE = "certificate.json"
ARCHIVE_FILE = "model.zip"
# Written by release 0.1.0, and still read.
SKOPS_FILE = "model.skops"
RULES_FILE = "model.json"
MODEL_FILES = (ARCHIVE_FILE, SKOPS_FILE, RULES_FILE)
RUN_FILES = (CERTIFICATE_FILE, REPORT_FILE, *MODEL_FILES)
# The methods that run a user's own code, and the arguments of their results' ``replay``.
RESULT_METHODS = {"decision": "solve, violation, scenarios", "scheme": "xs, ys"}

LARGEST_CERTIFICATE = 2 * 1024**3


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def first_free(stem: str) -> Path:
    """Reserve ``stem``, or else ``stem-2``, ``stem-3`` and so on."""
    for number in count(1):
        if not os.path.lexists(name := Path(stem if number == 1 else f"{stem}-{number}")):
            with suppress(InUseError):
                reserve(name)
                break
    return name


def reserve_folder(folder: Path, *, force: bool) -> None:
    """Keep other runs out of it. Nothing is replaced but an earlier run, and only when forced."""
    if folder.exists() and (not folder.is_dir() or Path.cwd().is_relative_to(folder.resolve())):
        raise ValueError(f"{folder} cannot become a run folder; name a new folder.")
    reserve(folder)
    present = [entry.name for entry in contents(folder)] if folder.exists() else []
    ours = RUN_FILES if CERTIFICATE_FILE in present else ()
    if foreign := [name for name in present if name not in ours]:
        raise ValueError(
            f"{folder} holds {foreign[0]!r}, which is no part of a run and would be lost. "
            "Name another folder, or move that file."
        )
    if present and not force:
        raise ValueError(
            f"{folder} already holds a run. Name another folder, or replace it with --force "
            "(force=True in Python)."
        )


def write_folder(folder: Path, files: Mapping[str, bytes], *, force: bool) -> None:
    """Write the files beside the folder's place, then move them there in one step."""
    with reservations():
        reserve_folder(folder, force=force)
        # A model can hold training rows, so only its owner may read it.
        write_files(folder, files, private=MODEL_FILES)


@dataclass(frozen=True)
class Run:
    """A stored certificate, and the folder of its files unless it was given alone."""

    certificate: Certificate
    folder: Path | None

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """Read a run folder or a certificate file. Nothing is verified yet."""
        path = Path(path)
        file = path / CERTIFICATE_FILE if path.is_dir() else path
        if file.stat().st_size > LARGEST_CERTIFICATE:
            raise FormatError(f"{file} is larger than 2 GB, the limit for a certificate.")
        try:
            certificate = Certificate.from_json(file.read_bytes())
        except FormatError as error:
            raise FormatError(f"{file}: {error}") from error
        return cls(certificate, file.parent if file.name == CERTIFICATE_FILE else None)

    @property
    def hashes(self) -> Mapping[str, str]:
        return self.certificate.record.files

    @property
    def model_file(self) -> str | None:
        return next((name for name in MODEL_FILES if name in self.hashes), None)

    def has(self, name: str) -> bool:
        return self.folder is not None and (self.folder / name).exists()

    def read(self, name: str) -> bytes:
        """A file's bytes, if they are the ones that the certificate was issued with."""
        if self.folder is None or not self.has(name):
            raise ValueError(f"{name} is not beside the certificate; give the whole run folder.")
        content = (self.folder / name).read_bytes()
        if sha256(content) != self.hashes.get(name):
            raise CertificateError(
                f"{self.folder / name} does not match the hash in the certificate: it was changed "
                "or comes from another run."
            )
        return content
