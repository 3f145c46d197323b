"""``model.zip``: named entries in one JSON document, with each array as a ``.npy`` file beside it.

Text, numbers, null and lists stand for themselves. Any other value is an object whose first key
says what it is. The manual's page on file formats lists them.
"""

import io
import json
import math
from collections.abc import Mapping
from fractions import Fraction
from pathlib import PurePath
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np

from riskcert.runs.models import estimators
from riskcert.runs.models.damage import DamageError, parsing
from riskcert.runs.models.tags import build, fields_of, tag_of

FORMAT = "riskcert-model/1"
_DOCUMENT = "model.json"


def write_archive(entries: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        encoded = {name: _Encoder(archive, name).encode(value) for name, value in entries.items()}
        _add(archive, _DOCUMENT, json.dumps({"format": FORMAT} | encoded).encode())
    return buffer.getvalue()


class _Encoder:
    """Writes one entry's files into a folder of its name."""

    def __init__(self, archive: ZipFile, folder: str) -> None:
        self._archive, self._folder = archive, folder
        # Parts share arrays. Each is held here, so that no other can come to have its id.
        self._arrays: dict[int, tuple[Any, str]] = {}

    def encode(self, value: Any) -> Any:
        match value:
            case np.ndarray() | np.generic() if value.dtype != object:
                return {"array" if isinstance(value, np.ndarray) else "scalar": self._array(value)}
            case np.ndarray(ndim=1):
                return {"objects": self.encode(list(value))}
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case None | str() | int() | float():
                return value
            case PurePath():
                return str(value)
            case Fraction():
                return {"fraction": str(value)}
            case range(start=0, step=1):
                return {"range": len(value)}
            case list():
                return [self.encode(item) for item in value]
            case tuple():
                return {"tuple": self.encode(list(value))}
            case frozenset():
                return {"set": sorted(map(self.encode, value), key=json.dumps)}
            case dict() if all(isinstance(key, str) for key in value):
                return {"dict": self._encode_values(value)}
        if tag := tag_of(value):
            return {"part": tag, "state": self._encode_values(fields_of(tag, vars(value)))}
        content, parts = estimators.dump(value)
        return {"skops": self._file(content, "skops"), "parts": self.encode(parts)}

    def _encode_values(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {key: self.encode(value) for key, value in values.items()}

    def _array(self, array: Any) -> str:
        if id(array) not in self._arrays:
            np.save(buffer := io.BytesIO(), array, allow_pickle=False)
            self._arrays[id(array)] = array, self._file(buffer.getvalue(), "npy")
        return self._arrays[id(array)][1]

    def _file(self, content: bytes, suffix: str) -> str:
        name = f"{self._folder}/{len(self._archive.filelist)}.{suffix}"
        _add(self._archive, name, content)
        return name


def _add(archive: ZipFile, name: str, content: bytes) -> None:
    """Record no time, so that one model gives one file."""
    archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, compresslevel=1)


class Archive:
    """An open model file. An entry is built only when it is read."""

    def __init__(self, content: bytes, trust: estimators.Trust) -> None:
        with parsing():
            self._archive, self._trust = ZipFile(io.BytesIO(content)), trust
            self._document = json.loads(self._archive.read(_DOCUMENT))
            found = self._document["format"]
        if found != FORMAT:
            raise DamageError(f"it has the unknown format {found!r}")

    @property
    def holds_estimator(self) -> bool:
        """Whether the fitted model is a user's estimator."""
        names = self._archive.namelist()
        return any(name.startswith("fitted/") and name.endswith(".skops") for name in names)

    def read(self, entry: str) -> Any:
        if entry not in self._document:
            raise DamageError(f"it lacks the entry {entry!r}")
        return self._decode(self._document[entry])

    def _decode(self, node: Any) -> Any:
        match node:
            case list():
                return [self._decode(item) for item in node]
            case {"part": str(tag), "state": dict(state)}:
                return build(tag, self._decode({"dict": state}))
            case {"array": str(name)}:
                return read_array(self._archive, name)
            case {"scalar": str(name)}:
                return read_array(self._archive, name)[()]
            case {"objects": list(items)}:
                return np.fromiter(self._decode(items), dtype=object)
            case {"float": str(text)}:
                with parsing():
                    return float(text)
            case {"fraction": str(text)}:
                with parsing():
                    return Fraction(*map(int, text.split("/")))
            case {"range": int(count)}:
                return range(count)
            case {"tuple": list(items)}:
                return tuple(self._decode(items))
            case {"set": list(items)}:
                members = self._decode(items)
                with parsing():
                    return frozenset(members)
            case {"dict": dict(values)}:
                return {key: self._decode(value) for key, value in values.items()}
            case {"skops": str(name), "parts": list(parts)}:
                with parsing():
                    content = self._archive.read(name)
                return estimators.load(content, self._decode(parts), self._trust)
            case dict():
                raise DamageError(f"it holds a value of no known kind, {list(node)[:2]!r}")
        return node


def read_array(archive: ZipFile, name: str) -> np.ndarray:
    with parsing(), archive.open(name) as file:
        return np.lib.format.read_array(file, allow_pickle=False)
