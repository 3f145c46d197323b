"""A user's estimator, made to take any table from the training rows' evidence alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.utils.metaestimators import available_if

from riskcert._util.estimator_parts import parts
from riskcert._util.seeding import seeded
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.columns.vectors import shapes_in
from riskcert.training.protocols import LearnerOf, Predictor
from riskcert.training.wrapping import selections
from riskcert.training.wrapping.views import NumericView, Shape, SparseView, TypedView, View

# Under these sizes an estimator's refusal is put down to too little data.
_FEW_ROWS = 30
_FEW_OF_A_CLASS = 5

# An encoder that refused unseen levels would fail on some of the certifying rows.
_ONE_HOT_UNSEEN: dict[str, Any] = {"handle_unknown": "ignore"}
_ORDINAL_UNSEEN: dict[str, Any] = {"handle_unknown": "use_encoded_value", "unknown_value": -1}


def _inner_has(method: str) -> Any:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


@dataclass(eq=False, repr=False)
class Wrapping(BaseEstimator, Predictor):
    """Fit a clone of ``estimator`` on the typed table or, if it cannot take that, on numbers.

    Seeds left at None become ``random_state``. Unless ``framed``, the estimator gets arrays.
    """

    estimator: Any
    random_state: int = 0
    framed: bool = True
    accept: Sequence[str] = ()

    @property
    def wrapping(self) -> Self:
        return self

    def train(self, X: pd.DataFrame, y: NDArray[Any], groups: Any = None) -> Self:
        return clone(self).fit(X, y, groups)

    def _failure_of_fit(
        self, view: View, X: pd.DataFrame, y: NDArray[Any], groups: Any, has_excuse: bool
    ) -> str | None:
        """Fit, and name a refusal that is put down to too few rows. Any other is raised."""
        try:
            self._fit_either_view(view, X, y, groups)
        except (KeyError, AttributeError) as error:
            if asked := [name for name in self.columns_.hidden_dates if repr(name) in str(error)]:
                selections.refuse_dates(asked)
            raise
        except ValueError as error:
            # scikit-learn's error for a bad parameter is a TypeError too.
            if isinstance(error, TypeError) or not (has_excuse or self._are_few(y, groups)):
                raise
            return type(error).__name__
        return None

    def _are_few(self, y: NDArray[Any], groups: Any) -> bool:
        # An inner search has only some of the groups to split.
        folds = sum(getattr(one, "n_splits", 2) for one in _group_splitters(self.estimator))
        return len(y) < _FEW_ROWS or (groups is not None and len(np.unique(groups)) < folds)

    def _view(self, X: pd.DataFrame, groups: Any) -> View:
        """Show a sparse matrix as it is, and a vector as a number for each of its entries."""
        shapes = list(shapes_in(X).values())
        if shapes and shapes[0].is_sparse:
            self.columns_ = ColumnTypes()
            return SparseView(shapes[0].width)
        if shapes and not self._picks_columns:
            self.columns_ = ColumnTypes.infer(X, groups, self.accept, vectors=True)
            return NumericView.infer(X, self.columns_)
        return self._typed_view(X, groups)

    def _typed_view(self, X: pd.DataFrame, groups: Any) -> TypedView:
        """Judge the columns, and settle what the estimator sees of ids, dates and text."""
        chosen = selections.selections(self.estimator, X)
        is_one_text = X.shape[1] == 1 and selections.reads_text(self.estimator) and not chosen
        # A selector by dtype settles nothing here, since a certifying row may decide a dtype.
        fixed = [one for one in chosen if not callable(one.selector)]
        texts = {n for one in fixed if selections.reads_text(one.transformer) for n in one.names}
        texts = set(X.columns) if is_one_text else texts
        types = ColumnTypes.infer(X.drop(columns=list(texts)), groups, self.accept)
        if self._picks_columns:
            # Text that is nearly all different may be free text, and names no subject twice.
            shown = types.ids if types.by_first_rules else types.distinct_texts
            types.ids = [name for name in types.ids if name not in shown]
            texts |= set(types.distinct_texts) - set(X.select_dtypes("category"))
        self.columns_ = types

        dates = set(types.hidden_dates)
        selections.check_dates_not_asked_for(chosen, dates)
        dropped = {name for one in fixed if one.is_dropped for name in one.names}
        by_position = any(one.is_positional for one in chosen)
        # Code that reads a date then fails, where it would take a constant for the year 1970.
        absent = set() if by_position else dates - dropped
        hidden = {*types.ids, *dates}
        shape: Shape = "column" if is_one_text else "frame" if self.framed else "array"
        view = TypedView.infer(
            X.drop(columns=list(absent)), types, shape, hidden=hidden, texts=texts
        )
        if not by_position:
            offered = types.derived.items()
            view.add_derived(X, [name for name, (_, *read) in offered if dropped.isdisjoint(read)])
        if shape == "frame" and chosen:
            selections.check_selectors(chosen, view(X.iloc[:1]), hidden)
        return view

    @property
    def _picks_columns(self) -> bool:
        estimator = self.estimator
        return selections.reads_text(estimator) or bool(parts(estimator, ColumnTransformer))

    def _fit_either_view(self, view: View, X: pd.DataFrame, y: NDArray[Any], groups: Any) -> Self:
        try:
            return self._fit_on(view, X, y, groups)
        except (KeyError, AttributeError, IndexError):
            if view.shape != "column":
                raise
            # A step before the vectoriser takes the text out of a table.
            view.shape = "frame"
        except (ValueError, TypeError):
            if view.shape == "numbers" or self._picks_columns:
                raise
            view = NumericView.infer(X, self.columns_)
        return self._fit_on(view, X, y, groups)

    def _fit_on(self, view: View, X: pd.DataFrame, y: NDArray[Any], groups: Any) -> Self:
        estimator = seeded(self.estimator, self.random_state)
        for encoder in parts(estimator, (OneHotEncoder, OrdinalEncoder)):
            if encoder.handle_unknown == "error":
                is_one_hot = isinstance(encoder, OneHotEncoder)
                encoder.set_params(**(_ONE_HOT_UNSEEN if is_one_hot else _ORDINAL_UNSEEN))
        self.view_, self.estimator_ = view, _fit_with_groups(estimator, view(X), y, groups)
        # Some estimators, such as nearest neighbours, find too few rows only when they predict.
        self.predict(X.iloc[:1])
        return self

    def _fit_constant(self, X: pd.DataFrame, y: NDArray[Any]) -> Self:
        self.view_ = NumericView.infer(X, ColumnTypes())
        self.estimator_ = self._constant().fit(self.view_(X), y)
        return self

    def _constant(self) -> Any:
        raise NotImplementedError

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        return np.asarray(self.estimator_.predict(self.view_(X))).reshape(len(X))

    def describe(self) -> str:
        if isinstance(self.estimator_, type(self._constant())):
            return "a constant guess" + (
                f", as the estimator raised {self.failure_} on so few rows" if self.failure_ else ""
            )
        if isinstance(self.estimator_, Pipeline):
            return f"a Pipeline that ends in {type(self.estimator_[-1]).__name__}"
        return f"the estimator {type(self.estimator_).__name__}"


class OwnEstimator(ClassifierMixin, Wrapping, LearnerOf["OwnEstimator"]):
    def fit(self, X: pd.DataFrame, y: NDArray[Any], groups: Any = None) -> Self:
        view = self._view(X, groups)
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        self.failure_: str | None = None
        if len(counts) < 2:
            return self._fit_constant(X, y)
        common = counts[codes] >= _FEW_OF_A_CLASS
        self.failure_ = self._failure_of_fit(view, X, y, groups, has_excuse=not common.all())
        if not self.failure_:
            return self
        if not self._are_few(y, groups) and np.count_nonzero(counts >= _FEW_OF_A_CLASS) > 1:
            return self.fit(X[common], y[common], None if groups is None else groups[common])
        return self._fit_constant(X, y)

    @available_if(_inner_has("predict_proba"))
    def predict_proba(self, X: pd.DataFrame) -> NDArray[np.float64]:
        return self.estimator_.predict_proba(self.view_(X))

    @available_if(_inner_has("decision_function"))
    def decision_function(self, X: pd.DataFrame) -> NDArray[np.float64]:
        return self.estimator_.decision_function(self.view_(X))

    def _constant(self) -> Any:
        return DummyClassifier()


def _group_splitters(estimator: Any) -> list[Any]:
    named = (part for part in parts(estimator) if "Group" in type(part).__name__)
    return [part for part in named if hasattr(part, "split")]


def _fit_with_groups(estimator: Any, X: Any, y: NDArray[Any], groups: Any) -> Any:
    if groups is None or not _group_splitters(estimator):
        return estimator.fit(X, y)
    # Only a search hands groups to its own splitter without scikit-learn's routing.
    is_search = "Search" in type(estimator).__name__
    is_direct = is_search and not _group_splitters(estimator.estimator)
    with config_context(enable_metadata_routing=not is_direct):
        return estimator.fit(X, y, groups=groups)
