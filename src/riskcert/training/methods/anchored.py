"""The default learner under Pick-to-Learn: a refit that is held near the pretrained model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from riskcert.training.protocols import Classifier, Forwarding

_TINY = 1e-300


@dataclass
class Anchored(Forwarding):
    """A weighted mean of the log probabilities of the refitted ``model`` and the pretrained one.

    Picks are all errors, so a refit sees too many rows that go against the trend. Where labels
    are noisy it would swing from round to round, and each swing makes errors that the bound must
    count. The pretrained model saw a fair sample, and ``weight`` is its say.
    """

    model: Classifier
    pretrained: Classifier
    weight: float

    @property
    def base(self) -> Classifier:
        return self.pretrained

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: pd.DataFrame) -> NDArray[np.float64]:
        return self.probabilities(X, self.pretrained.predict_proba(X))

    def probabilities(
        self, X: pd.DataFrame, pretrained: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Like ``predict_proba``, given the pretrained model's probabilities for these rows."""
        chances = self.model.predict_proba(X)
        # The pretrained model has a view only on how the classes that it has met compare.
        met = np.isin(self.classes_, self.pretrained.classes_)
        anchor = chances.copy()
        anchor[:, met] = pretrained * chances[:, met].sum(axis=1, keepdims=True)
        logs = (1 - self.weight) * np.log(chances + _TINY) + self.weight * np.log(anchor + _TINY)
        return softmax(logs, axis=1)
