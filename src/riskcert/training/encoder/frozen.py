"""An encoder as a model stores it: the hashes of its files, and where they were."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from riskcert.certificate.records import EncoderRecord
from riskcert.training.encoder import files
from riskcert.training.encoder.files import EncoderName

if TYPE_CHECKING:
    from riskcert.training.encoder.running import RunningEncoder

# The open encoders by their hashes, so that all copies of a model share the vectors made so far.
_OPEN: dict[frozenset[tuple[str, str]], "RunningEncoder"] = {}
_MOST_OPEN = 2


@dataclass(frozen=True, eq=False)
class Encoder:
    """The fields of an `EncoderRecord`, the ``folder`` of the files, and a vector's ``width``."""

    name: str
    files: dict[str, str]
    revision: str | None
    folder: str
    width: int

    @staticmethod
    def named(name: "EncoderName | Encoder | None") -> "Encoder | None":
        """Open the encoder in this folder, or download the one with this name."""
        if name is None or isinstance(name, Encoder):
            return name
        if not isinstance(name, str | os.PathLike) or not os.fspath(name):
            raise ValueError(f"encoder takes a model's name or a folder, got {name!r}.")
        folder = files.find_folder(name)
        # A certificate is passed on, so it shows no path. A download's folder is its revision.
        shown, revision = (folder.name, None) if files.is_folder(name) else (str(name), folder.name)
        contents = files.read_files(folder, shown)
        hashes = files.hashes_of(contents)
        return Encoder(shown, hashes, revision, str(folder), _open(contents, hashes, shown).width)

    @property
    def record(self) -> EncoderRecord:
        return EncoderRecord(self.name, self.files, self.revision)

    def reopen(self, name: EncoderName | None = None) -> "RunningEncoder":
        """Open these very files, or refuse. Only an encoder that is named may be downloaded."""
        known = self.folder if files.is_folder(self.folder) or not self.revision else self.name
        contents = files.read_recorded(self.record, name or known, download=bool(name))
        return _open(contents, self.files, self.name)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        return (_OPEN.get(frozenset(self.files.items())) or self.reopen())(texts)


def _open(contents: Mapping[str, bytes], hashes: dict[str, str], name: str) -> "RunningEncoder":
    from riskcert.training.encoder.running import RunningEncoder

    key = frozenset(hashes.items())
    _OPEN[key] = _OPEN.pop(key) if key in _OPEN else RunningEncoder(contents, name)
    if len(_OPEN) > _MOST_OPEN:
        del _OPEN[next(iter(_OPEN))]
    return _OPEN[key]
