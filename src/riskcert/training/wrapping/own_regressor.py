"""A user's regressor, made to take any table as a user's classifier is."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.dummy import DummyRegressor

from riskcert.training.wrapping.own_estimator import Wrapping


class OwnRegressor(RegressorMixin, Wrapping):
    def fit(self, X: pd.DataFrame, y: NDArray[Any], groups: Any = None) -> Self:
        view = self._view(X, groups)
        self.failure_ = self._failure_of_fit(view, X, y, groups, has_excuse=False)
        return self._fit_constant(X, y) if self.failure_ else self

    def predict(self, X: pd.DataFrame) -> NDArray[np.float64]:
        return super().predict(X).astype(np.float64)

    def _constant(self) -> Any:
        return DummyRegressor(strategy="median")
