"""A scoring model with a decision rule that aims at the claim, chosen on the training rows."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from riskcert.tabular.costs import cost_table
from riskcert.training.goal import Goal
from riskcert.training.methods.thresholded import check_scores, scores_by_class
from riskcert.training.protocols import Classifier, Forwarding, Learner
from riskcert.training.scoring import differ
from riskcert.training.split.sample import Rows

Floats = NDArray[np.float64]

_FOLDS = 3
# Rounded, so that the last bits of a matrix product cannot move a block of tied rows.
_DECIMALS = 9
# Probabilities may be miscalibrated. The model's own rule stays if its loss is below this part.
_CLEARLY_LESS = 0.9


@dataclass
class Decided(Forwarding):
    """Answers the class with the least expected loss. ``losses`` has a row for each true class."""

    model: Classifier
    losses: Floats
    aim: str

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        return np.asarray(self.classes_[_answers(_chances(self.model, X), self.losses)])

    def describe(self) -> str:
        return f"{self.model.describe()}, with a decision rule that aims at the {self.aim}"


def aimed(model: Classifier, learner: Learner, rows: Rows, goal: Goal) -> Classifier:
    """The model, deciding for the first claim that its likeliest class does not serve."""
    terms, classes = goal.terms, model.classes_
    rules = ((each, each.decision_rule) for each in goal.shares if each.decision_rule)
    needed = [(metric, rule) for metric, rule in rules if rule.is_needed(terms.prevalence)]
    if not needed or len(classes) < 2 or model.failure_:
        return model
    metric, rule = needed[0]
    rows = rows.where(np.isin(rows.y, classes))
    aim = rule(
        truth=np.searchsorted(classes, rows.y),
        is_positive=~differ(classes, goal.positive) | (goal.positive is None),
        prevalence=terms.prevalence,
        costs=terms.cost and cost_table(terms.cost, classes, classes),
    )
    chances, plain = _held_out_chances(model, learner, rows), 1 - np.eye(len(classes))
    losses = plain
    for _ in range(aim.rounds):
        losses = aim.losses(_answers(chances, losses))
    if aim.loss(_answers(chances, plain)) < _CLEARLY_LESS * aim.loss(_answers(chances, losses)):
        return model
    title = metric.title + " at the stated prevalence" * terms.at_prevalence(metric)
    check_scores(model, rows.X)
    return Decided(model, losses / (np.abs(losses).max() or 1), title)


def _answers(chances: Floats, losses: Floats) -> NDArray[np.intp]:
    return np.asarray(np.round(chances @ losses, _DECIMALS).argmin(axis=1))


def _chances(model: Classifier, X: pd.DataFrame) -> Floats:
    scores = scores_by_class(model, X)
    return scores.clip(0, 1) if hasattr(model, "predict_proba") else softmax(scores, axis=1)


def _held_out_chances(model: Classifier, learner: Learner, rows: Rows) -> Floats:
    """Each training row's chances by a fit that left it out, where such a fit succeeds."""
    trainer, chances = learner.frozen(model) or learner, _chances(model, rows.X)
    for held in (rows.units % _FOLDS == fold for fold in range(_FOLDS)):
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):
            part = trainer.train(*rows.where(~held))
            if np.array_equal(part.classes_, model.classes_) and not part.failure_:
                chances[held] = _chances(part, rows.X[held])
    return chances
