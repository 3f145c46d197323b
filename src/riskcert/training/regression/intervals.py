"""The certified predictors of a number: a frozen model, and the intervals around it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from riskcert.training.protocols import Forwarding
from riskcert.training.regression.learner.model import NumberModel

# Ends move outward by these shares of their reach and of their size: more than any rounding.
_OF_REACH, _OF_SIZE = 1e-9, 1e-15
# A pattern among the training values is relied on if it would break for this few of the misses.
_RARE = 0.1


@dataclass(eq=False, repr=False)
class Intervals(Forwarding):
    """Intervals that reach ``cut`` times as far as the model's spread. They grow with the cut.

    If the training values were all ``whole``, an interval is made of the whole numbers that it
    reaches, and the prediction. If none was negative, it stops at ``floor``. Both are part of the
    score, so a value that breaks the pattern is paid for.
    """

    model: NumberModel
    whole: bool = False
    floor: float = -np.inf
    cut: float = np.inf

    has_intervals = True

    @classmethod
    def around(cls, model: NumberModel, y: np.ndarray, units: int, level: float) -> Self:
        """Given the training values, and the number of independent units among them."""
        if units * (1 - level) * _RARE < 1:
            return cls(model)
        return cls(model, not (y % 1).any(), 0.0 if y.min() >= 0 else -np.inf)

    def scores(self, y: np.ndarray, predicted: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """For each row, a cut from which its interval holds the value."""
        least, most = (np.floor(y), np.ceil(y)) if self.whole else (y, y)
        with np.errstate(all="ignore"):
            scores = np.maximum((predicted - least) / reach[:, 0], (most - predicted) / reach[:, 1])
        return np.where(np.isnan(scores) | (y < self.floor), np.inf, scores)

    @property
    def cut_offs(self) -> dict[str, float]:
        return {"reach": self.cut}

    def at(self, cut: float) -> Self:
        return replace(self, cut=cut)

    def ends(self, predicted: np.ndarray, reach: np.ndarray) -> np.ndarray:
        if self.cut == np.inf:
            return np.tile([-np.inf, np.inf], (len(predicted), 1))
        ends = _around(predicted, self.cut * reach)
        if self.whole:
            ends = np.column_stack([np.ceil(ends[:, 0]), np.floor(ends[:, 1])])
        lower = np.minimum(ends[:, 0].clip(self.floor), predicted)
        return np.column_stack([lower, np.maximum(ends[:, 1], predicted)]) + 0.0

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.model.predict(X).clip(self.floor)

    def predict_with_reach(self, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        predicted, reach = self.model.predict_with_reach(X)
        return predicted.clip(self.floor), reach

    def predict_with_interval(self, X: pd.DataFrame) -> np.ndarray:
        predicted, reach = self.predict_with_reach(X)
        return np.column_stack([predicted, self.ends(predicted, reach)])


@dataclass(eq=False, repr=False)
class Tolerant(Forwarding):
    """A model without a level of coverage. Its interval is the prediction and the tolerance.

    After Pick-to-Learn, ``first`` is the model that it began with, and ``picks`` its planned count.
    """

    model: NumberModel
    tolerance: float | None
    first: NumberModel | None = None
    picks: float = 0.0

    @property
    def has_intervals(self) -> bool:
        return self.tolerance is not None

    def predict_with_interval(self, X: pd.DataFrame) -> np.ndarray:
        if self.tolerance is None:
            raise ValueError("This model has no intervals. Fit it with a coverage or a tolerance.")
        predicted = self.model.predict(X)
        ends = _around(predicted, np.full((len(X), 2), self.tolerance))
        return np.column_stack([predicted, ends])


def _around(predicted: np.ndarray, reach: np.ndarray) -> np.ndarray:
    slack = _OF_REACH * reach + _OF_SIZE * np.abs(predicted)[:, None] * (reach > 0)
    return predicted[:, None] + (reach + slack) * [-1, 1]
