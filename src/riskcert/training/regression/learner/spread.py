"""How far below and above its prediction a row's value tends to lie."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from riskcert.training.learner.task import Task
from riskcert.training.learner.trees import Grove
from riskcert.training.regression.learner.trees import fit_forest

_FEWEST_ROWS = 40
_JUDGED_ROWS = 5000
_POWERS = (0.0, 0.25, 0.5, 0.75, 1.0)
_SIDEDNESS = (0.0, 0.4, 0.8)
_TILTS = (1.0, 0.8, 1.25, 0.6, 1.7, 0.35, 3.0, 0.15, 7.0)
# No row is trusted to be much easier than this, so a surprise cannot blow up every interval.
_LEAST = 0.06
# The share of the misses that the level allows, at which a shape is judged.
_MISSES = np.linspace(0.4, 1.1, 15)


@dataclass
class Spread:
    """The shape of the intervals, in multiples of ``unit``. The certifying rows set their size.

    The ``grove`` predicts the errors on each side. Each side takes ``sidedness`` of its own and
    the rest from both, to a ``power``; ``tilt`` is how much further the upper side reaches.
    """

    grove: Grove | None = None
    unit: float = 1.0
    power: float = 0.0
    sidedness: float = 0.0
    tilt: float = 1.0

    @classmethod
    def learn(cls, task: Task, predicted: np.ndarray, level: float) -> Self:
        """Find the shape that is narrowest on average, from predictions made without each row."""
        residuals = task.labels - predicted
        unit = float(np.quantile(np.abs(residuals), level))
        if task.rows < _FEWEST_ROWS or not unit:
            return cls()
        residuals = residuals / unit
        # Beyond the interval, one miss is like another.
        sides = np.column_stack([-residuals, residuals]).clip(0, 2)
        task = replace(task, features=_with(task.features, predicted / unit))
        smallest, tries = int(1.2 * task.rows**0.5), int(np.clip(task.width // 2, 3, 32))
        grove, expected = fit_forest(task, _outputs(sides), 100, smallest, tries)
        residuals, expected = residuals[task.scored][:_JUDGED_ROWS], expected[:_JUDGED_ROWS]
        ranks = ((1 - (1 - level) * _MISSES).clip(0, 1) * (len(residuals) - 1)).astype(int)

        def width(shape: Self) -> float:
            below, above = shape._reach(expected).T
            scores = np.sort(np.maximum(-residuals / below, residuals / above))
            # Of many shapes one wins by luck, so the unusual ones must win by a margin.
            doubt = abs(np.log(shape.tilt)) + shape.sidedness + 2 * abs(shape.power - 0.75)
            return (
                scores[ranks].mean() * (below + above).mean() * (1 + 0.4 * doubt / task.rows**0.5)
            )

        choices = product(_POWERS, _SIDEDNESS, _TILTS)
        best = min((cls(grove, unit, *choice) for choice in choices), key=width)
        return best if best.power else replace(best, grove=None)

    def __call__(self, features: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Each row's reach below and above, both positive."""
        if self.grove is None:
            return self.unit * self._reach(np.ones((len(predicted), 3)))
        return self.unit * self._reach(self.grove.mean(_with(features, predicted / self.unit)))

    def _reach(self, expected: np.ndarray) -> np.ndarray:
        mixed = 2 * self.sidedness * expected[:, :2] + (1 - self.sidedness) * expected[:, 2:]
        return (mixed + _LEAST) ** self.power * [1, self.tilt]


def _outputs(sides: np.ndarray) -> np.ndarray:
    return np.column_stack([sides, sides.sum(axis=1)])


def _with(features: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Errors often grow with the prediction, so it stands beside the features a few times."""
    return np.column_stack([features, *[predicted] * min(1 + features.shape[1] // 5, 8)])
