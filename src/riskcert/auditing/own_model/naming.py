"""Naming the file that given predictions came from, on the user's word."""

import os
from pathlib import Path

from riskcert.certificate import Certificate
from riskcert.certificate.records import ModelFileRecord
from riskcert.tabular.files.source import file_hash
from riskcert.tabular.frames import listing


def existing_file(path: str | os.PathLike[str]) -> Path:
    if (file := Path(path)).is_dir():
        raise ValueError(f"{file} is a folder. Name the model's file, or an archive of the folder.")
    if not file.is_file():
        raise FileNotFoundError(f"There is no model file {os.fspath(path)!r}.")
    return file


def with_named_file(certificate: Certificate, path: str | os.PathLike[str]) -> Certificate:
    """Record the hash of a file that is never opened as a model."""
    file, baseline = existing_file(path), certificate.record.baseline
    models = [model for model in certificate.models if model != baseline]
    if len(models) != 1:
        raise ValueError(
            f"{file.name} can stand for one model only, and the audit has {listing(models)}. "
            "Audit that model alone, or beside a --baseline."
        )
    record = ModelFileRecord(name=file.name, sha256=file_hash(file), model=models[0])
    return certificate.with_record(model_file=record)
