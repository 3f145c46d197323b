"""The bytes of a model file. They are read once, so what runs is what was hashed."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from riskcert.certificate import CertificateError
from riskcert.certificate.records import ModelFileRecord
from riskcert.runs.folder import sha256
from riskcert.runs.models.estimators import Trust
from riskcert.tabular.files.source import file_hash

# The most that ONNX allows in one file.
_LARGEST = 2 * 1024**3


@dataclass(frozen=True)
class Contents:
    name: str
    format: Literal["onnx", "skops"]
    content: bytes
    weights: dict[str, bytes]

    @classmethod
    def read(cls, file: Path, name: str, format: Literal["onnx", "skops"]) -> Self:
        from riskcert.runs.own_model.onnx_file import read_weights

        if file.stat().st_size > _LARGEST:
            raise ValueError(
                f"{file.name} is larger than 2 GB, the limit for a model that riskcert runs. Give "
                "its predictions with --prediction."
            )
        content = file.read_bytes()
        return cls(name, format, content, read_weights(content, file) if format == "onnx" else {})

    @property
    def sha256(self) -> str:
        return sha256(self.content)

    @property
    def hashes_of_weights(self) -> dict[str, str]:
        return {name: sha256(content) for name, content in self.weights.items()}

    def open(self, trust: Trust) -> Any:
        from riskcert.runs.own_model.onnx_file import OnnxFile
        from riskcert.runs.own_model.skops_file import SkopsFile

        if self.format == "onnx":
            return OnnxFile(self.name, self.content, self.weights)
        return SkopsFile(self.name, self.content, trust)


def read_recorded(record: ModelFileRecord, path: str | os.PathLike[str]) -> Contents | None:
    """Compare a file, under any name, with its hashes. Give its bytes if the audit ran it."""
    file = Path(path)
    _check(file.name, file_hash(file) == record.sha256, record)
    if record.run_as is None:
        return None
    contents = Contents.read(file, record.name, record.run_as)
    _check(file.name, contents.sha256 == record.sha256, record)
    _check(
        f"A file of weights of {file.name}", contents.hashes_of_weights == record.weights, record
    )
    return contents


def _check(subject: str, matches: bool, record: ModelFileRecord) -> None:
    if not matches:
        raise CertificateError(
            f"{subject} does not match the hash that the certificate has for {record.name}: it "
            "was changed, or is another model."
        )
