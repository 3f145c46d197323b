"""What a state remembers of both ends of a log, to know its rows when they come again."""

import zlib
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.auditing.monitor.hashes import BLANK, outcome_bytes, text_hash
from riskcert.tabular.cells import spell

OUTCOME_ROWS = 512
_CELL_ROWS = 16
_MOST_COLUMNS = 16
_LAST_COLUMNS = 4
_ROW_NUMBERS = {text_hash(str(number)): number for number in range(100)}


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


@dataclass
class Ends:
    """Hashes of the first and the last counted rows of one log.

    Attributes
    ----------
    first_cells, last_cells
        Of 16 rows, for each of the `side_columns`.
    first_outcomes, last_outcomes
        Of 512 rows: a byte for each row's loss and labels.
    """

    first_cells: dict[str, list[int]] = field(default_factory=dict)
    last_cells: dict[str, list[int]] = field(default_factory=dict)
    first_outcomes: bytes = b""
    last_outcomes: bytes = b""

    def extend(self, side: pd.DataFrame, outcomes: NDArray[np.float64]) -> None:
        """Take in the next rows."""
        for key, column in side.items():
            first = self.first_cells.setdefault(str(key), [])
            first += _hashes(column.iloc[: _CELL_ROWS - len(first)])
            last = self.last_cells.get(str(key), []) + _hashes(column.iloc[-_CELL_ROWS:])
            self.last_cells[str(key)] = last[-_CELL_ROWS:]
        self.first_outcomes += outcome_bytes(outcomes[: OUTCOME_ROWS - len(self.first_outcomes)])
        latest = self.last_outcomes + outcome_bytes(outcomes[-OUTCOME_ROWS:])
        self.last_outcomes = latest[-OUTCOME_ROWS:]

    def is_row_number(self, key: str) -> bool:
        """Whether a column counts up from 0 or 1, as it would in every log."""
        numbers = [_ROW_NUMBERS.get(cell, -1) for cell in self.first_cells[key]]
        return numbers[0] in (0, 1) and numbers == sorted(set(numbers))

    def is_id(self, key: str) -> bool:
        """Whether most rows have a value of their own in a column."""
        ends = self.first_cells[key], self.last_cells[key]
        return all(len(set(cells) - {BLANK}) > 0.75 * len(cells) for cells in ends)

    def has_ids(self) -> bool:
        return any(self.is_id(key) and not self.is_row_number(key) for key in self.first_cells)

    def contradicts(self, now: Self) -> bool:
        """Whether rows with the same outcomes are other rows: by the first, or by the last ids."""
        for key in self.first_cells.keys() & now.first_cells.keys():
            if self.first_cells[key][0] not in (BLANK, now.first_cells[key][0]):
                return True
            pairs = list(zip(self.last_cells[key], now.last_cells[key], strict=True))
            if self.is_id(key) and sum(old != new for old, new in pairs) > len(pairs) / 2:
                return True
        return False

    def to_dict(self) -> dict[str, Any]:
        return {
            "cells": [self.first_cells, self.last_cells],
            "outcomes": [
                b64encode(end).decode() for end in (self.first_outcomes, self.last_outcomes)
            ],
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        (first, last), outcomes = stored["cells"], stored["outcomes"]
        return cls(dict(first), dict(last), b64decode(outcomes[0]), b64decode(outcomes[1]))


def _hashes(cells: pd.Series) -> list[int]:
    return [text_hash(spell(cell)) for cell in cells.tolist()]
