"""Learners that have read the pretraining rows, and then learn from the errors among the rest.

Each settles everything from the pretraining rows and the size of the sample, before it is
shown any other row. So those settings stay the same when other rows are dropped.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert._util.row_by_row import check_row_by_row
from riskcert.compression.estimators import check_repeatable, class_columns, faults
from riskcert.compression.pick_to_learn import Pace, faults_of, pick_to_learn
from riskcert.training.methods.anchored import Anchored
from riskcert.training.protocols import Classifier, Learner, Trainer
from riskcert.training.scoring import differ
from riskcert.training.split.curve import measure_curve
from riskcert.training.split.sample import Positions, Rows

Faults = Callable[[Any, Positions], NDArray[np.float64]]

# By the size of the sample: the share that is for pretraining, and the cap on rounds. On a large
# sample refits are dear, and the bound is already close to the error.
_SIZES = (1_000, 5_000, 100_000)
_SHARES = (0.5, 0.6, 0.7)
_ROUNDS = (16, 4, 2)

_FEWEST_MEASURED, _MOST_MEASURED = 16, 12_000
# What is assumed of a learner when the rows are too few to measure it.
_UNMEASURED_ERROR, _UNMEASURED_EXPONENT = 0.25, 0.5
# Picks for each expected error, if the learning curve's exponent is 1. A flat curve means that the
# errors are noise, and picking them all would only make new ones.
_PICKS_PER_ERROR = 3.5
_ANCHOR_WEIGHT = 0.15
_PROBED_ROWS = 2000


def pretraining_rows(size: int) -> int:
    """How many rows of a sample of this size are for pretraining."""
    return max(1, round(_by_size(_SHARES, size) * size))


def pretrain(
    learner: Learner, front: Rows, remaining: int, seed: int, first: Classifier | None = None
) -> "Pretrained":
    """Fit the learner on the front of a sample that has ``remaining`` further rows.

    A replay may give that fit as ``first``.
    """
    first = learner.train(front.X, front.y) if first is None else first
    frozen = learner.frozen(first)
    kind = PretrainedOwn if frozen is None else PretrainedDefault
    error, exponent = _forecast(learner, front, seed)
    pace = pace_for(_PICKS_PER_ERROR * exponent * error * remaining, size=len(front.y) + remaining)
    return kind(frozen or learner, front, first, error, pace)


@dataclass
class Pretrained(ABC):
    """``first`` has learned from the ``front``, and ``error`` is a forecast for new rows."""

    trainer: Trainer[Classifier]
    front: Rows
    first: Classifier
    error: float
    pace: Pace

    def learn(self, rows: Rows) -> tuple[Positions, Classifier]:
        """Run Pick-to-Learn on these rows; give the positions picked and the model."""

        def refit(picked: Positions) -> Classifier | None:
            X = pd.concat([self.front.X, rows.X.take(picked)], ignore_index=True)
            return self._refit(Rows(X, np.concatenate([self.front.y, rows.y[picked]]), None))

        return pick_to_learn(self.first, refit, self._faults(rows), len(rows.y), self.pace)

    @abstractmethod
    def _refit(self, rows: Rows) -> Classifier | None:
        """Fit on the pretraining rows and the picks; None to stop at the model before."""

    @abstractmethod
    def _faults(self, rows: Rows) -> Faults:
        """Give a function that says how badly a model gets each of some of these rows wrong."""


class PretrainedDefault(Pretrained):
    """The default learner keeps the choices that it made on the pretraining rows."""

    def _refit(self, rows: Rows) -> Anchored:
        return Anchored(self.trainer.train(*rows), self.first, _ANCHOR_WEIGHT)

    def _faults(self, rows: Rows) -> Faults:
        # Computed once, since the learner gives a row the same probabilities in any batch.
        pretrained = self.first.predict_proba(rows.X)

        def score(model: Any, positions: Positions) -> NDArray[np.float64]:
            chances = pretrained[positions]
            if model is not self.first:
                chances = model.probabilities(rows.X.take(positions), chances)
            truth = class_columns(model.classes_, rows.y[positions])
            return faults_of(chances.argmax(axis=1) != truth, np.log(chances + 1e-300), truth)

        return score


class PretrainedOwn(Pretrained):
    """A user's estimator is fitted afresh each round, its preprocessing included."""

    def learn(self, rows: Rows) -> tuple[Positions, Classifier]:
        self._probes = pd.concat([self.front.X[:_PROBED_ROWS], rows.X[:_PROBED_ROWS]])
        self._probed = False
        self._probe(self.first, self.front)
        self._tolerated = max(self._front_errors(self.first), self.error * len(self.front.y))
        return super().learn(rows)

    def _refit(self, rows: Rows) -> Classifier | None:
        model = self.trainer.train(rows.X, rows.y)
        self._probe(model, rows)
        # Outliers can drag a rigid model away from the bulk of the rows. It shows when the model
        # errs more on the pretraining rows than the first one would on new rows.
        worse = model.failure_ or self._front_errors(model) > self._tolerated
        return None if worse and _has_learned(self.first) else model

    def _faults(self, rows: Rows) -> Faults:
        return lambda model, positions: faults(model, rows.X.take(positions), rows.y[positions])

    def _front_errors(self, model: Classifier) -> int:
        return int(differ(model.predict(self.front.X), self.front.y).sum())

    def _probe(self, model: Classifier, rows: Rows) -> None:
        """Test the first model that is no constant guess. This can refuse, and do nothing else."""
        if _has_learned(model) and not self._probed:
            self._probed = True
            check_repeatable(model, self.trainer.train(rows.X, rows.y), self._probes)
            check_row_by_row(model.predict, rows.X)


def _has_learned(model: Classifier) -> bool:
    return len(model.classes_) > 1 and not model.failure_


def _by_size(values: tuple[float, ...], size: int) -> float:
    return float(np.interp(np.log(size), np.log(_SIZES), values))


def pace_for(wanted: float, size: int) -> Pace:
    """Spread about ``wanted`` picks over as many rounds as a sample of this size can afford."""
    cap = round(_by_size(_ROUNDS, size))
    picks = max(1, math.ceil(wanted / cap))
    # A forecast of very few errors is too rough to stop on.
    return Pace(max(math.ceil(wanted / picks), math.ceil(cap / 2)), picks)


def _forecast(learner: Learner, front: Rows, seed: int) -> tuple[float, float]:
    """Estimate the pretrained model's error, and the power of the rows by which it falls."""
    count = len(front.y)
    rows = Rows(front.X[:_MOST_MEASURED], front.y[:_MOST_MEASURED], None)
    curve = measure_curve(learner, rows, seed) if count >= _FEWEST_MEASURED else None
    if curve is None:
        return _UNMEASURED_ERROR, _UNMEASURED_EXPONENT
    seen = (differ(curve.truth, curve.guesses).sum() + 1) / (len(curve.truth) + 1)
    return float(seen * curve.decay(np.array(count))), curve.exponent
