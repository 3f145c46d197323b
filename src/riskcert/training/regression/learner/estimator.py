"""Learn a number from training rows, by the default blend or by a user's estimator."""

import copy
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.targets import binned
from riskcert.training.encoder.frozen import Encoder
from riskcert.training.learner._numeric import one_thread
from riskcert.training.learner.blocks.scores import BlockScores
from riskcert.training.learner.estimator import FEWEST_ROWS, MOST_CELLS, training_rows
from riskcert.training.learner.features import Features
from riskcert.training.learner.scaling import Scaling
from riskcert.training.learner.task import LARGE, Member, Task, some_rows
from riskcert.training.protocols import LearnerOf, Model
from riskcert.training.regression.learner.blend import NumberBlend
from riskcert.training.regression.learner.linear import RobustLinear
from riskcert.training.regression.learner.model import NumberModel
from riskcert.training.regression.learner.process import Process
from riskcert.training.regression.learner.spread import Spread
from riskcert.training.regression.learner.task import NumberTask, TargetScale
from riskcert.training.regression.learner.trees import ExactBoosting, NumberForest, RobustBoosting
from riskcert.training.split.sample import Rows
from riskcert.training.wrapping.own_regressor import OwnRegressor

# Features are chosen, and levels are rated, by the bin that the target falls in.
_BINS = 4
_WIDEST = 800
_EXACT_ROWS, _RANDOMISED_ROWS = 150, 20_000
# A column is bent if its curve's output spreads at least this much.
_BENT = 0.1


@dataclass
class NumberLearner(LearnerOf[NumberModel]):
    """Learns the prediction and, for a ``level`` of coverage, the shape of its intervals.

    ``own`` is a user's estimator in its wrapping, and None the default blend.
    """

    own: OwnRegressor | None = None
    level: float | None = None
    random_state: int = 0
    n_jobs: int | None = None
    accept: Sequence[str] = ()
    encoder: Encoder | None = None

    def train(self, X: pd.DataFrame, y: np.ndarray, groups: Any = None) -> NumberModel:
        own = None if self.own is None else self.own.train(X, y, groups)
        frame, y, units = training_rows(X, y, groups, self.random_state)
        grouping = None if groups is None else units
        if own:
            columns = own.columns_
        else:
            columns = ColumnTypes.infer(frame, grouping, self.accept, texts=True, vectors=True)
        model = NumberModel(columns, None, own or NumberBlend.constant(y), Spread())
        is_settled = own and (own.failure_ or self.level is None)
        if is_settled or len(y) < FEWEST_ROWS or not np.ptp(y) or not columns.are_usable:
            return model
        with one_thread():
            task = self._task(model, frame, y, units)
            if self.own is not None:
                predicted = _held_out(self.own, Rows(frame, y, grouping), task)
            else:
                model.model, predicted = NumberBlend.of(_roster(task, model), task, self.n_jobs)
            if self.level is not None and np.isfinite(predicted).all():
                model.spread = Spread.learn(task.take(task.scored), predicted, self.level)
        return model

    def refit(self, first: NumberModel, X: pd.DataFrame, y: np.ndarray) -> NumberModel:
        """Learn from these rows. The default blend keeps the choices behind ``first``."""
        if self.own is not None or first.features_ is None:
            return self.train(X, y)
        model = replace(first, features_=copy.copy(first.features_))
        with one_thread():
            task = self._task(model, *training_rows(X, y, None, self.random_state))
            model.model = first.model.refit(task)
        return model

    def check(self, model: Model, X: pd.DataFrame) -> None:
        if self.own is not None:
            super().check(model, X)

    def _task(self, model: NumberModel, X: pd.DataFrame, y: np.ndarray, units: np.ndarray) -> Task:
        """Turn the rows into numbers, and give the model its features if it has none."""
        columns, bins = model.columns_, binned(y, _BINS)
        matrix = columns.encode(X)
        sizes = np.array([len(columns.levels.get(name, ())) for name in columns.names], np.intp)
        if columns.blocks:
            model.blocks_ = copy.copy(model.blocks_) or BlockScores.of(columns.blocks, self.encoder)
            scores = model.blocks_.fit(X, Scaling(y[:, None])(y[:, None]), units)
            matrix, sizes = np.hstack([matrix, scores]), np.append(sizes, 0)
        if model.features_ is None:
            model.features_ = Features(matrix, sizes, bins, _WIDEST, self.random_state)
        sources = model.features_.sources
        if self.own is None and len(y) > (limit := MOST_CELLS // len(sources)):
            rows = some_rows(len(y), limit, self.random_state)
            matrix, y, bins, units = matrix[rows], y[rows], bins[rows], units[rows]
        features = model.features_.prepare(matrix, bins, units)
        return NumberTask(features, sources, y, 1, units, self.random_state)


def _held_out(own: OwnRegressor, rows: Rows, task: Task) -> np.ndarray:
    """The user's estimator's predictions for rows that it has not seen; NaN if it fails."""
    predicted = np.full(task.rows, np.nan)
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):
        for held in task.folds:
            predicted[held] = own.train(*rows.where(~held)).predict(rows.X[held])
    return predicted[task.scored]


def _roster(task: Task, model: NumberModel) -> list[tuple[Member, TargetScale]]:
    """Each member with its scale of the target, the slowest first."""
    assert model.features_ is not None
    scaling, filled = model.features_.scaling, model.features_.filling.mean
    bent = np.flatnonzero(scaling.spread > _BENT)
    shift = scaling.mean[bent] + filled[bent] * scaling.spread[bent]
    scales, found = TargetScale.suiting(task.labels), []
    for scale in scales:
        members: list[Member] = [RobustLinear(bent, scaling.spread[bent], shift)]
        # On a long table, time allows the slow members only one scale.
        if task.rows <= LARGE or scale is scales[-1]:
            members += [Process(), NumberForest()]
            members += [RobustBoosting()] * (task.rows <= _RANDOMISED_ROWS)
        if task.rows > (_EXACT_ROWS if scale is scales[0] else LARGE):
            members.append(ExactBoosting())
        found += [(member, scale) for member in members]
    return found
