"""The Littlestone dimension of a class."""

from collections.abc import Iterator

import numpy as np

from riskcert._util.arguments import whole_number
from riskcert.classes.dimensions.search import (
    Attempt,
    Dimension,
    deadline_after,
    improvements,
    last_step,
)
from riskcert.classes.dimensions.tree_search import MEMORY_MB, LittlestoneSolver
from riskcert.classes.dimensions.witnesses import ShatteredTree
from riskcert.classes.hypotheses.finite import FiniteClass, as_finite_class
from riskcert.classes.hypotheses.infinite import InfiniteClass
from riskcert.classes.hypotheses.storage import LabelTable

_MANY_LABELS = 2**27
_PATIENCE = 256


def littlestone_dimension(
    hypotheses: FiniteClass | InfiniteClass,
    time_limit: float | None = None,
    *,
    memory_mb: int = MEMORY_MB,
) -> Dimension[ShatteredTree]:
    """The depth of the deepest shattered tree: the best possible mistake bound.

    Parameters
    ----------
    time_limit
        Seconds after which, as on Ctrl-C, the result holds the bounds proven so far.
    memory_mb
        The cap on the memo. A smaller one can slow the search but not change its answer.

    Examples
    --------
    >>> littlestone_dimension(FiniteClass([[0, 0, 0], [0, 0, 1], [0, 1, 1], [1, 1, 1]])).value
    2
    """
    deadline = deadline_after(time_limit)
    if isinstance(hypotheses, InfiniteClass):
        stated = hypotheses.dimensions()[1]
        return Dimension(stated, stated, None)
    table = as_finite_class(hypotheses).table
    memo_bytes = whole_number(memory_mb, "memory_mb", 0) << 20
    if not len(table.distinct):
        return Dimension(-1, -1, None)
    known = Dimension(0, table.deepest, ShatteredTree(()))
    return last_step(_steps(table, known, memo_bytes), known, deadline, "Littlestone dimension")


def _steps(
    table: LabelTable, known: Dimension[ShatteredTree], memo_bytes: int
) -> Iterator[Dimension[ShatteredTree]]:
    yield known
    solver, everyone = LittlestoneSolver.new(table, memo_bytes), np.ones(len(table.distinct), bool)

    def attempt(depth: int) -> Attempt[ShatteredTree]:
        points = yield from solver.find_tree(everyone, depth, depth)
        return None if points is None else ShatteredTree(tuple(points.tolist()))

    large = table.shape[0] * table.shape[1] > _MANY_LABELS
    yield from improvements(known, attempt, _PATIENCE if large else 0)
