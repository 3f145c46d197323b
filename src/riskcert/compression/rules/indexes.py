"""Three layouts of columns, each with an exact search for the most useful condition."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from riskcert.compression.rules import _kernels, rowsets
from riskcert.compression.rules.model import ABOVE, AT_MOST, NO_NUMBER, ZERO, Condition
from riskcert.compression.rules.rowsets import RowSet
from riskcert.compression.rules.table import Table

_SAMPLED_PER_BIN = 3


class Query:
    """Find the condition that is false on many ``bad`` rows and on few ``good`` ones."""

    def __init__(self, bad: RowSet, good: RowSet, penalty: float, n: int) -> None:
        self.sets, self.n = (bad, good), n
        self.stakes = (bad.bit_count(), good.bit_count(), float(penalty))

    @cached_property
    def words(self) -> list[np.ndarray]:
        return [rowsets.to_words(rows, self.n) for rows in self.sets]

    @cached_property
    def positions(self) -> list[np.ndarray]:
        return [rowsets.to_positions(rows, self.n) for rows in self.sets]

    @cached_property
    def sides(self) -> np.ndarray:
        sides = np.zeros(self.n, np.uint8)
        sides[self.positions[0]], sides[self.positions[1]] = _kernels.BAD, _kernels.GOOD
        return sides


class Proposal(NamedTuple):
    utility: float
    condition: Condition
    takes_row: bool


class Index(Protocol):
    takes_row: bool
    """Whether all its conditions cost a kept row."""

    def search(self, query: Query) -> Iterator[Proposal]:
        """Give the best condition for each test that has a useful one."""


def _propose(
    best: _kernels.Best, table: Table, columns: Sequence[int] | np.ndarray, test: str
) -> Iterator[Proposal]:
    utility, index, value, negated = best
    if index >= 0:
        cut = value + 0.0 if test in (AT_MOST, ABOVE) else None  # -0.0 becomes 0.0
        # The kernels search "not x > v", which is "x <= v" with the missing cells added.
        condition = table.condition(int(columns[index]), test, cut)
        yield Proposal(utility, condition.with_sign(negated != (test == ABOVE)), cut is not None)


class PackedIndex:
    """Ready-made conditions, 64 rows to a word and a condition to a column of ``words``."""

    def __init__(
        self, words: np.ndarray, condition_at: Callable[[int], Condition], *, takes_row: bool
    ) -> None:
        self._words, self._condition_at, self.takes_row = words, condition_at, takes_row

    @classmethod
    def of(cls, table: Table, conditions: Sequence[Condition], *, takes_row: bool) -> "PackedIndex":
        words = np.empty((rowsets.word_count(table.n), len(conditions)), np.uint64)
        for index, condition in enumerate(conditions):
            words[:, index] = rowsets.to_words(rowsets.from_mask(table.holds(condition)), table.n)
        return cls(words, conditions.__getitem__, takes_row=takes_row)

    def search(self, query: Query) -> Iterator[Proposal]:
        bad, good = query.words
        utility, index, _, negated = _kernels.best_packed(self._words, bad, good, query.stakes)
        if index >= 0:
            yield Proposal(utility, self._condition_at(index).with_sign(negated), self.takes_row)


class BinnedIndex:
    """Every cut of the columns ``X[:, picked]``, which are the table's ``columns``.

    Bins follow the quantiles, so skew costs nothing, and a value that is often repeated has a bin
    to itself. The bins decide only how much is sorted, never which cut wins.
    """

    takes_row = True

    def __init__(
        self, table: Table, X: np.ndarray, picked: np.ndarray, columns: np.ndarray, missing: bool
    ) -> None:
        self._table, self._columns = table, columns
        self._tests = (AT_MOST, ABOVE) if missing else (AT_MOST,)
        edges, single_valued = _bin_edges(X, picked)
        self._codes = np.empty((len(picked), len(X)), np.uint8)
        trees = edges.take(_heap_order(edges.shape[1]), axis=1)
        _kernels.bin_cells(X, picked, trees, self._codes)
        self._counts = np.zeros((2, *edges.shape), np.int32)
        self._binned = (X, picked, self._codes, edges, single_valued, self._counts)
        self._counted: tuple[RowSet, RowSet] = (0, 0)

    def search(self, query: Query) -> Iterator[Proposal]:
        self._recount(query)
        bad, good = query.positions
        for test in self._tests:
            best = _kernels.best_binned(*self._binned, bad, good, query.stakes, test == ABOVE)
            yield from _propose(best, self._table, self._columns, test)

    def _recount(self, query: Query) -> None:
        """Update the histograms by the rows that changed, if they are fewer than a fresh count."""
        for side, (old, new) in enumerate(zip(self._counted, query.sets, strict=True)):
            counts = self._counts[side]
            if (old ^ new).bit_count() >= query.stakes[side]:
                counts[:] = 0
                _kernels.tally(counts, self._codes, query.positions[side], 1)
                continue
            for rows, step in ((old & ~new, -1), (new & ~old, 1)):
                if rows:
                    _kernels.tally(counts, self._codes, rowsets.to_positions(rows, query.n), step)
        self._counted = query.sets


def _bin_edges(X: np.ndarray, picked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The upper end of each bin, and whether it is the bin's only value. The last is for NaN."""
    bins = 16 if len(X) < 512 else 64 if len(X) < 4096 else 256
    stride = max(1, len(X) // (_SAMPLED_PER_BIN * bins))
    sample = np.array(X[::stride].T[picked], dtype=np.float64, order="C")
    sample.sort(axis=1)
    edges = np.empty((len(picked), bins))
    single_valued = np.zeros(edges.shape, bool)
    _kernels.place_edges(sample, edges, single_valued)
    return edges, single_valued


@cache
def _heap_order(bins: int) -> np.ndarray:
    """The edge at each node of a binary search, level by level. Node 0 is not used."""
    steps = (bins >> level for level in range(bins.bit_length() - 1))
    return np.concatenate([[0], *(np.arange(step // 2 - 1, bins - 1, step) for step in steps)])


class SparseIndex:
    """The stored cells of sparse columns. A search reads each of them once or twice."""

    takes_row = False

    def __init__(self, table: Table, columns: range) -> None:
        self._table, self._columns = table, columns
        block = (
            table.cells if len(columns) == table.p else table.cells[:, columns.start : columns.stop]
        )
        self._non_zero = _row_lists(block, block.data != 0)
        missing = block.data != block.data
        self._missing = _row_lists(block, missing) if missing.any() else None
        self._sorted = None
        if ((block.data != 0) & (block.data != 1)).any():
            starts, rows = self._non_zero
            values = block.data[block.data != 0].astype(np.float64)
            order = np.lexsort((values, np.repeat(np.arange(len(columns)), np.diff(starts))))
            self._sorted = (starts, rows[order], values[order])

    def search(self, query: Query) -> Iterator[Proposal]:
        table, columns, sides, stakes = self._table, self._columns, query.sides, query.stakes
        best = _kernels.best_listed(*self._non_zero, sides, stakes)
        for utility, condition, _ in _propose(best, table, columns, ZERO):
            yield Proposal(utility, ~condition, False)
        if self._missing is not None:
            best = _kernels.best_listed(*self._missing, sides, stakes)
            yield from _propose(best, table, columns, NO_NUMBER)
        if self._sorted is not None:
            for test in (AT_MOST,) if self._missing is None else (AT_MOST, ABOVE):
                best = _kernels.best_sparse(*self._sorted, sides, stakes, test == ABOVE)
                yield from _propose(best, table, columns, test)


def _row_lists(block: sparse.csc_array, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each column starts among the chosen entries, and their rows."""
    starts, rows = block.indptr, block.indices
    if not chosen.all():
        starts, rows = np.concatenate(([0], np.cumsum(chosen)))[starts], rows[chosen]
    return starts.astype(np.int64), rows.astype(np.int32, copy=False).view(np.uint32)
