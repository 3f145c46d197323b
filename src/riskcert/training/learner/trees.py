"""A forest and gradient boosting, both of extremely randomised trees (Geurts et al., 2006).

A tree is a run of nodes in flat arrays. Node ``i`` sends a row to ``child[i]`` if its value in
column ``feature[i]`` is at most ``cut[i]``, and else to ``child[i] + 1``. A leaf has feature -1,
and its ``child`` is a row of the table of leaf values.
"""

import sys
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from riskcert.training.learner._numeric import best_factor, row_product
from riskcert.training.learner.task import LARGE, Task

Tree = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]

# On fewer rows, loading the compiled descent takes longer than it saves.
_COMPILED_ROWS = 1000
# The share of the units, or of the rows, that each tree learns from.
DRAWN = 0.8
_MOST_TRIES = 64


class Grove:
    """Many trees in a few flat arrays, which are quick to save and load."""

    def __init__(self, trees: list[Tree]) -> None:
        parts = [np.concatenate(part) for part in zip(*trees, strict=True)]
        self.feature, self.cut, self.child, self.leaves = parts
        self.ends = np.cumsum([(0, 0), *((len(tree[0]), len(tree[3])) for tree in trees)], axis=0)

    def mean(self, features: np.ndarray) -> np.ndarray:
        """Average the leaf values that each row reaches."""
        return self.total(features) / (len(self.ends) - 1)

    def total(self, features: np.ndarray) -> np.ndarray:
        """Add up the leaf values that each row reaches. Both ways add in the same order."""
        scores = np.zeros((len(features), self.leaves.shape[1]))
        if len(features) < _COMPILED_ROWS and f"{__package__}._growing" not in sys.modules:
            return sum((self.leaves[reached] for reached in self._descend(features)), scores)
        from riskcert.training.learner._growing import add_leaves

        for (node, leaf), (node_end, leaf_end) in pairwise(self.ends.tolist()):
            nodes = slice(node, node_end)
            tree = self.feature[nodes], self.cut[nodes], self.child[nodes]
            add_leaves(features, *tree, self.leaves[leaf:leaf_end], scores)
        return scores

    def _descend(self, features: np.ndarray) -> np.ndarray:
        """Give, for each tree, the leaf that each row reaches."""
        roots = np.repeat(self.ends[:-1, 0], len(features))
        nodes, moving = roots.copy(), np.arange(len(roots))
        # Finite even if a damaged file has a loop.
        for _ in range(np.diff(self.ends[:, 0]).max()):
            moving = moving[self.feature[nodes[moving]] >= 0]
            if not len(moving):
                break
            at = nodes[moving]
            above = features[moving % len(features), self.feature[at]] > self.cut[at]
            nodes[moving] = roots[moving] + self.child[at] + above
        return self.child[nodes].reshape(len(self.ends) - 1, len(features)) + self.ends[:-1, 1:]


def grow_forest(
    task: Task, values: np.ndarray, count: int, share: float, tries: int, smallest: int
) -> Iterator[tuple[Tree, np.ndarray]]:
    """Yield deep trees for the rows of ``values``, each with a mask of the units that it saw."""
    from riskcert.training.learner._growing import grow

    columns = np.ascontiguousarray(task.features.T)
    moments = np.column_stack([values, np.ones(task.rows)])
    rng, state = np.random.default_rng(task.seed), np.array([task.seed], np.uint64)
    for _ in range(count):
        drawn = rng.random(task.units.max() + 1) < share
        rows = np.flatnonzero(drawn[task.units])
        yield grow(columns, moments, rows, 48, tries, smallest, 1e-9, state), drawn


def out_of_bag(
    task: Task, grown: Iterable[tuple[Tree, np.ndarray]], outputs: int
) -> tuple[Grove, np.ndarray, np.ndarray]:
    """Give the trees and, for each scored row, the sum and count of those without its unit."""
    from riskcert.training.learner._growing import add_leaves

    scored, trees = task.take(task.scored), []
    sums, counts = np.zeros((scored.rows, outputs)), np.zeros((scored.rows, 1))
    for tree, drawn in grown:
        outside = np.flatnonzero(~drawn[scored.units])
        add_leaves(scored.features[outside], *tree, tally := sums[outside])
        sums[outside], counts[outside] = tally, counts[outside] + 1
        trees.append(tree)
    return Grove(trees), sums, counts


