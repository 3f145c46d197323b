"""Least-squares support vector machines: kernel ridge regression on the class indicators.

Their leave-one-out scores have a closed form, so a setting costs one factorisation to judge.
"""

import numpy as np

from riskcert.training.learner._numeric import (
    batches,
    best_factor,
    inverse_root,
    row_product,
    squared_distances,
)
from riskcert.training.learner.metric import learn_metric, matern, mean_metric, stretch
from riskcert.training.learner.task import LARGE, Task

_SHARPNESS = (0.06, 0.15, 0.4, 1.0, 2.5, 6.0, 15.0, 40.0, 100.0)
_RIDGES = (0.001, 0.01, 0.08, 0.4, 2.0)
_TUNING_ROWS = 1000
_BATCH = 1024
_LANDMARKS = 1500
_LANDMARK_ROWS = 40_000


class Kernel:
    """A kernel machine with a Gaussian kernel.

    On a large table the function is spanned by a random subset of the rows (Nystrom's method).
    """

    def __init__(self) -> None:
        self.name = "a Gaussian kernel machine"
        self.metric = np.ones(1)
        self.sharpness = self.ridge = 1.0

    def tune(self, task: Task) -> np.ndarray:
        self._search(task.thin(_TUNING_ROWS))
        if task.rows > LARGE:
            return self._fit_on_landmarks(task, tuning=True)
        return self._fit_leaving_out(task)

    def fit(self, task: Task) -> None:
        if task.rows > LARGE:
            self._fit_on_landmarks(task, tuning=False)
            return
        self.centres = stretch(task.features, self.metric)
        gram = self._similarity(self.centres) + self.ridge * np.eye(task.rows)
        self.coefficients = _solve(gram, task.targets)

    def scores(self, features: np.ndarray) -> np.ndarray:
        return row_product(self._similarity(stretch(features, self.metric)), self.coefficients)

    def _decay(self, distances: np.ndarray) -> np.ndarray:
        """Turn squared distances into similarities, plus one, which serves as the intercept."""
        scaled = self.sharpness * distances
        return np.exp(-np.minimum(scaled, 50, out=scaled), out=scaled) + 1

    def _similarity(self, points: np.ndarray) -> np.ndarray:
        return self._decay(squared_distances(points, self.centres))

    def _search(self, task: Task) -> None:
        """Walk downhill on the grid of settings, judging by the leave-out Brier score."""
        points = stretch(task.features, self.metric)
        distances = squared_distances(points, points)
        scale = 1 / (distances.mean() + 1e-9)
        losses: dict[tuple[int, int], float] = {}
        best, visited = (3, 2), None
        while best != visited:
            visited = best
            for across, down in ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, 1)):
                place = (visited[0] + across, visited[1] + down)
                inside = 0 <= place[0] < len(_SHARPNESS) and 0 <= place[1] < len(_RIDGES)
                if inside and place not in losses:
                    self.sharpness = _SHARPNESS[place[0]] * scale
                    scores, _ = _leave_out(self._decay(distances), _RIDGES[place[1]], task)
                    losses[place] = best_factor(scores, task.labels)[0]
            best = min(losses, key=losses.__getitem__)
        self.sharpness, self.ridge = _SHARPNESS[best[0]] * scale, _RIDGES[best[1]]

    def _fit_leaving_out(self, task: Task) -> np.ndarray:
        """Fit on all rows, and score each as if its unit had been left out."""
        self.centres = stretch(task.features, self.metric)
        scores, self.coefficients = _leave_out(self._similarity(self.centres), self.ridge, task)
        return scores

    def _fit_on_landmarks(self, task: Task, tuning: bool) -> np.ndarray:
        """Fit on all but the held-out fold, and score that; choose the ridge on it if tuning."""
        held = task.scored if tuning else np.zeros(task.rows, dtype=bool)
        used = task.take(~held).thin(_LANDMARK_ROWS)
        self.centres = stretch(used.thin(_LANDMARKS).features, self.metric)
        penalty = self._similarity(self.centres) + 1e-4 * np.eye(len(self.centres))
        gram, moments = self._normal_equations(used)
        scores = np.empty((0, task.classes))
        if tuning:
            fold = task.take(held)
            self.coefficients = np.hstack([_solve(gram + r * penalty, moments) for r in _RIDGES])
            every = np.vstack([self.scores(fold.features[b]) for b in batches(fold.rows, _BATCH)])
            trials = np.hsplit(every, len(_RIDGES))
            best = int(np.argmin([best_factor(each, fold.labels)[0] for each in trials]))
            self.ridge, scores = _RIDGES[best], trials[best]
            more_gram, more_moments = self._normal_equations(fold.thin(_LANDMARK_ROWS))
            gram, moments = gram + more_gram, moments + more_moments
        self.coefficients = _solve(gram + self.ridge * penalty, moments)
        return scores

    def _normal_equations(self, task: Task) -> tuple[np.ndarray, np.ndarray]:
        count, targets = len(self.centres), task.targets
        gram, moments = np.zeros((count, count)), np.zeros((count, task.classes))
        for batch in batches(task.rows, _BATCH):
            similarity = self._similarity(stretch(task.features[batch], self.metric))
            gram += similarity.T @ similarity
            moments += similarity.T @ targets[batch]
        return gram, moments


class MetricKernel(Kernel):
    """A Matern kernel machine that learns its distance: a scale per column, or any linear map.

    Each fold learns a metric without its own rows, so that its scores stay honest. The model
    uses the mean of these metrics, which varies less than any one of them.
    """

    def __init__(self, rotate: bool) -> None:
        super().__init__()
        self.name = f"a kernel machine with learned {'directions' if rotate else 'column scales'}"
        self.rotate = rotate

    def tune(self, task: Task) -> np.ndarray:
        learned = [learn_metric(task.take(~held), self.rotate) for held in task.folds]
        if task.rows > LARGE:
            self.metric = learned[0][0]
            return super().tune(task)
        scores = np.zeros((task.rows, task.classes))
        for held, (metric, ridge) in zip(task.folds, learned, strict=True):
            self.centres = stretch(task.features, metric)
            scores[held] = _leave_out(self._similarity(self.centres), ridge, task)[0][held]
        metrics, ridges = zip(*learned, strict=True)
        self.metric, self.ridge = mean_metric(metrics), float(np.exp(np.log(ridges).mean()))
        self.fit(task)
        return scores

    def _decay(self, distances: np.ndarray) -> np.ndarray:
        return matern(self.sharpness * distances)[0] + 1


def _solve(gram: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Solve equations that rounding may have left just short of positive definite."""
    from scipy.linalg import cho_factor, cho_solve

    gram.flat[:: len(gram) + 1] *= 1 + 1e-11
    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    return cho_solve(factor, moments, check_finite=False)


def _leave_out(gram: np.ndarray, ridge: float, task: Task) -> tuple[np.ndarray, np.ndarray]:
    """Give each row's scores from the fit without its unit, and the whole fit's coefficients.

    With P the inverse of the penalised Gram matrix, a block of rows has the residuals
    ``inv(P[block, block]) @ coefficients[block]`` (Rasmussen and Williams, 2006, section 5.4.2).
    """
    gram.flat[:: len(gram) + 1] += ridge
    root, scores = inverse_root(gram), task.targets
    coefficients = root.T @ (root @ scores)
    if not task.grouped:
        return scores - coefficients / np.einsum("ij,ij->j", root, root)[:, None], coefficients
    for held in task.folds:
        scores[held] -= np.linalg.solve(root[:, held].T @ root[:, held], coefficients[held])
    return scores, coefficients
