"""The Littlestone dimension of a class, and of its version spaces."""

from collections.abc import Generator
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from riskcert._util.arguments import whole_number
from riskcert.classes.dimensions._bits import PAUSED, YES
from riskcert.classes.dimensions._littlestone_kernel import new_stack, search
from riskcert.classes.dimensions._memo import Memo
from riskcert.classes.dimensions.search import (
    STEP_WORK,
    Attempt,
    Dimension,
    deadline_after,
    improvements,
    last_step,
)
from riskcert.classes.dimensions.witnesses import ShatteredTree
from riskcert.classes.hypotheses.finite import FiniteClass, as_finite_class, pack_rows
from riskcert.classes.hypotheses.infinite import InfiniteClass

MEMORY_MB = 1024

Members = NDArray[np.bool_]
_SHARED: "WeakKeyDictionary[FiniteClass, LittlestoneSolver]" = WeakKeyDictionary()
_NO_TREE = np.empty(0, np.int32)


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
        return Dimension(hypotheses.littlestone, hypotheses.littlestone, None)
    solver = LittlestoneSolver(hypotheses, memory_mb)
    if not solver.size:
        return Dimension(-1, -1, None)
    known = Dimension(0, solver.size.bit_length() - 1, ShatteredTree(()))
    attempt = partial(solver.find_tree, np.ones(solver.size, bool))
    return last_step(improvements(known, attempt), known, deadline, "Littlestone dimension")


class LittlestoneSolver:
    """Answers questions about the version spaces of one class, reusing all earlier work.

    A version space is a boolean mask over the distinct functions, ``hypotheses.distinct``.
    """

    def __init__(self, hypotheses: FiniteClass, memory_mb: int = MEMORY_MB) -> None:
        hypotheses = as_finite_class(hypotheses)
        self.size = len(hypotheses)
        self._labels = np.ascontiguousarray(hypotheses.packed_columns.T)
        self._memo = Memo(whole_number(memory_mb, "memory_mb", 0) * 2**20)
        self._row_keys = np.random.default_rng(0).integers(2**64, size=(self.size, 2), dtype="u8")

    @classmethod
    def of(cls, hypotheses: FiniteClass) -> "LittlestoneSolver":
        """The one solver that all learners and adversaries on this class share."""
        if hypotheses not in _SHARED:
            _SHARED[hypotheses] = cls(hypotheses)
        return _SHARED[hypotheses]

    def at_least(self, members: Members, depth: int) -> bool:
        """Whether a version space shatters some tree of this depth."""
        if depth < 0:
            return True
        large_enough = bool(np.count_nonzero(members) >= 2**depth)
        if depth <= 1 or not large_enough:
            return large_enough
        return _finish(self._search(members, depth, _NO_TREE))

    def best_point(self, members: Members, depth: int) -> int:
        """A point where both parts keep the dimension ``depth - 1``; ``depth`` must be reached."""
        root = np.empty(1, np.int32)
        if not _finish(self._search(members, depth, root)):
            raise ValueError(f"This version space shatters no tree of depth {depth}.")
        return int(root[0])

    def find_tree(self, members: Members, depth: int) -> Attempt[ShatteredTree]:
        """Look for a shattered tree, yielding between steps of work."""
        if not (yield from self._search(members, depth, _NO_TREE)):
            return None
        # The memo now knows a good point for each node, so this pass seldom backtracks.
        points = np.empty(2**depth - 1, np.int32)
        yield from self._search(members, depth, points)
        return ShatteredTree(tuple(points.tolist()))

    def _search(
        self, members: Members, depth: int, tree: NDArray[np.int32]
    ) -> Generator[None, None, bool]:
        stack = new_stack(self._labels, self.size, pack_rows(members[None])[0], depth)
        while True:
            self._memo.make_room()
            answer = search(stack, depth, self._memo.table, self._row_keys, tree, STEP_WORK)
            if answer != PAUSED:
                return bool(answer == YES)
            yield


def _finish(run: Generator[None, None, bool]) -> bool:
    try:
        while True:
            next(run)
    except StopIteration as end:
        return bool(end.value)
