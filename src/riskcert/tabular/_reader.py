"""What the reader of each file format provides."""

from abc import ABC, abstractmethod
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike


class Reader(ABC):
    """One open table. Its columns are known once it is made, and its rows are read once."""

    name: str
    columns: list[str]
    rows: int | None = None

    @abstractmethod
    def read(self, columns: list[str]) -> Iterator[pa.Table]:
        """Yield the rows in order, with just these columns."""

    @abstractmethod
    def where(self, position: int) -> str:
        """Name the place of a row that was read, counted from 0."""

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """Give the hash, the format and the other fields of `Source` that apply."""

    @abstractmethod
    def close(self) -> None:
        """Release the file."""

    def header_hint(self) -> str:
        """Say where the column names came from, for a message that one is absent."""
        return ""


class LineNumbers:
    """The line of each row. Only the jumps are kept, so a tidy file takes no memory."""

    def __init__(self) -> None:
        self._rows = 0
        self._starts = array("q", [0])
        self._offsets = array("q", [0])

    def extend(self, lines: ArrayLike) -> None:
        """Record the lines of the next rows."""
        lines = np.asarray(lines, dtype=np.int64)
        offsets = lines - np.arange(self._rows, self._rows + len(lines))
        jumps = np.flatnonzero(np.diff(offsets, prepend=self._offsets[-1]))
        self._starts.extend((jumps + self._rows).tolist())
        self._offsets.extend(offsets[jumps].tolist())
        self._rows += len(lines)

    def __getitem__(self, position: int) -> int:
        return position + self._offsets[bisect_right(self._starts, position) - 1]
