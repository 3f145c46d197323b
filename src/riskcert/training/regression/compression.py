"""Pretrain on the front of the sample, then let Pick-to-Learn take rows beyond the tolerance."""

import numpy as np
import pandas as pd

from riskcert.certificate import Certificate, CertificateError, Claim
from riskcert.certificate.metrics import WITHIN
from riskcert.certificate.metrics.numbers import beyond_tolerance
from riskcert.compression.pick_to_learn import CORRECT, pick_to_learn
from riskcert.training.methods.compression import (
    OTHER_MODEL,
    check_same_roles,
    split_for_pretraining,
)
from riskcert.training.methods.outcome import Outcome
from riskcert.training.methods.pretraining import pace_for
from riskcert.training.protocols import Predictor
from riskcert.training.regression.goal import WITHIN_ONLY, RegressionGoal
from riskcert.training.regression.intervals import Tolerant
from riskcert.training.regression.learner.estimator import NumberLearner
from riskcert.training.regression.learner.model import NumberModel
from riskcert.training.regression.scoring import check_recorded, observations
from riskcert.training.split.sample import Positions, Rows, Sample

_PROBED_ROWS = 2000
# The share of the misses that is picked. Picking them all would drag the model towards the noise.
_PICKS_PER_MISS = 0.5
_FEWEST_MEASURED = 16


def train(
    learner: NumberLearner, sample: Sample, goal: RegressionGoal, stored: Tolerant | None = None
) -> Outcome:
    """A replay gives the ``stored`` predictor, whose start needs no certifying row."""
    if (tolerance := goal.tolerance) is None or goal.claims != (WITHIN.name,):
        raise ValueError(WITHIN_ONLY)
    pretraining, certifying = split_for_pretraining(sample)
    front, rows = sample.rows(pretraining), sample.rows(certifying)
    if stored is None or stored.first is None:
        first = learner.train(front.X, front.y)
        picks = _PICKS_PER_MISS * _miss_rate(learner, first, front, tolerance) * len(rows.y)
    else:
        first, picks = stored.first, stored.picks
    probes = pd.concat([front.X[:_PROBED_ROWS], rows.X[:_PROBED_ROWS]])

    def refit(picked: Positions) -> NumberModel | None:
        X = pd.concat([front.X, rows.X.take(picked)], ignore_index=True)
        model = learner.refit(first, X, np.append(front.y, rows.y[picked]))
        return None if model.failure_ and not first.failure_ else model

    def faults(model: NumberModel, positions: Positions) -> np.ndarray:
        y, predicted = rows.y[positions], model.predict(rows.X.take(positions))
        sizes = np.nan_to_num(np.abs(y - predicted) / (tolerance or 1), nan=np.inf)
        return np.where(beyond_tolerance(y, predicted, tolerance), sizes, CORRECT)

    picked, model = pick_to_learn(first, refit, faults, len(rows.y), pace_for(picks, sample.units))
    if learner.own is not None:
        learner.check(model, probes)
        _check_repeatable(refit(picked), refit(picked), probes)
    predicted = model.predict(rows.X)
    missed = np.delete(beyond_tolerance(rows.y, predicted, tolerance), picked)
    counts = {"n": len(rows.y), "kept": len(picked), "errors": int(missed.sum())}
    claim = Claim.prove(
        WITHIN.name, "preferent/1", counts | {"tolerance": tolerance}, delta=goal.delta
    )
    # The rows that it learned from would flatter the model, so they are scored by the first one.
    predicted[picked] = first.predict(rows.X.take(picked))
    return Outcome(
        Tolerant(model, tolerance, first, picks),
        [claim],
        pretraining,
        certifying,
        kept=certifying[picked],
        regression=observations(rows, predicted, None, front.y, goal),
    )


def recount(
    predictor: Tolerant,
    learner: NumberLearner,
    sample: Sample,
    goal: RegressionGoal,
    certificate: Certificate,
) -> list[Claim]:
    """Run the loop again: the bound holds for the rows that it picks, and no others."""
    again = train(learner, sample, goal, predictor)
    check_same_roles(again, certificate)
    if not _agree(again.predictor, predictor, sample.X):
        raise CertificateError(OTHER_MODEL)
    assert again.regression is not None
    check_recorded(certificate, again.regression)
    return again.claims


def _miss_rate(learner: NumberLearner, first: NumberModel, front: Rows, tolerance: float) -> float:
    """Estimate how often the first model misses, from the pretraining rows alone."""
    count = len(front.y) * 3 // 4
    if len(front.y) < _FEWEST_MEASURED:
        return 0.5
    predicted = learner.refit(first, front.X[:count], front.y[:count]).predict(front.X[count:])
    return float(beyond_tolerance(front.y[count:], predicted, tolerance).mean())


def _check_repeatable(one: Predictor | None, other: Predictor | None, X: pd.DataFrame) -> None:
    if one and not (other and _agree(one, other, X)):
        raise ValueError(
            "Compression needs a deterministic estimator, and two fits on the same rows gave "
            'different models. Fix its source of randomness, or use the method "holdout".'
        )


def _agree(one: Predictor, other: Predictor, X: pd.DataFrame) -> bool:
    predicted = one.predict(X)
    slack = 1e-6 * np.std(np.nan_to_num(predicted))
    return np.allclose(predicted, other.predict(X), rtol=1e-9, atol=slack, equal_nan=True)
