"""Predictors that say how sure they are: by leaving rows unanswered, or by a set of labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.training.methods.thresholded import rounded_scores, scores_by_class
from riskcert.training.protocols import Classifier, Forwarding


@dataclass
class Abstaining(Forwarding):
    """Answers the rows on which the model's confidence is at least ``threshold``."""

    model: Classifier
    threshold: float = 0.0

    @property
    def cut_offs(self) -> dict[str, float]:
        return {"confidence": self.threshold}

    def confidence(self, X: pd.DataFrame) -> NDArray[np.float64]:
        """The score of the likeliest class."""
        return rounded_scores(scores_by_class(self.model, X).max(axis=1)) if len(X) else np.zeros(0)

    def answers(self, X: pd.DataFrame) -> NDArray[np.bool_]:
        return self.confidence(X) >= self.threshold


@dataclass
class LabelSets(Forwarding):
    """A row's set holds each of ``labels`` whose misfit is at most its entry in ``cuts``."""

    model: Classifier
    labels: NDArray[Any]
    cuts: NDArray[np.float64]

    @property
    def cut_offs(self) -> dict[str, NDArray[np.float64]]:
        return {"misfit": self.cuts}

    def misfits(self, X: pd.DataFrame) -> NDArray[np.float64]:
        """Minus each label's score, and infinity for a label that the model does not know."""
        misfits = np.full((len(X), len(self.labels)), np.inf)
        if len(X):
            known = np.searchsorted(self.labels, self.model.classes_)
            misfits[:, known] = -rounded_scores(scores_by_class(self.model, X))
        return misfits

    def predict_set(self, X: pd.DataFrame) -> NDArray[np.bool_]:
        return self.misfits(X) <= self.cuts
