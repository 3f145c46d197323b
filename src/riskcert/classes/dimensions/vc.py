"""The VC dimension of a class."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from riskcert.classes.dimensions._bits import PAUSED, YES
from riskcert.classes.dimensions._growth_kernel import greedy_sets
from riskcert.classes.dimensions._vc_kernel import chosen, new_stack, search
from riskcert.classes.dimensions.search import (
    STEP_WORK,
    Attempt,
    Dimension,
    deadline_after,
    improvements,
    last_step,
)
from riskcert.classes.hypotheses import bits
from riskcert.classes.hypotheses.bits import Positions, Words
from riskcert.classes.hypotheses.finite import FiniteClass, as_finite_class
from riskcert.classes.hypotheses.infinite import InfiniteClass
from riskcert.classes.hypotheses.points import Position
from riskcert.classes.hypotheses.storage import BitTable, SparseTable, packed_ones

_SORTED_BYTES = 2**22
_LAST_POINTS_AT_ONCE = 64
_REVERSED_BITS = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")


def vc_dimension(
    hypotheses: FiniteClass | InfiniteClass, time_limit: float | None = None
) -> Dimension[list[int]]:
    """The size of the largest set of points that the class labels in every possible way.

    Parameters
    ----------
    time_limit
        Seconds after which, as on Ctrl-C, the result holds the bounds proven so far.

    Returns
    -------
    Dimension
        Its witness lists the positions of a shattered set.

    Examples
    --------
    >>> vc_dimension(FiniteClass([[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1]])).value
    2
    """
    deadline = deadline_after(time_limit)
    if isinstance(hypotheses, InfiniteClass):
        stated = hypotheses.dimensions()[0]
        return Dimension(stated, stated, None)
    hypotheses = as_finite_class(hypotheses)
    if not len(hypotheses):
        return Dimension(-1, -1, None)
    most = hypotheses.table.deepest
    if hypotheses.within is not None:
        most = min(most, hypotheses.within.vc)
    known: Dimension[list[int]] = Dimension(0, most, [])
    found = last_step(_steps(hypotheses, known), known, deadline, "VC dimension")
    return replace(found, witness=[Position(point) for point in found.witness or ()])


def _steps(hypotheses: FiniteClass, known: Dimension[list[int]]) -> Iterator[Dimension[list[int]]]:
    yield known
    table = hypotheses.table
    # The search tries every set of early points first, which a greedy start often spares it.
    for points, labellings in greedy_sets(table):
        if labellings < 2 ** (known.lower + 1):
            break
        known = replace(known, lower=len(points), witness=points)
        yield known
    if known.exact:
        return
    yield known
    if isinstance(table, SparseTable):
        yield from improvements(known, partial(_find_sparse_set, table))
    elif isinstance(table, BitTable):
        yield from improvements(known, partial(_find_set, table, _sorted_columns(table)))


def _sorted_columns(table: BitTable) -> Words:
    """Pack the columns with the rows in dictionary order, or by their first labels if many.

    The search only ever looks back at earlier points, so the rows that it can no longer
    tell apart end up side by side, where they are cheap to merge.
    """
    leading = table.packed.view(np.uint8)[table.distinct, : 1 + _SORTED_BYTES // table.shape[0]]
    keys = _REVERSED_BITS[leading].view(f"V{leading.shape[1]}").ravel()
    return bits.transposed(table.packed, table.distinct[np.argsort(keys)], table.shape[1]).T


def _find_set(table: BitTable, columns: Words, size: int) -> Attempt[list[int]]:
    points = table.informative[table.splitting(size)[table.informative]]
    return _search(table, columns, points, size)


def _search(
    table: BitTable, columns: Words, points: Positions, size: int, last_from: int = 0
) -> Attempt[list[int]]:
    """Look among these points for a set whose last is not before ``points[last_from]``."""
    if len(points) < size:
        return None
    stack = new_stack(columns[points], table.ones[points], len(table.distinct), size, last_from)
    while (answer := search(stack, size, STEP_WORK)) == PAUSED:
        yield
    return sorted(points[chosen(stack)].tolist()) if answer == YES else None


def _find_sparse_set(table: SparseTable, size: int) -> Attempt[list[int]]:
    """Search a small table of bits around each few points that could be the last of the set.

    Any two points of a shattered set share a quarter of its labellings, which in a sparse class
    leaves a point few partners. With the commonest points first, the earlier ones are fewer still.
    """
    points = table.informative[table.splitting(size)[table.informative]]
    points = points[np.argsort(-table.ones[points], kind="stable")]
    columns = table.by_point[points].astype(np.int32)
    rows = columns.T.tocsr()
    for first in range(0, len(points), _LAST_POINTS_AT_ONCE):
        shared = (columns[first : first + _LAST_POINTS_AT_ONCE] @ rows).tocoo()
        joined = (shared.data >= 2 ** (size - 2)) & (shared.col < first + shared.row)
        last, partners = first + shared.row[joined], shared.col[joined]
        enough = np.bincount(last)[last] >= size - 1
        if enough.any():
            near = np.union1d(last[enough], partners[enough])
            small = _restricted(table, points[near])
            last_from = int(np.searchsorted(near, first))
            everyone = np.arange(len(near))
            found = yield from _search(small, _sorted_columns(small), everyone, size, last_from)
            if found is not None:
                return sorted(points[near[found]].tolist())
        yield
    return None


def _restricted(table: SparseTable, points: Positions) -> BitTable:
    """The class on these points alone, with one row for all that label none of them 1."""
    rows = table.by_point[points].T.tocsr()
    kept = np.diff(rows.indptr) > 0
    kept[kept.argmin()] = True
    return BitTable(packed_ones(rows[kept]), len(points))
