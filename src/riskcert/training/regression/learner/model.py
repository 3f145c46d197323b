"""A fitted model of a number: from a table to a prediction, and the reach of its errors."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from riskcert.tabular.columns import ColumnTypes
from riskcert.training.learner._numeric import batches, one_thread
from riskcert.training.learner.blocks.scores import BlockScores
from riskcert.training.learner.features import Features
from riskcert.training.protocols import Predictor
from riskcert.training.regression.learner.blend import NumberBlend
from riskcert.training.regression.learner.spread import Spread

if TYPE_CHECKING:
    from riskcert.training.wrapping.own_estimator import Wrapping


@dataclass(eq=False, repr=False)
class NumberModel(Predictor):
    """``model`` is the default blend, or a user's estimator in its wrapping."""

    columns_: ColumnTypes
    features_: Features | None
    model: "NumberBlend | Wrapping"
    spread: Spread
    blocks_: BlockScores | None = None

    @property
    def failure_(self) -> str | None:
        return self.model.failure_

    @property
    def wrapping(self) -> "Wrapping | None":
        return self.model.wrapping

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self._estimate(X, Spread())[0]

    def predict_with_reach(self, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each row's prediction, and its reach below and above, from that row alone."""
        return self._estimate(X, self.spread)

    def describe(self) -> str:
        reading = f", reading the scores of {self.blocks_.describe()}" if self.blocks_ else ""
        return self.model.describe() + reading

    def _matrix(self, X: pd.DataFrame) -> np.ndarray:
        matrix = self.columns_.encode(X)
        return np.hstack([matrix, self.blocks_(X)]) if self.blocks_ else matrix

    def _estimate(self, X: pd.DataFrame, spread: Spread) -> tuple[np.ndarray, np.ndarray]:
        predicted, reach = np.empty(len(X)), np.empty((len(X), 2))
        is_blend = self.model.columns_ is None
        if len(X) and not is_blend:
            predicted[:] = self.model.predict(X)
        for batch in batches(len(X)):
            features = np.empty((len(predicted[batch]), 0))
            with one_thread(fitting=False):
                if self.features_ is not None and (is_blend or spread.grove is not None):
                    features = self.features_(self._matrix(X.iloc[batch]))
                if is_blend:
                    predicted[batch] = self.model.predict(features)
                reach[batch] = spread(features, predicted[batch])
        return predicted, reach
