"""A certified model once it is fitted: all that predicting needs, without scikit-learn."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.certificate import Certificate
from riskcert.tabular.columns.vectors import SPARSE, as_sparse_rows, width_of
from riskcert.tabular.frames import as_frame, select_columns
from riskcert.training.encoder.frozen import Encoder
from riskcert.training.protocols import Classifier, Predictor

if TYPE_CHECKING:
    from riskcert.training.regression.intervals import Intervals, Tolerant


def has_names(X: Any) -> bool:
    return hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns)


class FittedModel:
    """Lines new rows up with the training columns, and hands them to the certified predictor."""

    certificate_: Certificate
    predictor_: Predictor
    n_features_in_: int
    _encoder: Encoder | None = None
    # The columns' names, whether the user gave those names, and whether X was a frame.
    _names: list[str]
    _named: bool
    _framed: bool

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        if not self._named:
            raise AttributeError("The model was fitted on columns without names.")
        return np.array(self._names, dtype=object)

    def _new_rows(self, X: Any) -> pd.DataFrame:
        frame = self._as_trained(X)
        self.predictor_.columns_.check_same_meaning(frame)
        return frame

    def _as_trained(self, X: Any) -> pd.DataFrame:
        was_sparse = self._names == [SPARSE] and not self._named
        frame = as_sparse_rows(X) if was_sparse else as_frame(X)
        if has_names(X) and self._named:
            return select_columns(frame, self._names)
        # A sparse matrix without rows shows no width.
        if width_of(frame) != self.n_features_in_ and (len(frame) or not was_sparse):
            raise ValueError(
                f"X has {width_of(frame)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return frame.set_axis(self._names, axis="columns")


class FittedClassifier(FittedModel):
    predictor_: Classifier
    classes_: NDArray[Any]

    def predict(self, X: Any) -> NDArray[Any]:
        """The certified predictions. Named columns are matched by name."""
        frame = self._new_rows(X)
        predicted = self.predictor_.predict(frame) if len(frame) else ()
        return np.asarray(predicted, dtype=self.classes_.dtype)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Estimated probabilities, a column for each of ``classes_``. They are not certified."""
        frame = self._new_rows(X)
        probabilities = np.zeros((len(frame), len(self.classes_)))
        if len(frame):
            known = np.searchsorted(self.classes_, self.predictor_.classes_)
            probabilities[:, known] = self.predictor_.predict_proba(frame)
        return probabilities

    def answers(self, X: Any) -> NDArray[np.bool_]:
        """With ``max_error``: which rows the guarantee covers. ``predict`` labels them all."""
        frame = self._new_rows(X)
        if not hasattr(self.predictor_, "answers"):
            raise ValueError("This model answers every row. Fit it with max_error= to abstain.")
        return self.predictor_.answers(frame)

    def predict_set(self, X: Any) -> NDArray[np.bool_]:
        """With ``coverage``: which labels each row's set holds, a column for each of classes_."""
        frame = self._new_rows(X)
        if not hasattr(self.predictor_, "predict_set"):
            raise ValueError("This model gives single labels. Fit it with coverage= for sets.")
        return self.predictor_.predict_set(frame)

    @property
    def threshold_(self) -> float:
        if not hasattr(self.predictor_, "threshold"):
            raise AttributeError("The model was fitted without a threshold.")
        return self.predictor_.threshold


class FittedRegressor(FittedModel):
    predictor_: "Intervals | Tolerant"

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The certified predictions. Named columns are matched by name."""
        frame = self._new_rows(X)
        return self.predictor_.predict(frame)

    def predict_interval(self, X: Any) -> NDArray[np.float64]:
        """The certified intervals: a row for each row of X, with its lower and its upper end."""
        return self.predict_with_interval(X)[:, 1:]

    def predict_with_interval(self, X: Any) -> NDArray[np.float64]:
        """Each row's prediction, lower end and upper end, in one pass."""
        frame = self._new_rows(X)
        return self.predictor_.predict_with_interval(frame)
