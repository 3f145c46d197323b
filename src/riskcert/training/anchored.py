"""The default learner under Pick-to-Learn: a refit that is held near the pretrained model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from riskcert.tabular.columns import ColumnTypes

if TYPE_CHECKING:
    from riskcert.training.learner import FrozenLearner

_TINY = 1e-300


@dataclass
class Anchored:
    """A weighted mean of the log probabilities of ``refit`` and of its pretrained template.

    Picks are all errors, so a refit sees too many rows that go against the trend. Where labels
    are noisy it would swing from round to round, and each swing makes errors that the bound must
    count. The pretrained model saw a fair sample, and ``weight`` is its say.
    """

    refit: "FrozenLearner"
    weight: float

    @property
    def classes_(self) -> NDArray[Any]:
        return self.refit.classes_

    @property
    def columns_(self) -> ColumnTypes:
        return self.refit.columns_

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: pd.DataFrame) -> NDArray[np.float64]:
        return self.probabilities(X, self.refit.template.predict_proba(X))

    def probabilities(
        self, X: pd.DataFrame, pretrained: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Like ``predict_proba``, given the template's probabilities for these rows."""
        chances = self.refit.predict_proba(X)
        # The template has a view only on how the classes that it has met compare.
        met = np.isin(self.classes_, self.refit.template.classes_)
        anchor = chances.copy()
        anchor[:, met] = pretrained * chances[:, met].sum(axis=1, keepdims=True)
        logs = (1 - self.weight) * np.log(chances + _TINY) + self.weight * np.log(anchor + _TINY)
        return softmax(logs, axis=1)

    def describe(self) -> str:
        return self.refit.describe()
