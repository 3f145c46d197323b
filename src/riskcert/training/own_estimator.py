"""A user's estimator, made to take any table from the training rows' evidence alone."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from riskcert.compression.estimators import seeded
from riskcert.tabular.columns import ColumnTypes
from riskcert.training.views import NumericView, TypedView

# Under these sizes an estimator's refusal is put down to too little data.
_FEW_ROWS = 30
_FEW_OF_A_CLASS = 5


def check_estimator(estimator: Any) -> None:
    """Refuse an estimator that cannot be fitted afresh on chosen rows."""
    if not (isinstance(estimator, BaseEstimator) and is_classifier(estimator)):
        raise ValueError(
            f"estimator must be a scikit-learn classifier or Pipeline, got {estimator!r}."
        )
    if any(isinstance(part, FrozenEstimator) for part in _parts(estimator)):
        raise ValueError(
            "A frozen estimator may already have seen the certifying rows. Pass it unfitted, or "
            "certify its predictions on new rows with riskcert.audit."
        )
    if get_tags(estimator).input_tags.pairwise:
        raise ValueError(
            "A precomputed kernel has a column for each certifying row. Pass the features, and "
            "let the estimator compute its kernel."
        )


def _inner_has(method: str) -> Any:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class OwnEstimator(ClassifierMixin, BaseEstimator):
    """Fit a clone of ``estimator`` on the typed table or, if it cannot take that, on numbers.

    Seeds left at None become ``random_state``. With ``named`` false the estimator gets arrays.
    """

    def __init__(self, estimator: Any, random_state: int = 0, named: bool = True) -> None:
        self.estimator = estimator
        self.random_state = random_state
        self.named = named

    def fit(self, X: pd.DataFrame, y: NDArray[Any], groups: Any = None) -> Self:
        self.columns_ = ColumnTypes.infer(X)
        self.classes_, counts = np.unique(y, return_counts=True)
        self.failure_: str | None = None
        if len(counts) < 2:
            return self._fit_constant(X, y)
        try:
            return self._fit_either_view(X, y)
        except ValueError as error:
            scarce = len(y) < _FEW_ROWS or counts.min() < _FEW_OF_A_CLASS
            # scikit-learn's error for a bad parameter is a TypeError too.
            if isinstance(error, TypeError) or not scarce:
                raise
            self.failure_ = type(error).__name__
            return self._fit_constant(X, y)

    def _fit_either_view(self, X: pd.DataFrame, y: NDArray[Any]) -> Self:
        picks_columns = any(isinstance(part, ColumnTransformer) for part in _parts(self.estimator))
        try:
            view = TypedView.infer(X, self.columns_, keep_ids=picks_columns, named=self.named)
            self._fit_on(view, X, y)
        except (ValueError, TypeError):
            if picks_columns:
                raise
            return self._fit_on(NumericView.infer(X, self.columns_), X, y)
        view.closed = bool(view.levels) and not self._takes_new_levels(view, X)
        return self

    def _fit_on(self, view: TypedView | NumericView, X: pd.DataFrame, y: NDArray[Any]) -> Self:
        self.view_ = view
        self.estimator_ = seeded(self.estimator, self.random_state).fit(view(X), y)
        # Some estimators, such as nearest neighbours, find too few rows only when they predict.
        self.predict(X.iloc[:1])
        return self

    def _fit_constant(self, X: pd.DataFrame, y: NDArray[Any]) -> Self:
        self.view_ = NumericView.infer(X, ColumnTypes())
        self.estimator_ = DummyClassifier().fit(self.view_(X), y)
        return self

    def _takes_new_levels(self, view: TypedView, X: pd.DataFrame) -> bool:
        probe = X.iloc[:1].assign(**dict.fromkeys(view.levels, "\0a level never seen"))
        try:
            with warnings.catch_warnings(action="ignore"):
                self.predict(probe)
        except ValueError:
            return False
        return True

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        return np.asarray(self.estimator_.predict(self.view_(X))).reshape(len(X))

    @available_if(_inner_has("predict_proba"))
    def predict_proba(self, X: pd.DataFrame) -> NDArray[np.float64]:
        return self.estimator_.predict_proba(self.view_(X))

    @available_if(_inner_has("decision_function"))
    def decision_function(self, X: pd.DataFrame) -> NDArray[np.float64]:
        return self.estimator_.decision_function(self.view_(X))

    def describe(self) -> str:
        if isinstance(self.estimator_, DummyClassifier):
            return "a constant guess" + (
                f", as the estimator raised {self.failure_} on so few rows" if self.failure_ else ""
            )
        if isinstance(self.estimator_, Pipeline):
            return f"a Pipeline that ends in {type(self.estimator_[-1]).__name__}"
        return f"the estimator {type(self.estimator_).__name__}"


def _parts(estimator: Any) -> list[Any]:
    return [estimator, *estimator.get_params(deep=True).values()]
