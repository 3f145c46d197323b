"""A scoring model with a cut-off: the predictor behind a guaranteed sensitivity or specificity."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert._util.row_by_row import check_row_by_row
from riskcert.training.protocols import Classifier, Forwarding
from riskcert.training.scoring import differ

# Matrix products can differ in their last bits from one batch to the next. Unrounded, that could
# move a whole block of tied rows across the cut-off.
_SCORE_BITS = 32
_LARGEST_SCORE = 1e200


@dataclass
class Thresholded(Forwarding):
    """Says ``positive`` from ``threshold`` up, and otherwise the model's best other class.

    ``spare`` is the other answer of a model that has met no other class.
    """

    model: Classifier
    positive: Any
    spare: Any
    threshold: float = 0.0

    @classmethod
    def around(cls, model: Classifier, positive: Any, y: NDArray[Any]) -> Self:
        """Given the labels of all rows."""
        spare = next((label for label in np.unique(y).tolist() if label != positive), None)
        if spare is None:
            raise ValueError("A threshold needs rows of a second class; every row is positive.")
        return cls(model, positive, spare)

    @property
    def cut_offs(self) -> dict[str, float]:
        return {"score": self.threshold}

    @property
    def known(self) -> set[Any]:
        """The labels that were fixed before the certifying rows were seen."""
        return {*self.classes_.tolist(), self.positive}

    def predict_known(self, X: pd.DataFrame) -> NDArray[Any]:
        """The spare label was taken from all rows, so predicting it never counts as right."""
        known = self.known
        return np.array([label if label in known else None for label in self.predict(X)], object)

    def scores(self, X: pd.DataFrame) -> NDArray[np.float64]:
        return self._scores_and_others(X)[0]

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        scores, others = self._scores_and_others(X)
        return np.where(scores >= self.threshold, np.array(self.positive, dtype=object), others)

    def _scores_and_others(self, X: pd.DataFrame) -> tuple[NDArray[np.float64], NDArray[Any]]:
        is_other = differ(self.classes_, self.positive)
        if not len(X) or not is_other.any():
            return np.zeros(len(X)), np.full(len(X), self.spare, dtype=object)
        by_class = scores_by_class(self.model, X)
        others = self.classes_[is_other][by_class[:, is_other].argmax(axis=1)]
        return rounded_scores(by_class[:, ~is_other].sum(axis=1)), others.astype(object)


def rounded_scores(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    mantissa, exponent = np.frexp(scores)
    return np.ldexp(np.round(np.ldexp(mantissa, _SCORE_BITS)), exponent - _SCORE_BITS)


def check_scores(model: Classifier, X: pd.DataFrame) -> None:
    """Refuse scores that depend on the other rows. They can, even where the labels do not."""
    if (classes := len(model.classes_)) > 1:
        # Unequal weights, so that a shift from one class to another shows.
        check_row_by_row(lambda rows: scores_by_class(model, rows) @ np.arange(1, classes + 1), X)


def scores_by_class(model: Classifier, X: pd.DataFrame) -> NDArray[np.float64]:
    """Finite scores, a column for each of the model's classes: probabilities, if it has them."""
    if hasattr(model, "predict_proba"):
        values = model.predict_proba(X)
    elif hasattr(model, "decision_function"):
        values = model.decision_function(X)
        values = np.column_stack([-values, values]) if values.ndim == 1 else values
    else:
        values = model.predict(X)[:, None] == model.classes_
    if values.shape[1] != len(model.classes_):
        raise ValueError("A threshold needs an estimator that gives one score for each class.")
    finite = np.nan_to_num(values.astype(np.float64), nan=-_LARGEST_SCORE)
    return np.clip(finite, -_LARGEST_SCORE, _LARGEST_SCORE)
