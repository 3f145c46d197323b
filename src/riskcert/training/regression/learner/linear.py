"""A linear model that resists outliers, and shrinks each slope by its own evidence."""

import numpy as np

from riskcert.training.learner._numeric import row_product
from riskcert.training.learner.task import Task
from riskcert.training.regression.learner.task import robust_weights

_WIDEST = 300
_MOST_ROWS = 30_000
_ROUNDS = 8
_FARTHEST = 12.0


class RobustLinear:
    """Ridge regression with a penalty for each slope, set by MacKay's updates (1992).

    Skewed columns reach the members bent by asinh, which hides a sum of them. So the ``bent``
    features are also read straight, as ``sinh(feature * stretch + shift)``.
    """

    name = "a linear model"

    def __init__(self, bent: np.ndarray, stretch: np.ndarray, shift: np.ndarray) -> None:
        self.bent, self.stretch, self.shift = bent, stretch, shift

    def tune(self, task: Task) -> np.ndarray:
        scores = np.zeros((task.rows, 1))
        for held in task.folds:
            self.fit(task.take(~held))
            scores[held] = self.scores(task.features[held])
        self.fit(task)
        return scores[task.scored]

    def fit(self, task: Task) -> None:
        task = task.thin(_MOST_ROWS)
        table, y = self._widen(task.features), task.labels
        centre, spread = table.mean(axis=0), table.std(axis=0) + 1e-6
        table = (table - centre) / spread
        kept = np.argsort(-np.abs((y - y.mean()) @ table), kind="stable")[:_WIDEST]
        *slopes, offset = _solve(np.column_stack([table[:, kept], np.ones(task.rows)]), y)
        self.slopes = np.zeros((len(centre), 1))
        self.slopes[kept, 0] = slopes / spread[kept]
        self.offset = float(offset - centre @ self.slopes[:, 0])

    def scores(self, features: np.ndarray) -> np.ndarray:
        return row_product(self._widen(features), self.slopes) + self.offset

    def _widen(self, features: np.ndarray) -> np.ndarray:
        curved = features[:, self.bent] * self.stretch + self.shift
        return np.hstack([features, np.sinh(curved.clip(-_FARTHEST, _FARTHEST))])


def _solve(table: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The slopes of the columns, the last of which is constant and free of penalty."""
    weights, penalties = np.ones(len(y)), np.full(table.shape[1], float(table.shape[1]))
    for _ in range(_ROUNDS):
        penalties[-1] = 1e-9
        weighted = table.T * weights
        covariance = np.linalg.inv(weighted @ table + np.diag(penalties))
        slopes = covariance @ (weighted @ y)
        residuals = y - table @ slopes
        # How far the rows, and not the penalty, decide each slope.
        decided = np.clip(1 - penalties * np.diag(covariance), 1e-9, 1)
        noise = weights @ residuals**2 / max(len(y) - decided.sum(), 1) + 1e-12
        # A little of the mean slope keeps many weak columns from being dropped one by one.
        shared = np.mean(slopes[:-1] ** 2) + 1e-12
        penalties = noise * (decided + 0.05) / (slopes**2 + 0.05 * shared) + 1e-8
        weights = robust_weights(residuals, 0.7)
    return slopes
