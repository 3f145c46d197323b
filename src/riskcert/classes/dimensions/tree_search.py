"""Search a version space for a shattered tree, in steps of work."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from riskcert.classes.dimensions._bits import PAUSED, YES
from riskcert.classes.dimensions._littlestone_kernel import new_stack, search
from riskcert.classes.dimensions._memo import Memo
from riskcert.classes.dimensions.search import STEP_WORK, Attempt
from riskcert.classes.hypotheses.bits import pack_rows
from riskcert.classes.hypotheses.storage import BitTable, LabelTable, SparseTable, table_of_ones

MEMORY_MB = 1024

Members = NDArray[np.bool_]
# The points of a complete tree, level by level.
Tree = NDArray[np.int32]

_NO_TREE = np.empty(0, np.int32)
_SHARED: "WeakKeyDictionary[LabelTable, LittlestoneSolver]" = WeakKeyDictionary()


class LittlestoneSolver(ABC):
    """Answers questions about the version spaces of one class.

    A version space is a boolean mask over the distinct functions, ``table.distinct``.
    """

    @staticmethod
    def new(table: LabelTable, memo_bytes: int = MEMORY_MB * 2**20) -> "LittlestoneSolver":
        if isinstance(table, BitTable):
            return _BitSolver(table, memo_bytes)
        assert isinstance(table, SparseTable)
        return _SparseSolver(table.by_function, memo_bytes)

    @classmethod
    def of(cls, table: LabelTable) -> "LittlestoneSolver":
        """The one solver that all learners and adversaries on this class share."""
        if table not in _SHARED:
            _SHARED[table] = cls.new(table)
        return _SHARED[table]

    @abstractmethod
    def find_tree(self, members: Members, depth: int, levels: int) -> Attempt[Tree]:
        """Look for a shattered tree of this depth, and give its first ``levels`` levels."""

    def at_least(self, members: Members, depth: int) -> bool:
        """Whether a version space shatters some tree of this depth."""
        if depth < 0:
            return True
        large_enough = bool(np.count_nonzero(members) >= 2**depth)
        if depth <= 1 or not large_enough:
            return large_enough
        return _finish(self.find_tree(members, depth, 0)) is not None

    def best_point(self, members: Members, depth: int) -> int:
        """A point where both parts keep the dimension ``depth - 1``; ``depth`` must be reached."""
        root = _finish(self.find_tree(members, depth, 1))
        if root is None:
            raise ValueError(f"This version space shatters no tree of depth {depth}.")
        return int(root[0])


class _BitSolver(LittlestoneSolver):
    """The compiled search, which reuses all its earlier work."""

    def __init__(self, table: BitTable, memo_bytes: int) -> None:
        self._labels, self._memo = table.column_words, Memo(memo_bytes)
        shape = len(table.distinct), 2
        self._row_keys = np.random.default_rng(0).integers(2**64, size=shape, dtype="u8")

    def find_tree(self, members: Members, depth: int, levels: int) -> Attempt[Tree]:
        if levels > 1 and not (yield from self._search(members, depth, _NO_TREE)):
            return None
        # The memo now knows a good point for each node, so this pass seldom backtracks.
        tree = np.empty(2**levels - 1, np.int32)
        return tree if (yield from self._search(members, depth, tree)) else None

    def _search(self, members: Members, depth: int, tree: Tree) -> Generator[None, None, bool]:
        stack = new_stack(self._labels, len(members), pack_rows(members[None])[0], depth)
        while True:
            self._memo.make_room()
            answer = search(stack, depth, self._memo.table, self._row_keys, tree, STEP_WORK)
            if answer != PAUSED:
                return bool(answer == YES)
            yield


class _SparseSolver(LittlestoneSolver):
    """Splits by one point after another, until a part is small enough for the compiled search.

    Few functions label a point 1, and they have few points, so that part is small at once.
    """

    def __init__(self, functions: sparse.csr_array, memo_bytes: int) -> None:
        self._functions, self._memo_bytes = functions, memo_bytes

    def find_tree(self, members: Members, depth: int, levels: int) -> Attempt[Tree]:
        return self._search(self._functions[members], depth, levels)

    def _search(self, functions: sparse.csr_array, depth: int, levels: int) -> Attempt[Tree]:
        if not depth:
            return _NO_TREE
        size, need = functions.shape[0], 2 ** (depth - 1)
        points, columns, ones = np.unique(
            functions.indices, return_inverse=True, return_counts=True
        )
        smaller = np.minimum(ones, size - ones)
        # Along the path of ones, the points need `need` functions, then half as many, and so on.
        commonest = -np.sort(-ones)[:depth]
        if len(points) < depth or smaller.max() < need or any(commonest < need >> np.arange(depth)):
            return None
        functions = sparse.csr_array((functions.data, columns, functions.indptr))
        table = table_of_ones(functions)
        if isinstance(table, BitTable):
            solver = _BitSolver(table, self._memo_bytes)
            tree = yield from solver.find_tree(np.ones(size, bool), depth, levels)
            return None if tree is None else points[tree]
        by_point = functions.T.tocsr()
        for point in np.argsort(-smaller, kind="stable")[: np.count_nonzero(smaller >= need)]:
            yield
            inside = by_point.indices[by_point.indptr[point] : by_point.indptr[point + 1]]
            after_one = yield from self._search(functions[inside], depth - 1, max(0, levels - 1))
            if after_one is None:
                continue
            rest = functions[np.delete(np.arange(size), inside)]
            after_zero = yield from self._search(rest, depth - 1, max(0, levels - 1))
            if after_zero is not None:
                return points[_joined(point, after_zero, after_one)[: 2**levels - 1]]
        return None


def _joined(root: int, after_zero: Tree, after_one: Tree) -> Tree:
    levels = (slice(2**at - 1, 2 ** (at + 1) - 1) for at in range(len(after_one).bit_length()))
    return np.concatenate(
        [[root], *(tree[at] for at in levels for tree in (after_zero, after_one))]
    )


def _finish(run: Attempt[Tree]) -> Tree | None:
    try:
        while True:
            next(run)
    except StopIteration as end:
        return end.value
