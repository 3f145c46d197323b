"""A fitted default learner: arrays that predict without scikit-learn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.columns.vectors import as_features
from riskcert.training.learner._numeric import batches, one_thread
from riskcert.training.learner.blend import Blend
from riskcert.training.learner.blocks.member import comparable
from riskcert.training.learner.blocks.scores import BlockScores
from riskcert.training.learner.features import Features
from riskcert.training.protocols import Predictor


@dataclass(eq=False, repr=False)
class BlendModel(Predictor):
    """From a table to labels. ``order_`` gives the blend's code for each of ``classes_``."""

    classes_: np.ndarray
    order_: np.ndarray
    columns_: ColumnTypes
    features_: Features | None
    blend_: Blend
    blocks_: BlockScores | None = None

    failure_ = None

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each row's probability of each of ``classes_``, from that row alone."""
        frame = self._new_rows(X)
        chances = np.empty((len(frame), len(self.classes_)))
        for batch, block in self._batches(frame):
            chances[batch] = block
        return chances

    def predict(self, X: Any) -> np.ndarray:
        """Give each row's most probable label."""
        frame = self._new_rows(X)
        codes = np.empty(len(frame), dtype=np.intp)
        for batch, block in self._batches(frame):
            codes[batch] = block.argmax(axis=1)
        return self.classes_[codes]

    def describe(self) -> str:
        """Say in words what the model is."""
        return self.blend_.describe()

    def _new_rows(self, X: Any) -> pd.DataFrame:
        return as_features(X)

    def _batches(self, frame: pd.DataFrame) -> Iterator[tuple[slice, np.ndarray]]:
        for batch in batches(len(frame)):
            matrix = self.columns_.encode(frame.iloc[batch])
            with one_thread(fitting=False):
                features = matrix if self.features_ is None else self.features_(matrix)
                if self.blocks_ is not None:
                    features = np.hstack([features, comparable(self.blocks_(frame.iloc[batch]))])
                chances = self.blend_.probabilities(features)
            yield batch, chances[:, self.order_]
