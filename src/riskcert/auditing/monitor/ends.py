"""What a state remembers of both ends of a log, to know its rows when they come again."""

import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from msgspec import Struct, field
from numpy.typing import NDArray

from riskcert.auditing.monitor.hashes import BLANK, outcome_bytes, text_hash
from riskcert.tabular.cells import spell

OUTCOME_ROWS = 512
_CELL_ROWS = 16
_MOST_COLUMNS = 16
_LAST_COLUMNS = 4
_ROW_NUMBERS = {text_hash(str(number)): number for number in range(100)}

T = TypeVar("T")


def side_columns(names: Sequence[str], scored: Collection[str]) -> dict[str, str]:
    """The columns in which to look for ids and times, by the hashes of their names.

    A nested object with many keys, such as a word count, is passed over.
    """
    keys = Counter(name.partition(".")[0] for name in names if "." in name)
    side = [n for n in names if n not in scored and keys[n.partition(".")[0]] <= _MOST_COLUMNS]
    del side[_MOST_COLUMNS - _LAST_COLUMNS : -_LAST_COLUMNS]
    return {f"{zlib.crc32(name.encode()):08x}": name for name in side}


def irregularity(outcomes: bytes) -> int:
    """The compressed size. The larger it is, the less likely that another log agrees by chance."""
    return len(zlib.compress(outcomes, 9))


class Pair(NamedTuple, Generic[T]):
    first: T
    last: T


class Ends(Struct, forbid_unknown_fields=True):
    """Hashes of the first and the last counted rows of one log.

    Attributes
    ----------
    cells
        Of 16 rows, for each of the `side_columns`.
    outcomes
        Of 512 rows: a byte for each row's loss and labels.
    """

    cells: Pair[dict[str, list[int]]] = field(default_factory=lambda: Pair[dict]({}, {}))
    outcomes: Pair[bytes] = Pair(b"", b"")

    def extend(self, side: pd.DataFrame, outcomes: NDArray[np.float64]) -> None:
        """Take in the next rows."""
        for key, column in side.items():
            first = self.cells.first.setdefault(str(key), [])
            first += _hashes(column.iloc[: _CELL_ROWS - len(first)])
            last = self.cells.last.get(str(key), []) + _hashes(column.iloc[-_CELL_ROWS:])
            self.cells.last[str(key)] = last[-_CELL_ROWS:]
        earliest, latest = self.outcomes
        earliest += outcome_bytes(outcomes[: OUTCOME_ROWS - len(earliest)])
        latest += outcome_bytes(outcomes[-OUTCOME_ROWS:])
        self.outcomes = Pair(earliest, latest[-OUTCOME_ROWS:])

    def is_row_number(self, key: str) -> bool:
        """Whether a column counts up from 0 or 1, as it would in every log."""
        numbers = [_ROW_NUMBERS.get(cell, -1) for cell in self.cells.first[key]]
        return numbers[0] in (0, 1) and numbers == sorted(set(numbers))

    def is_id(self, key: str) -> bool:
        """Whether most rows have a value of their own in a column."""
        ends = self.cells.first[key], self.cells.last[key]
        return all(len(set(cells) - {BLANK}) > 0.75 * len(cells) for cells in ends)

    def has_ids(self) -> bool:
        return any(self.is_id(key) and not self.is_row_number(key) for key in self.cells.first)

    def contradicts(self, now: Self) -> bool:
        """Whether rows with the same outcomes are other rows: by the first, or by the last ids."""
        for key in self.cells.first.keys() & now.cells.first.keys():
            if self.cells.first[key][0] not in (BLANK, now.cells.first[key][0]):
                return True
            pairs = list(zip(self.cells.last[key], now.cells.last[key], strict=True))
            if self.is_id(key) and sum(old != new for old, new in pairs) > len(pairs) / 2:
                return True
        return False


def _hashes(cells: pd.Series) -> list[int]:
    return [text_hash(spell(cell)) for cell in cells.tolist()]
