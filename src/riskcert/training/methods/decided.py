"""A scoring model with a decision rule that aims at the claim, chosen on the training rows."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from riskcert._util.row_by_row import check_row_by_row
from riskcert.certificate.metrics import BALANCED_ACCURACY, COST, ERROR, F1, Metric
from riskcert.tabular.costs import cost_table
from riskcert.training.goal import Goal
from riskcert.training.methods.thresholded import scores_by_class
from riskcert.training.protocols import Forwarding, Learner, Model
from riskcert.training.scoring import differ
from riskcert.training.split.sample import Rows

Floats = NDArray[np.float64]

_FOLDS, _F1_ROUNDS = 3, 3
# Rounded, so that the last bits of a matrix product cannot move a block of tied rows.
_DECIMALS = 9
# Among the other classes, which an F1 does not tell apart, the likeliest is answered.
_TIE_BREAK = 1e-5
# Probabilities may be miscalibrated. The model's own rule stays if its loss is below this part.
_CLEARLY_LESS = 0.9


@dataclass
class Decided(Forwarding):
    """Answers the class with the least expected loss. ``losses`` has a row for each true class."""

    model: Any
    losses: Floats
    aim: str

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        return np.asarray(self.classes_[_answers(_chances(self.model, X), self.losses)])

    def describe(self) -> str:
        return f"{self.model.describe()}, with a decision rule that aims at the {self.aim}"


def aimed(model: Model, learner: Learner, rows: Rows, goal: Goal) -> Any:
    """The model, deciding for the first claim that its likeliest class does not serve."""
    aims = [F1, BALANCED_ACCURACY, COST, *[ERROR] * (goal.terms.prevalence is not None)]
    metric = next((each for each in goal.shares if each in aims), None)
    if metric is None or len(model.classes_) < 2 or model.failure_:
        return model
    rows = rows if np.isin(rows.y, model.classes_).all() else _of_known_classes(rows, model)
    aim = _Aim(metric, goal, model.classes_, np.searchsorted(model.classes_, rows.y))
    chances, plain = _held_out_chances(model, learner, rows), 1 - np.eye(len(model.classes_))
    losses = plain
    for _ in range(_F1_ROUNDS if metric is F1 else 1):
        losses = aim.losses(_answers(chances, losses))
    if aim.loss(_answers(chances, plain)) < _CLEARLY_LESS * aim.loss(_answers(chances, losses)):
        return model
    title = metric.title + " at the stated prevalence" * goal.terms.at_prevalence(metric)
    decided = Decided(model, losses / (np.abs(losses).max() or 1), title)
    check_row_by_row(lambda X: _chances(model, X).max(axis=1), rows.X)
    return decided


@dataclass(frozen=True)
class _Aim:
    """A metric on the training rows, whose ``truth`` is given as places among the ``classes``."""

    metric: Metric
    goal: Goal
    classes: NDArray[Any]
    truth: NDArray[np.intp]

    def losses(self, answers: NDArray[np.intp]) -> Floats:
        """The matrix whose least expected loss improves the metric most, from these answers on."""
        size, weights = len(self.classes), self._weights[:, None]
        if self.metric is COST:
            return cost_table(self.goal.terms.cost or {}, self.classes, self.classes)
        if self.metric is not F1:
            return weights * (1 - np.eye(size))
        # Answering a class raises its F1 just where its probability is above half that F1.
        counts = np.maximum(np.bincount(self.truth, minlength=size), 1)
        shares = counts * self._weights / (counts @ self._weights)
        # Always answering a class has this F1, so the search starts no lower.
        f1 = np.maximum(self._f1(answers), 2 * shares / (1 + shares))
        gains = (2 * np.eye(size) - f1) * self._counts_for_f1 / shares
        gains /= np.abs(gains).max(initial=1e-9)
        return np.asarray(-weights * (gains + _TIE_BREAK * np.eye(size)))

    def loss(self, answers: NDArray[np.intp]) -> float:
        if self.metric is F1:
            return float(((1 - self._f1(answers)) * self._counts_for_f1).sum())
        return float(self.losses(answers)[self.truth, answers].mean())

    @property
    def _is_positive(self) -> NDArray[np.bool_]:
        return ~differ(self.classes, self.goal.positive)

    @property
    def _counts_for_f1(self) -> NDArray[np.bool_]:
        return self._is_positive | (self.goal.positive is None)

    @property
    def _weights(self) -> Floats:
        """How much more a row of each class counts in the metric than in the table."""
        shares = np.bincount(self.truth, minlength=len(self.classes)).clip(1) / len(self.truth)
        if self.metric is BALANCED_ACCURACY:
            return np.asarray(1 / shares)
        if (stated := self.goal.terms.prevalence) is None:
            return np.ones(len(shares))
        return np.asarray(np.where(self._is_positive, stated, 1 - stated) / shares)

    def _f1(self, answers: NDArray[np.intp]) -> Floats:
        weights, size = self._weights[self.truth], len(self.classes)
        right = np.bincount(self.truth, weights * (answers == self.truth), size)
        both = np.bincount(self.truth, weights, size) + np.bincount(answers, weights, size)
        return np.asarray(2 * right / both.clip(1e-12))


def _of_known_classes(rows: Rows, model: Model) -> Rows:
    known = np.isin(rows.y, model.classes_)
    return Rows(rows.X[known], rows.y[known], None if rows.groups is None else rows.groups[known])


def _answers(chances: Floats, losses: Floats) -> NDArray[np.intp]:
    return np.asarray(np.round(chances @ losses, _DECIMALS).argmin(axis=1))


def _chances(model: Any, X: pd.DataFrame) -> Floats:
    scores = scores_by_class(model, X)
    return scores.clip(0, 1) if hasattr(model, "predict_proba") else softmax(scores, axis=1)


def _held_out_chances(model: Model, learner: Learner, rows: Rows) -> Floats:
    """Each training row's chances by a fit that left it out, where such a fit succeeds."""
    trainer, chances = learner.frozen(model) or learner, _chances(model, rows.X)
    units = np.arange(len(rows.y)) if rows.groups is None else rows.groups
    for held in (units % _FOLDS == fold for fold in range(_FOLDS)):
        groups = None if rows.groups is None else rows.groups[~held]
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            part = trainer.train(rows.X[~held], rows.y[~held], groups)
            if np.array_equal(part.classes_, model.classes_) and not part.failure_:
                chances[held] = _chances(part, rows.X[held])
    return chances
