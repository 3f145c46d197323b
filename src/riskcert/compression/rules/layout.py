"""Which conditions a table offers, laid out for search in blocks of columns.

The prior allows every test on every column, so this module may read all rows to decide what to
offer. Nothing here can make a certificate false; a poor offer only makes a poor model.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from riskcert.compression.rules import _kernels, rowsets
from riskcert.compression.rules.indexes import (
    BinnedIndex,
    Index,
    PackedIndex,
    Proposal,
    Query,
    SparseIndex,
)
from riskcert.compression.rules.model import AT_MOST, EQUALS, NO_NUMBER, ONE, ZERO, Condition
from riskcert.compression.rules.table import Table, holds_plain_numbers

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

MOST_LEVELS = 256
_FEW_COUNTS = 3  # columns of counts up to this, such as genotypes, are packed too
_WIDE = 2_000
_COPIED_CELLS = 1 << 23  # a block that must be converted is no larger than this
_DENSIFIED_CELLS = 1 << 20
_NATIVE = (np.dtype(np.uint8), np.dtype(np.float32), np.dtype(np.float64))


def index_table(table: Table, skipped: Sequence[int], jobs: int, mapper: Mapper) -> list[Index]:
    """Lay out every column but the ``skipped`` ones, in a block for each job at least."""
    X, width = table.matrix, -(-table.p // jobs)
    if sparse.issparse(table.cells):
        if table.n * table.p > _DENSIFIED_CELLS:
            blocks = _blocks(table.p, skipped, width)
            return list(mapper(lambda block: SparseIndex(table, block), blocks))
        X = table.cells.toarray(order="C")
    if X is not None and X.dtype == bool:
        X = X.view(np.uint8)
    in_place = X is not None and X.dtype in _NATIVE and X.flags.c_contiguous

    def index_block(block: range) -> list[Index]:
        if X is None:
            cells = np.stack([table.numbers(column) for column in block], axis=1)
        else:
            cells = X if in_place else _to_native(X[:, block.start : block.stop])
        return list(_index_dense(table, _read_only(cells), block.start if in_place else 0, block))

    width = width if in_place else min(width, max(1, _COPIED_CELLS // table.n))
    indexes = [
        one for some in mapper(index_block, _blocks(table.p, skipped, width)) for one in some
    ]
    if X is None and (levels := list(_levels(table, skipped))):
        indexes.append(PackedIndex.of(table, levels, takes_row=True))
    return indexes


def _blocks(p: int, skipped: Sequence[int], width: int) -> Iterator[range]:
    gaps = sorted(skipped)
    for before, stop in zip([-1, *gaps], [*gaps, p], strict=True):
        for start in range(before + 1, stop, width):
            yield range(start, min(start + width, stop))


def _to_native(X: np.ndarray) -> np.ndarray:
    if X.dtype in _NATIVE:
        return np.ascontiguousarray(X)
    fits_a_byte = X.dtype.kind in "iu" and X.min() >= 0 and X.max() <= 255
    return np.ascontiguousarray(X, dtype=np.uint8 if fits_a_byte else np.float64)


def _read_only(X: np.ndarray) -> np.ndarray:
    """Kernels are compiled anew for read-only arrays, so they are given no other kind."""
    view = X.view()
    view.flags.writeable = False
    return view


def _levels(table: Table, skipped: Sequence[int]) -> Iterator[Condition]:
    for column, dtype in enumerate(table.cells.dtypes):
        if not holds_plain_numbers(dtype) and column not in skipped:
            yield from _common_levels(table, column)


def _common_levels(table: Table, column: int) -> list[Condition]:
    """Offer the commonest levels; in a column that is mostly numbers, only those that are not."""
    words = np.isnan(table.numbers(column))
    if table.is_category(column):
        words[:] = True
    elif not words.any():
        return []
    codes, texts = table.levels(column)
    if 2 * words.sum() > table.n:
        words[:] = True
    counts = np.bincount(codes[words], minlength=len(texts))
    least = 1 if len(texts) <= MOST_LEVELS else 2
    offered = sorted(np.flatnonzero(counts >= least), key=lambda code: (-counts[code], texts[code]))
    return [table.condition(column, EQUALS, texts[code]) for code in offered[:MOST_LEVELS]]


def _index_dense(table: Table, X: np.ndarray, start: int, block: range) -> Iterator[Index]:
    """Lay out the table's ``block`` of columns, which begins at column ``start`` of ``X``."""

    def packed(words: np.ndarray, picked: Any, test: str, value: float | None = None) -> Index:
        def condition_at(at: int) -> Condition:
            return table.condition(block[picked[at]], test, value)

        return PackedIndex(words, condition_at, takes_row=value is not None)

    words = np.zeros((rowsets.word_count(table.n), len(block)), np.uint64)
    flags = np.zeros(len(block), np.uint8)
    _kernels.pack_zeros(X, start, words, flags)
    if words.any():
        yield packed(words, range(len(block)), ZERO)
    if not flags.any():
        return
    gappy = np.flatnonzero(flags & _kernels.HAS_MISSING)
    if len(gappy):
        yield packed(_pack(X, start + gappy, np.isnan), gappy, NO_NUMBER)
    # Without missing cells, x = 1 on a 0/1 column is only the negation of x = 0.
    gappy_bits = np.flatnonzero(flags == _kernels.HAS_MISSING)
    if len(gappy_bits):
        yield packed(_pack(X, start + gappy_bits, lambda cells: cells == 1), gappy_bits, ONE)
    measures = np.flatnonzero(flags & _kernels.NOT_BINARY)
    if X.dtype == np.uint8 and table.p > _WIDE and len(measures):
        largest = X[:, start : start + len(block)].max(axis=0)[measures]
        for count in range(1, _FEW_COUNTS):
            picked = measures[(count < largest) & (largest <= _FEW_COUNTS)]
            if len(picked):
                cuts = _pack(X, start + picked, partial(np.greater_equal, count))
                yield _CountIndex(table, packed(cuts, picked, AT_MOST, float(count)))
        measures = measures[largest > _FEW_COUNTS]
    if len(measures):
        yield BinnedIndex(table, X, start + measures, block.start + measures, len(gappy) > 0)


def _pack(
    X: np.ndarray, picked: np.ndarray, holds: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Pack a test on some columns, a few rows at a time."""
    words = np.zeros((rowsets.word_count(len(X)), len(picked)), np.uint64)
    step = 64 * max(1, _COPIED_CELLS // (512 * len(picked)))
    for first in range(0, len(X), step):
        fails = ~holds(X[first : first + step].take(picked, axis=1))
        unused_flags = np.zeros(len(picked), np.uint8)
        _kernels.pack_zeros(_read_only(fails.view(np.uint8)), 0, words[first // 64 :], unused_flags)
    return words


class _CountIndex:
    """Packed cuts at a small count, moved down to a value that one of the query's rows holds."""

    takes_row = True

    def __init__(self, table: Table, cuts: Index) -> None:
        self._table, self._cuts = table, cuts

    def search(self, query: Query) -> Iterator[Proposal]:
        for utility, condition, _ in self._cuts.search(query):
            cells = self._table.numbers(condition.column)[np.concatenate(query.positions)]
            value = float(cells[cells <= condition.value].max())
            yield Proposal(utility, condition._replace(value=value), True)
