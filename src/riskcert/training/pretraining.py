"""A learner that has read the pretraining rows, ready to be refitted with each round's picks."""

from typing import Any

import numpy as np
from sklearn.base import clone

from riskcert.compression.estimators import check_same_fit, faults
from riskcert.compression.pick_to_learn import Pace
from riskcert.training.own_estimator import OwnEstimator
from riskcert.training.sample import Positions, Sample


def pretrain(learner: Any, sample: Sample) -> "Student":
    return Student(learner, sample, max(1, round(0.4 * sample.units)))


class Student:
    def __init__(self, learner: Any, sample: Sample, pretraining_rows: int) -> None:
        self.learner, self.sample, self.pretraining_rows = learner, sample, pretraining_rows
        self.front = sample.positions(0, pretraining_rows)
        self.rest = sample.positions(pretraining_rows)
        self.pace = Pace(rounds=20, picks=max(1, len(self.rest) // 150))

    def refit(self, picked: Positions) -> Any:
        rows = self.sample.rows(np.concatenate([self.front, self.rest[picked]]))
        return clone(self.learner).fit(rows.X, rows.y)

    def faults(self, model: Any, positions: Positions) -> np.ndarray:
        rows = self.sample.rows(self.rest[positions])
        return faults(model, rows.X, rows.y)

    def finish(self, picked: Positions, model: Any) -> Any:
        check_same_fit(model, self.refit(picked), self.sample.X)
        if isinstance(model, OwnEstimator):
            model.check_row_by_row(self.sample.rows(self.front).X)
        return model
