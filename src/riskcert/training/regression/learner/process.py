"""A Gaussian process with a length scale for each column."""

import numpy as np

from riskcert.training.learner._numeric import Momentum, squared_distances
from riskcert.training.learner.kernels import MetricKernel
from riskcert.training.learner.metric import draw_batch, matern_inverse, slope_by_point
from riskcert.training.learner.task import LARGE, Task

_STEPS = 50
# The precision of a Gaussian prior on each column's log scale.
_SCALE_PRIOR = 0.7
_LEAST_NOISE = 1e-5


class Process(MetricKernel):
    """The scales and the noise follow the marginal likelihood (Rasmussen and Williams, 2006)."""

    def __init__(self) -> None:
        super().__init__(rotate=False)
        self.name = "a Gaussian process"

    def tune(self, task: Task) -> np.ndarray:
        self._learn_scales(task)
        if task.rows <= LARGE:
            return self._fit_leaving_out(task)
        held = task.scored
        self.fit(task.take(~held))
        scores = self.scores(task.features[held])
        if task.worth_refitting:
            self.fit(task)
        return scores

    def _learn_scales(self, task: Task) -> None:
        rng = np.random.default_rng(task.seed)
        start = 1 / np.sqrt(2 * task.features.var(axis=0).sum() + 1e-6)
        scales = Momentum(np.zeros(task.sources.max() + 1), rate=0.2, pooling=0.1)
        # The logarithms of the overall scale and of the noise.
        shared = Momentum(np.zeros(2), rate=0.2, pooling=0.0)
        steps = min(_STEPS, task.rows // 2)
        for step in range(steps + 1):
            self.metric = start * np.exp(scales.value[task.sources] + shared.value[0])
            self.ridge = 0.1 * float(np.exp(2 * shared.value[1])) + _LEAST_NOISE
            if step == steps:
                break
            rows = draw_batch(task, rng)
            by_feature, by_ridge = _slopes(
                task.features[rows] * self.metric, task.labels[rows], self.ridge
            )
            by_scale = np.bincount(task.sources, by_feature)
            damping = min(1.0, 2 * (1 - step / steps))
            scales.step(by_scale + len(rows) / task.rows * _SCALE_PRIOR * scales.value, damping)
            by_shared = np.array([by_scale.sum(), 2 * (self.ridge - _LEAST_NOISE) * by_ridge])
            shared.step(by_shared + 0.2 * shared.value, damping)


def _slopes(points: np.ndarray, y: np.ndarray, ridge: float) -> tuple[np.ndarray, float]:
    """Differentiate the negative log likelihood by each feature's log scale, and by the ridge."""
    inverse, decay = matern_inverse(squared_distances(points, points), ridge)
    coefficients = inverse @ y
    precision = len(y) / (float(coefficients @ y) + 1e-9)
    by_gram = (inverse - precision * np.outer(coefficients, coefficients)) / 2
    return (slope_by_point(points, by_gram, decay) * points).sum(axis=0), float(np.trace(by_gram))