class Forest:
    """Deep trees, each grown without some units, on which it is then scored."""

    name = "a forest"
    _TREE_ROWS = 25_000
    _TREE_VALUES = 400_000
    _LEAF_VALUES = 6_000_000

    def __init__(self, most_trees: int = 300) -> None:
        self.most_trees = most_trees

    def tune(self, task: Task) -> np.ndarray:
        self.grove, votes, _ = out_of_bag(task, self._grow(task), task.classes)
        return self._logs(votes / np.maximum(votes.sum(axis=1, keepdims=True), 1))

    def fit(self, task: Task) -> None:
        self.grove = Grove([tree for tree, _ in self._grow(task)])

    def scores(self, features: np.ndarray) -> np.ndarray:
        return self._logs(self.grove.mean(features))

    def _logs(self, shares: np.ndarray) -> np.ndarray:
        return np.log(shares + 0.02)

    def _grow(self, task: Task) -> Iterator[tuple[Tree, np.ndarray]]:
        share = min(DRAWN, min(self._TREE_ROWS, self._TREE_VALUES / task.classes) / task.rows)
        count = min(2 * task.rows, self.most_trees, max(60, 600_000 // task.rows))
        tries = int(np.clip(task.width // 3, 2, _MOST_TRIES))
        smallest = 2 + int(count * share * task.rows * task.classes / self._LEAF_VALUES)
        return grow_forest(task, task.targets, count, share, tries, smallest)


class Boosting:
    """Newton boosting of the log loss, with one tree for all classes in each round.

    With ``rotate`` the trees may also cut along principal components. The folds choose the number
    of rounds, and the model is the mean of their models.
    """

    _RATE = 0.3
    _TREE_ROWS = 20_000
    _WORK = 12_000_000_000

    def __init__(self, rotate: bool) -> None:
        self.name = "boosted oblique trees" if rotate else "boosted trees"
        self.rotate = rotate

    def tune(self, task: Task) -> np.ndarray:
        self.axes = _principal_axes(task) if self.rotate else np.empty((task.width, 0))
        table, folds, scored = self._widen(task.features), task.folds, task.scored
        self.depth = int(np.clip(np.log2(task.rows) - 1, 2, 8))
        rounds = self._affordable_rounds(task, len(folds))
        marks = sorted({max(1, rounds >> halvings) for halvings in range(4)})
        scores = np.zeros((len(marks), scored.sum(), task.classes))
        runs: list[list[Tree]] = []
        for held in folds:
            runs.append([])
            for tree, so_far in self._boost(table, task, ~held, rounds):
                runs[-1].append(tree)
                if len(runs[-1]) in marks:
                    scores[marks.index(len(runs[-1])), held[scored]] = so_far[held]
        losses = [best_factor(each, task.labels[scored])[0] for each in scores]
        # The mean of the folds' models overfits later than each of them does.
        best = int(np.argmin(losses * 0.98 ** np.arange(len(marks))))
        self.rounds = marks[best]
        self.grove = Grove([tree for run in runs for tree in run[: self.rounds]])
        if task.worth_refitting:
            self.fit(task)
        return scores[best] / self.rounds

    def fit(self, task: Task) -> None:
        run = self._boost(self._widen(task.features), task, np.ones(task.rows, bool), self.rounds)
        self.grove = Grove([tree for tree, _ in run])

    def scores(self, features: np.ndarray) -> np.ndarray:
        return self.grove.mean(self._widen(features))

    def _widen(self, features: np.ndarray) -> np.ndarray:
        return np.hstack([features, row_product(features, self.axes)]) if self.rotate else features

    def _tries(self, task: Task) -> int:
        return int(np.clip((task.width + self.axes.shape[1]) // 2, 4, _MOST_TRIES))

    def _affordable_rounds(self, task: Task, folds: int) -> int:
        search = min(task.rows, self._TREE_ROWS) * self.depth * self._tries(task)
        cost = folds * (search + 20 * task.rows) * (task.classes + 5)
        wanted = min(task.rows // 2 + 1, 120) if task.rows <= LARGE else 250
        return min(wanted, max(8, self._WORK // cost))

    def _boost(
        self, table: np.ndarray, task: Task, allowed: np.ndarray, rounds: int
    ) -> Iterator[tuple[Tree, np.ndarray]]:
        """Yield each new tree, grown on allowed rows, with the scores of all rows so far."""
        from riskcert.training.learner._growing import add_leaves, grow, newton_moments

        columns, pool = np.ascontiguousarray(table.T), np.flatnonzero(allowed)
        rng = np.random.default_rng([task.seed, int(allowed.argmin())])
        state = rng.integers(2**63, size=1, dtype=np.uint64)
        share, tries = min(DRAWN, self._TREE_ROWS / len(pool)), self._tries(task)
        scores = np.zeros((task.rows, task.classes))
        moments = np.zeros((task.rows, task.classes + 1))
        ridge = max(1.0, share * len(pool) / 1000)
        for _ in range(rounds):
            rows = pool[rng.random(len(pool)) < share]
            newton_moments(scores, task.labels, rows, self._RATE, moments)
            tree = grow(columns, moments, rows, self.depth, tries, 4, ridge, state)
            add_leaves(table, *tree, scores)
            yield tree, scores


def _principal_axes(task: Task) -> np.ndarray:
    from sklearn.utils.extmath import randomized_svd

    features = task.thin(LARGE).features
    count = min(20, *features.shape)
    return randomized_svd(features, count, random_state=task.seed)[2].T.copy()
