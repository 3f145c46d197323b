"""Linear members: logistic regression and discriminant analysis, each with a grid of penalties."""

from abc import ABC, abstractmethod

import numpy as np

from riskcert.training.learner._numeric import best_factor, row_product
from riskcert.training.learner.task import Task

Setting = tuple[float, float]
Line = tuple[np.ndarray, np.ndarray]

# A later, freer setting must have a Brier score this much lower for each step down the grid.
_STEP_GAIN = 0.02


class _Linear(ABC):
    """Choose a setting by cross-validation, from a grid that starts with the most cautious."""

    @abstractmethod
    def _grid(self, task: Task) -> list[Setting]: ...

    @abstractmethod
    def _solve(self, task: Task, settings: list[Setting]) -> list[Line]: ...

    def tune(self, task: Task) -> np.ndarray:
        grid, scored = self._grid(task), task.scored
        scores = np.zeros((len(grid), scored.sum(), task.classes))
        for held in task.folds:
            for place, (slopes, offsets) in enumerate(self._solve(task.take(~held), grid)):
                scores[place, held[scored]] = task.features[held] @ slopes + offsets
        losses = np.array([best_factor(each, task.labels[scored])[0] for each in scores])
        best = int(np.argmin(losses * (1 + _STEP_GAIN * np.arange(len(grid)))))
        self.setting = grid[best]
        self.fit(task)
        return scores[best]

    def fit(self, task: Task) -> None:
        [(self.slopes, self.offsets)] = self._solve(task, [self.setting])

    def scores(self, features: np.ndarray) -> np.ndarray:
        return row_product(features, self.slopes) + self.offsets


class Logistic(_Linear):
    """Multinomial regression with a ridge penalty and a lasso penalty on whole features.

    All settings are solved at once by accelerated proximal gradient (Beck and Teboulle, 2009),
    which on small tables costs little more than one.
    """

    name = "logistic regression"
    _STEPS = 120
    _WORK = 20_000_000

    def _grid(self, task: Task) -> list[Setting]:
        return [(1.0, 10.0), (10.0, 0.0), (1.0, 3.0), (0.3, 1.0), (0.03, 0.2)]

    def _solve(self, task: Task, settings: list[Setting]) -> list[Line]:
        task = task.thin(max(2000, self._WORK // ((task.width + 40) * task.classes)))
        design = np.column_stack([task.features, np.ones(task.rows)]).astype(np.float32)
        targets = task.targets.T.astype(np.float32)
        penalised = np.append(np.ones(task.width), 0.01).astype(np.float32)
        ridge, lasso = np.array(settings, np.float32).T[:, :, None, None] * penalised
        step = 1 / (0.35 * _largest_eigenvalue(design) + ridge.max(axis=2, keepdims=True))
        weights = ahead = np.zeros((len(settings), task.classes, task.width + 1), np.float32)
        for turn in range(min(self._STEPS, 2 * task.rows)):
            scores = (ahead.reshape(-1, task.width + 1) @ design.T).reshape(-1, *targets.shape)
            chances = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
            misses = chances / chances.sum(axis=1, keepdims=True) - targets
            slope = (misses.reshape(-1, task.rows) @ design).reshape(ahead.shape) + ridge * ahead
            moved = ahead - step * slope
            sizes = np.sqrt((moved * moved).sum(axis=1, keepdims=True)) + 1e-12
            moved *= np.maximum(0, 1 - step * lasso / sizes)
            weights, ahead = moved, moved + turn / (turn + 3) * (moved - weights)
        return [(each[:, :-1].T.copy(), each[:, -1].copy()) for each in weights.astype(float)]


def _largest_eigenvalue(design: np.ndarray) -> float:
    """Estimate that of ``design.T @ design`` by power iteration."""
    vector = np.random.default_rng(0).standard_normal(design.shape[1], np.float32)
    for _ in range(12):
        vector = design.T @ (design @ (vector / np.linalg.norm(vector)))
    return float(np.linalg.norm(vector))


class Discriminant(_Linear):
    """Gaussian classes with one covariance, shrunk towards its diagonal.

    Fully shrunk it is naive Bayes. The second part of a setting pulls the class means of weak
    features together, as the James-Stein estimator does.
    """

    name = "discriminant analysis"
    _WIDEST = 500

    def _grid(self, task: Task) -> list[Setting]:
        correlated = [(0.5, 0.0), (0.1, 0.0), (0.01, 0.0)] if task.width <= self._WIDEST else []
        return [(1.0, 0.0), (1.0, 2.0), (1.0, 8.0), *correlated]

    def _solve(self, task: Task, settings: list[Setting]) -> list[Line]:
        targets = task.targets
        counts = targets.sum(axis=0) + 0.5
        means = targets.T @ task.features / counts[:, None]
        residuals = task.features - means[task.labels]
        variances = np.einsum("ij,ij->j", residuals, residuals) / task.rows
        variances += 0.02 * variances.mean() + 1e-4
        strength = counts @ means**2 / variances / max(1, task.classes - 1) + 1e-9
        lines = []
        for shrinkage, cutoff in settings:
            centres = means * np.maximum(0, 1 - cutoff / strength)
            slopes = centres.T / variances[:, None]
            if shrinkage < 1:
                covariance = (1 - shrinkage) * (residuals.T @ residuals) / task.rows
                slopes = np.linalg.solve(covariance + shrinkage * np.diag(variances), centres.T)
            lines.append((slopes, np.log(counts) - (centres.T * slopes).sum(axis=0) / 2))
        return lines
