"""A user's estimator, made to take any table from the training rows' evidence alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if

from riskcert._util.seeding import seeded
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.frames import listing
from riskcert.training.views import NumericView, Shape, TypedView

# Under these sizes an estimator's refusal is put down to too little data.
_FEW_ROWS = 30
_FEW_OF_A_CLASS = 5

# An encoder that refused unseen levels would fail on some of the certifying rows.
_ONE_HOT_UNSEEN: dict[str, Any] = {"handle_unknown": "ignore"}
_ORDINAL_UNSEEN: dict[str, Any] = {"handle_unknown": "use_encoded_value", "unknown_value": -1}


def check_estimator(estimator: Any) -> None:
    """Refuse an estimator that cannot be fitted afresh on chosen rows."""
    if not (isinstance(estimator, BaseEstimator) and is_classifier(estimator)):
        raise ValueError(
            f"estimator must be a scikit-learn classifier or Pipeline, got {estimator!r}."
        )
    if _parts(estimator, FrozenEstimator):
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

    Seeds left at None become ``random_state``. Unless ``framed``, the estimator gets arrays.
    """

    # Models stored before this parameter existed have no such attribute.
    accept: Sequence[str] = ()

    def __init__(
        self, estimator: Any, random_state: int = 0, framed: bool = True, accept: Sequence[str] = ()
    ) -> None:
        self.accept = accept
        self.estimator = estimator
        self.random_state = random_state
        self.framed = framed

    def fit(self, X: pd.DataFrame, y: NDArray[Any], groups: Any = None) -> Self:
        self.columns_ = ColumnTypes.infer(X, groups, self.accept)
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        self.failure_: str | None = None
        if len(counts) < 2:
            return self._fit_constant(X, y)
        try:
            return self._fit_either_view(X, y, groups)
        except ValueError as error:
            common = counts[codes] >= _FEW_OF_A_CLASS
            # scikit-learn's error for a bad parameter is a TypeError too.
            if isinstance(error, TypeError) or (len(y) >= _FEW_ROWS and common.all()):
                raise
            failure = type(error).__name__
        if len(y) >= _FEW_ROWS and np.count_nonzero(counts >= _FEW_OF_A_CLASS) > 1:
            return self.fit(X[common], y[common], None if groups is None else groups[common])
        self.failure_ = failure
        return self._fit_constant(X, y)

    def _fit_either_view(self, X: pd.DataFrame, y: NDArray[Any], groups: Any) -> Self:
        takes_texts = X.shape[1] == 1 and _starts_with_vectoriser(self.estimator)
        picks_columns = takes_texts or bool(_parts(self.estimator, ColumnTransformer))
        shape: Shape = "column" if takes_texts else "frame" if self.framed else "array"
        view = TypedView.infer(X, self.columns_, shape, keep_ids=picks_columns)
        if picks_columns:
            _check_selectors(self.estimator, X, view)
            self.columns_ = replace(self.columns_, ids=[])
            return self._fit_on(view, X, y, groups)
        try:
            return self._fit_on(view, X, y, groups)
        except (ValueError, TypeError):
            return self._fit_on(NumericView.infer(X, self.columns_), X, y, groups)

    def _fit_on(
        self, view: TypedView | NumericView, X: pd.DataFrame, y: NDArray[Any], groups: Any
    ) -> Self:
        estimator = seeded(self.estimator, self.random_state)
        for encoder in _parts(estimator, (OneHotEncoder, OrdinalEncoder)):
            if encoder.handle_unknown == "error":
                is_one_hot = isinstance(encoder, OneHotEncoder)
                encoder.set_params(**(_ONE_HOT_UNSEEN if is_one_hot else _ORDINAL_UNSEEN))
        splits_by_group = "Group" in type(getattr(estimator, "cv", None)).__name__
        extras = {"groups": groups} if splits_by_group and groups is not None else {}
        self.view_, self.estimator_ = view, estimator.fit(view(X), y, **extras)
        # Some estimators, such as nearest neighbours, find too few rows only when they predict.
        self.predict(X.iloc[:1])
        return self

    def _fit_constant(self, X: pd.DataFrame, y: NDArray[Any]) -> Self:
        self.view_ = NumericView.infer(X, ColumnTypes())
        self.estimator_ = DummyClassifier().fit(self.view_(X), y)
        return self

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


def _parts(estimator: Any, kind: type | tuple[type, ...]) -> list[Any]:
    everything = [estimator, *estimator.get_params(deep=True).values()]
    return [part for part in everything if isinstance(part, kind)]


def _starts_with_vectoriser(estimator: Any) -> bool:
    is_pipeline = isinstance(estimator, Pipeline)
    return is_pipeline and isinstance(estimator[0], CountVectorizer | HashingVectorizer)


def _check_selectors(estimator: Any, X: pd.DataFrame, view: TypedView) -> None:
    """Refuse to hide a column from a selector by reading it as numbers."""
    selectors = [
        columns
        for transformer in _parts(estimator, ColumnTransformer)
        for _, _, columns in transformer.transformers
        if isinstance(columns, make_column_selector)
    ]
    if view.shape != "frame" or not selectors:
        return
    as_given, as_shown = (
        {name for select in selectors for name in select(frame)} for frame in (X, view(X))
    )
    if hidden := sorted(as_given - as_shown):
        raise ValueError(
            f"The cells of {listing(hidden)} are numbers, so they reach the estimator as floats, "
            'which no make_column_selector takes. Select with dtype_include="number" or by name; '
            'or give codes the dtype "category" and select that.'
        )
