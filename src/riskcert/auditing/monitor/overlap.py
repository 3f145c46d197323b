"""Whether a log that is said to be new holds rows of a counted one."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.auditing.monitor.ends import OUTCOME_ROWS, Ends, irregularity
from riskcert.auditing.monitor.hashes import cell_hashes, outcome_bytes

# About six errors at irregular places: new rows do not repeat that by chance.
_IRREGULAR = 32
_FEW_EDITS = 2

Row = tuple[int, ...]


class Overlap:
    """Compares the rows of a new log, batch by batch, with the ends of the counted logs."""

    def __init__(self, counted: Sequence[Ends]) -> None:
        self._new = Ends()
        self._searches = [_Search(old, self._new) for old in counted]

    def add(self, side: pd.DataFrame, outcomes: NDArray[np.float64]) -> None:
        """Search the next labelled rows."""
        joined = self._new.outcomes.last + outcome_bytes(outcomes)
        self._new.extend(side, outcomes)
        hashes = cache(lambda key: cell_hashes(side[key]))
        for search in self._searches:
            search.add(side, hashes, joined)

    def sign(self, *, doubts: bool) -> str | None:
        """Say what shows an overlap. With `doubts`, also what a new log might show by chance."""
        if not self._new.outcomes.first:
            return None
        for search in reversed(self._searches):
            if search.same_ids():
                return "some of its rows have the ids or times of counted rows"
            if search.same_outcomes():
                return "a long stretch of its labels or losses repeats counted rows"
        if doubts and self._searches[-1].starts_alike():
            return "it starts like the counted log, and no id or time tells them apart"
        return None


class _Search:
    """Looks for one counted log in the new one."""

    def __init__(self, old: Ends, new: Ends) -> None:
        self._old, self._new = old, new
        self._found: Counter[Row] = Counter()
        endings = (old.outcomes.last[-rows:] for rows in (32, 64, 128, 256, OUTCOME_ROWS))
        self._ending = next((end for end in endings if irregularity(end) >= _IRREGULAR), None)
        self._ending_found = False

    @cached_property
    def keys(self) -> list[str]:
        """The side columns that both logs have, ids first, and no row numbers."""
        shared = [key for key in self._new.cells.first if key in self._old.cells.first]
        shared = [key for key in shared if not self._new.is_row_number(key)]
        return sorted(shared, key=self._old.is_id, reverse=True)

    @property
    def has_ids(self) -> bool:
        return bool(self.keys) and self._old.is_id(self.keys[0])

    def add(
        self, side: pd.DataFrame, hashes: Callable[[str], NDArray[np.int64]], outcomes: bytes
    ) -> None:
        self._ending_found |= self._ending is not None and self._ending in outcomes
        if self.has_ids:
            known = self._old.cells.first[self.keys[0]] + self._old.cells.last[self.keys[0]]
            rows = side[np.isin(hashes(self.keys[0]), known)]
            self._found.update(
                zip(*(cell_hashes(rows[k]).tolist() for k in self.keys), strict=True)
            )

    def same_ids(self) -> bool:
        if not self.has_ids:
            return False
        first, last = self._rows(self._old.cells.first), self._rows(self._old.cells.last)
        start = self._rows(self._new.cells.first)
        starts_in_old = (first, *(last[skipped:] for skipped in range(len(last))))
        if any(rows[: len(start)] == start[: len(rows)] for rows in starts_in_old):
            return True
        # Rounded scores also turn up again by chance, but then seldom just once each.
        return any(np.mean([self._found[row] == 1 for row in end]) >= 0.75 for end in (first, last))

    def same_outcomes(self) -> bool:
        old, new = self._starts()
        agreeing = old[old == new].tobytes()
        return self._ending_found or (_agree(old, new) and irregularity(agreeing) >= _IRREGULAR)

    def starts_alike(self) -> bool:
        old, new = self._starts()
        few_edits = (edits := int((old != new).sum())) <= _FEW_EDITS and edits < len(old) / 2
        return (few_edits or _agree(old, new)) and not self._told_apart()

    def _told_apart(self) -> bool:
        """Whether some column has only new values, and no id has only the old ones."""
        told = False
        for key in self.keys:
            old, new = self._old.cells.first[key], self._new.cells.first[key]
            if self._old.is_id(key) and old[: len(new)] == new[: len(old)]:
                return False
            told |= set(new).isdisjoint(old) or (self._old.is_id(key) and old[0] != new[0])
        return told

    def _starts(self) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        old, new = self._old.outcomes.first, self._new.outcomes.first
        return np.frombuffer(old[: len(new)], np.uint8), np.frombuffer(new[: len(old)], np.uint8)

    def _rows(self, cells: dict[str, list[int]]) -> list[Row]:
        return list(zip(*(cells[key] for key in self.keys), strict=True))


def _agree(old: NDArray[np.uint8], new: NDArray[np.uint8]) -> bool:
    """Whether outcomes differ at most a quarter as often as unrelated ones would."""
    alike_by_chance = np.bincount(old, minlength=256) @ np.bincount(new, minlength=256) / len(old)
    return bool((old != new).sum() <= (len(old) - alike_by_chance) / 4)
