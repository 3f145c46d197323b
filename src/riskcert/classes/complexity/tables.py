"""Suprema over a table with one row for each member."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from riskcert.classes.complexity import _kernels
from riskcert.classes.complexity.losses import SearchableLosses, flips_for, summable
from riskcert.classes.complexity.signs import Supremum, in_lanes
from riskcert.classes.hypotheses.bits import pack_rows
from riskcert.classes.hypotheses.finite import FiniteClass
from riskcert.classes.hypotheses.members import Member
from riskcert.classes.hypotheses.samples import Labels, unmasked
from riskcert.classes.hypotheses.storage import SparseTable

_VALUES_AT_ONCE = 2**22
# With more repeats of each point than this, a product over the distinct points beats the bits.
_REPEATS_WORTH_POOLING = 32


@dataclass(eq=False)
class MemberTable(SearchableLosses):
    """``sums`` gives the signed sum of centred losses for each member and column of signs."""

    n: int
    sums: Callable[[NDArray[np.int8]], NDArray[np.float64]]
    member: Callable[[int], Member]

    @cached_property
    def errors(self) -> NDArray[np.float64]:
        return self.sums(np.ones((self.n, 1), np.int8))[:, 0] + self.n / 2

    def suprema(self, signs: NDArray[np.int8]) -> NDArray[np.float64]:
        return self.sums(signs).max(axis=0)

    def best(self) -> Member:
        return self.member(int(self.errors.argmin()))

    def within(self, errors: int) -> Supremum:
        kept = np.floor(self.errors) <= errors
        return lambda signs: self.sums(signs)[kept].max(axis=0)


def bit_table(packed: NDArray, flips: NDArray, member: Callable[[int], Member]) -> MemberTable:
    """Rows of bits, as ``pack_rows`` gives them."""
    sums = partial(_bit_sums, _kernels.cut_into_strips(packed), flips)
    return MemberTable(len(flips), sums, member)


def _bit_sums(strips: NDArray, flips: NDArray[np.int8], signs: NDArray[np.int8]) -> NDArray:
    agreements = _kernels.agreements(strips, in_lanes(signs, flips))
    return agreements[:, : signs.shape[1]] - len(flips) / 2


def _pooled_sums(labels: Labels, pool: sparse.csc_array, signs: NDArray[np.int8]) -> NDArray:
    """On a sample that repeats a few points many times, each weighs the sum of its signs."""
    weights = (pool @ signs).astype(np.float64)
    parts = np.array_split(labels, 1 + labels.size // _VALUES_AT_ONCE)
    return np.concatenate([part @ weights for part in parts]) - weights.sum(axis=0) / 2


def _sparse_sums(
    ones: sparse.csr_array, pool: sparse.csc_array, signs: NDArray[np.int8]
) -> NDArray:
    weights = pool @ signs
    return ones @ weights - weights.sum(axis=0) / 2


def searchable_table(losses: NDArray[Any], member: Callable[[int], Member]) -> MemberTable:
    """Rows of losses: booleans, or numbers between 0 and 1."""
    n = losses.shape[1]
    if losses.dtype == bool:
        return bit_table(pack_rows(losses), flips_for(None, n), member)
    return MemberTable(n, partial(np.matmul, summable(losses - 0.5, n)), member)


def finite_losses(
    hypotheses: FiniteClass, positions: NDArray[np.intp] | None, positive: Labels | None
) -> SearchableLosses:
    """A finite class on a sample of its points, or on each of them once."""
    if not hypotheses.shape[0]:
        raise ValueError("The class is empty; give it at least one hypothesis.")

    table, member = hypotheses.table, hypotheses.member
    if isinstance(table, SparseTable):
        points = np.arange(table.shape[1]) if positions is None else positions
        flips, shape = flips_for(positive, len(points)), (table.shape[1], len(points))
        pool = sparse.csc_array((flips.astype(np.int32), (points, np.arange(len(points)))), shape)
        return MemberTable(len(points), partial(_sparse_sums, table.rows, pool), member)
    if positions is None:
        return bit_table(hypotheses.packed, flips_for(positive, hypotheses.shape[1]), member)
    flips = flips_for(positive, len(positions))
    seen, columns = np.unique(positions, return_inverse=True)
    if len(positions) > _REPEATS_WORTH_POOLING * len(seen):
        pool = sparse.csc_array((flips.astype(np.int32), (columns, np.arange(len(flips)))))
        sums = partial(_pooled_sums, table.columns(seen), pool)
        return MemberTable(len(flips), sums, member)
    return bit_table(pack_rows(table.columns(positions)), flips, member)


def table_of_losses(matrix: Any) -> FiniteClass | NDArray[np.float64]:
    """Read a matrix as a finite class, unless it holds fractions."""
    if sparse.issparse(matrix):
        return FiniteClass(matrix)
    try:
        values = np.asarray(unmasked(matrix))
        if values.dtype == object:
            values = values.astype(np.float64)
    except (TypeError, ValueError):
        return FiniteClass(matrix)
    if values.dtype.kind != "f" or values.ndim != 2 or np.isin(values, (-1, 0, 1)).all():
        return FiniteClass(matrix)
    outside = ~((values >= 0) & (values <= 1))
    if outside.any():
        row, column = np.argwhere(outside)[0]
        raise ValueError(
            f"Row {row}, column {column} holds the loss {values[row, column]}; losses must lie "
            "between 0 and 1. Rescale them by a range fixed beforehand."
        )
    return values.astype(np.float64, copy=False)
