"""Forecast the certificate for each possible split, and name the best."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrik, betainccinv, ndtr, ndtri

from riskcert.certificate.metrics import CLASS_ERROR, ERROR
from riskcert.training.goal import Goal
from riskcert.training.scoring import differ, scored_claims
from riskcert.training.split.curve import Curve

Floats = NDArray[np.float64]

# Near its best split the certificate hardly changes, so a little of it buys a better model.
_ACCURACY_WEIGHT = 0.07
_MOST_READ = 0.95
_SHORTFALL_COST = 3.0
# Evenly spaced quantiles of a standard normal, to average over what a class's count may be.
_QUANTILES = ndtri((np.arange(25) + 0.5) / 25)[:, None]


def best_split(curve: Curve, goal: Goal, read: int, total: int) -> int:
    """Give the number of units, at least ``read``, to train on out of ``total``.

    The cost of a split is the mean logarithm of its expected bounds, each put as a loss and
    weighted by its share of delta, plus a little for the model's own error.
    """
    training = np.unique(np.linspace(read, max(read, _MOST_READ * total), 60).astype(int))
    decay, left = curve.decay(training), (total - training).astype(float)
    cost = _ACCURACY_WEIGHT * np.log(decay)
    for weight, bound in _expected_bounds(curve, goal, decay, left):
        cost += weight * np.log(bound)
    return int(training[cost.argmin()])


def _expected_bounds(
    curve: Curve, goal: Goal, decay: Floats, left: Floats
) -> Iterator[tuple[float, Floats]]:
    if goal.target is not None:
        share = float(goal.threshold_share)
        yield share, _other_rate_bound(curve, goal, goal.delta * share / 2, decay, left)
    classes = set(curve.truth.tolist())
    for metric, whole in goal.shares.items():
        if metric.needs_scores or metric.scale or goal.terms.from_counts(metric):
            # The curve has only labels. Like the errors by class, an AUC needs rows of each.
            metric = CLASS_ERROR if metric.is_rate else ERROR
        for claim in scored_claims(metric, curve.truth, curve.guesses, goal.positive, classes):
            share = float(whole * claim.part)
            # The curve is of the overall error, so a part of the rows gets only half its slope.
            rate = _smoothed(claim.losses[claim.about]) * decay ** (1 if metric is ERROR else 0.5)
            tested = left * _smoothed(curve.units_with(claim.about))
            yield share, _upper(rate, tested, goal.delta * share)


def _other_rate_bound(
    curve: Curve, goal: Goal, delta: float, decay: Floats, left: Floats
) -> Floats:
    """Expect a bound for the rate that a threshold trades away, under a binormal ROC curve.

    Fewer rows of the target's class force a more cautious threshold. Too few miss the target
    altogether, which counts as worse than any bound.
    """
    assert goal.target is not None
    level = goal.target.level
    is_positive = ~differ(curve.truth, goal.positive)
    wrong = is_positive == differ(curve.guesses, goal.positive)
    own = is_positive == goal.target.is_of_positives
    misses = np.array([_smoothed(wrong[own]), _smoothed(wrong[~own])])[:, None] * decay
    separation = np.maximum(-ndtri(np.minimum(misses, 0.99)).sum(axis=0), 0)
    has_own = curve.units_with(own)
    share = _smoothed(has_own)
    doubt = np.sqrt((1 - share) / share * (1 / len(has_own) + 1 / np.maximum(left, 1)))
    count = np.minimum(left * share * np.exp(doubt * _QUANTILES), left)
    # The cut falls at the highest rank among the class's rows that still proves the target.
    rank = bdtrik(delta, np.maximum(count, 1), 1 - level) + 0.5
    traded = ndtr(-ndtri(np.clip(rank, 1, None) / (count + 2)) - separation)
    bound = _upper(traded, left * _smoothed(curve.units_with(~own)), delta)
    lacking = 1 - count * np.log(level) / np.log(delta)
    return np.where(lacking > 0, 1 + _SHORTFALL_COST * lacking, bound).mean(axis=0)


def _upper(rate: Floats, tested: Floats, delta: float) -> Floats:
    """The Clopper-Pearson bound at the expected number of errors, whole or not."""
    errors = np.minimum(rate, 1) * tested
    return betainccinv(errors + 1, tested - errors + 1e-9, delta)


def _smoothed(marks: NDArray[np.bool_]) -> float:
    """The share of true marks, kept off 0 and 1 (Jeffreys' estimate)."""
    return (np.count_nonzero(marks) + 0.5) / (len(marks) + 1)
