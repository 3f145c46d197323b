"""A forest and two kinds of boosting for a number, stored as the classifier's trees are."""

from collections.abc import Iterator

import numpy as np

from riskcert.training.learner.histogram import fit_booster, schedule
from riskcert.training.learner.task import Task
from riskcert.training.learner.trees import DRAWN, Grove, Tree, grow_forest, out_of_bag
from riskcert.training.regression.learner.task import robust_weights

_TREE_ROWS = 20_000
_MOST_TRIES = 48
_PATIENCE = 25


def fit_forest(
    task: Task, values: np.ndarray, trees: int, smallest: int, tries: int
) -> tuple[Grove, np.ndarray]:
    """Fit the rows of ``values``. Give the trees, and each scored row's mean without its unit."""
    grown = grow_forest(task, values, trees, min(DRAWN, _TREE_ROWS / task.rows), tries, smallest)
    # A tree that drew no unit would pull the mean towards 0.
    grown = ((tree, drawn) for tree, drawn in grown if drawn[task.units].any())
    grove, sums, counts = out_of_bag(task, grown, values.shape[1])
    return grove, np.where(counts, sums / np.maximum(counts, 1), values.mean(axis=0))


class NumberForest:
    name = "a forest"

    def tune(self, task: Task) -> np.ndarray:
        trees = int(np.clip(200_000 // task.rows, 40, min(200, 40 + task.rows)))
        tries = int(np.clip(task.width * 2 // 3, 2, _MOST_TRIES))
        self.grove, scores = fit_forest(task, task.targets, trees, 3 + task.rows // 10_000, tries)
        return scores

    def fit(self, task: Task) -> None:
        self.tune(task)

    def scores(self, features: np.ndarray) -> np.ndarray:
        return self.grove.mean(features)


class RobustBoosting:
    """Boosting of randomised trees on Huber's loss. The model is the mean of the folds' models."""

    name = "robust boosted trees"
    _RATE = 0.1
    _WORK = 1_500_000_000

    def tune(self, task: Task) -> np.ndarray:
        folds, trees = task.folds, []
        runs = [self._boost(task, ~held) for held in folds]
        cost = len(folds) * min(task.rows, _TREE_ROWS) * _depth(task) * _tries(task)
        scores, best, least = np.zeros((task.rows, 1)), np.zeros((task.rows, 1)), np.inf
        self.rounds, scored = 1, task.scored
        for number in range(1, min(400, 2 * task.rows, self._WORK // cost) + 1):
            for held, run in zip(folds, runs, strict=True):
                tree, so_far = next(run)
                trees.append(tree)
                scores[held] = so_far[held]
            if (loss := np.abs(scores[:, 0] - task.labels)[scored].mean()) < least * (1 - 1e-4):
                self.rounds, best, least = number, scores.copy(), loss
            elif number > self.rounds + _PATIENCE:
                break
        self.grove = Grove(trees[: self.rounds * len(folds)])
        return best[scored]

    def fit(self, task: Task) -> None:
        run = self._boost(task, np.ones(task.rows, bool))
        self.grove = Grove([next(run)[0] for _ in range(self.rounds)])

    def scores(self, features: np.ndarray) -> np.ndarray:
        return self.grove.mean(features) * self.rounds

    def _boost(self, task: Task, allowed: np.ndarray) -> Iterator[tuple[Tree, np.ndarray]]:
        """Yield each new tree, grown on allowed rows, with the scores of all rows so far."""
        from riskcert.training.learner._growing import add_leaves, grow

        columns, pool = np.ascontiguousarray(task.features.T), np.flatnonzero(allowed)
        rng = np.random.default_rng([task.seed, int(allowed.argmin())])
        state = rng.integers(2**63, size=1, dtype=np.uint64)
        scores, moments = np.zeros((task.rows, 1)), np.zeros((task.rows, 2))
        count, depth, tries = max(1, round(DRAWN * len(pool))), _depth(task), _tries(task)
        while True:
            rows = rng.permutation(pool)[:count]
            residuals = task.labels[rows] - scores[rows, 0]
            moments[rows, 1] = weights = robust_weights(residuals, 0.6)
            moments[rows, 0] = self._RATE * weights * residuals
            tree = grow(columns, moments, rows, depth, tries, 8, 1.0, state)
            add_leaves(task.features, *tree, scores)
            yield tree, scores


class ExactBoosting:
    """scikit-learn's gradient boosting, for tables long enough to place cuts exactly."""

    name = "boosted trees"

    def tune(self, task: Task) -> np.ndarray:
        self.rounds, self.rate = schedule(task)
        self.groves = [self._boost(task.take(~held), task.take(held)) for held in task.folds]
        scores = np.zeros((task.rows, 1))
        for held, grove in zip(task.folds, self.groves, strict=True):
            scores[held] = grove.total(task.features[held])
        self.rounds = round(np.mean([len(grove.ends) - 1 for grove in self.groves]))
        if task.worth_refitting:
            self.fit(task)
        return scores[task.scored]

    def fit(self, task: Task) -> None:
        self.groves = [self._boost(task, task.take(np.arange(0)))]

    def scores(self, features: np.ndarray) -> np.ndarray:
        return np.mean([grove.total(features) for grove in self.groves], axis=0)

    def _boost(self, task: Task, watched: Task) -> Grove:
        from sklearn.ensemble import HistGradientBoostingRegressor

        model = HistGradientBoostingRegressor(
            learning_rate=self.rate,
            max_iter=self.rounds,
            max_leaf_nodes=int(np.clip(task.rows // 60, 4, 31)),
            min_samples_leaf=int(np.clip(task.rows // 60, 5, 20)),
            n_iter_no_change=_PATIENCE,
        )
        return fit_booster(model, task, watched)[1][0]


def _depth(task: Task) -> int:
    return int(np.clip(np.log2(task.rows) - 4, 2, 8))


def _tries(task: Task) -> int:
    return int(np.clip(2 * task.width, 16, _MOST_TRIES))
