"""Training rows whose target is a number, on a scale that suits the members."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from riskcert.training.learner.scaling import Scaling
from riskcert.training.learner.task import Task

# A target is straight enough if bending it leaves this much correlation.
_STRAIGHT = 0.985
# Past this many times the range of the central values, a target is drawn in.
_FENCE, _CENTRAL = 1.5, (0.02, 0.98)


class NumberTask(Task):
    """A task whose ``labels`` are numbers. Members give one score a row: their prediction."""

    @property
    def targets(self) -> np.ndarray:
        return self.labels[:, None].copy()


@dataclass
class TargetScale:
    """``(asinh((y - centre) / bend) - mean) / spread``, or no asinh if ``bend`` is 0.

    Wild values are first drawn in to ``low`` and ``high``, so that a few cannot steer a fit.
    """

    low: float
    high: float
    centre: float
    bend: float
    mean: float
    spread: float

    @classmethod
    def suiting(cls, y: np.ndarray) -> list[Self]:
        """The straight scale and, for a skewed target, a bent one."""
        first, last = np.quantile(y, _CENTRAL).tolist()
        reach = _FENCE * (last - first) or np.inf
        low, high = max(float(y.min()), first - reach), min(float(y.max()), last + reach)
        y = y.clip(low, high)
        straight = cls(low, high, 0.0, 0.0, float(y.mean()), float(y.std()) or 1.0)
        curve = Scaling(y[:, None])
        bent = cls(low, high, *(float(each[0]) for each in vars(curve).values()))
        return [straight, bent] if np.mean(straight(y) * bent(y)) < _STRAIGHT else [straight]

    def __call__(self, y: Any) -> np.ndarray:
        y = np.clip(y, self.low, self.high)
        y = np.arcsinh((y - self.centre) / self.bend) if self.bend else y
        return (y - self.mean) / self.spread

    def applied(self, task: Task) -> Task:
        return replace(task, labels=self(task.labels))

    def undo(self, scores: np.ndarray) -> np.ndarray:
        if not self.bend:
            return scores * self.spread + self.mean
        # The curve grows exponentially, so it is followed only a little past the training rows.
        scores = scores.clip(self(self.low) - 0.5, self(self.high) + 0.5)
        return self.centre + self.bend * np.sinh(scores * self.spread + self.mean)


def robust_weights(residuals: np.ndarray, quantile: float) -> np.ndarray:
    """Weights under which squared errors count like absolute ones, past this quantile (Huber)."""
    sizes = np.abs(residuals) + 1e-9
    rank = int(quantile * (len(sizes) - 1))
    return np.minimum(1, np.partition(sizes, rank)[rank] / sizes)
