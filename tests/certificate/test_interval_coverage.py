"""Intervals hold their share of a known law as often as claimed, and no more often."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, norm
from support.coverage import assert_covers, assert_misses_too_often

from riskcert import Claim
from riskcert.certificate.coverage import allowed_misses, coverage_claim, fewest_units, least_cut
from riskcert.tabular.columns import ColumnTypes
from riskcert.training.regression import compression, holdout
from riskcert.training.regression.goal import RegressionGoal
from riskcert.training.regression.learner.estimator import NumberLearner
from riskcert.training.split.sample import Sample


@pytest.mark.parametrize(
    ("n", "level", "delta"), [(29, 0.9, 0.05), (120, 0.9, 0.05), (999, 0.5, 0.3)]
)
def test_the_rank_is_the_laxest_that_proves_the_level(n, level, delta):
    misses = allowed_misses(n, level, delta)
    assert binom.cdf(misses, n, 1 - level) <= delta < binom.cdf(misses + 1, n, 1 - level)
    assert least_cut(np.arange(n, dtype=float), None, level, delta) == n - 1 - misses


def test_with_too_few_rows_the_set_is_everything():
    assert fewest_units(0.9, 0.05) == 29
    assert least_cut(np.zeros(28), None, 0.9, 0.05) == np.inf
    assert least_cut(np.zeros(280), np.arange(280) // 10, 0.9, 0.05) == np.inf


def test_the_claim_is_the_level_and_not_what_ties_make_of_the_count():
    def proved(misses):
        missed = np.arange(120) < misses
        return coverage_claim(missed, None, level=0.9, cut=1.0, delta=0.05, share=Fraction(1))

    assert [proved(misses).lower for misses in (0, 6, 7)] == [0.9, 0.9, 0.0]
    with pytest.raises(ValueError, match="cannot miss"):
        Claim.prove(
            "coverage", "coverage-rank/1", {**proved(7).evidence, "everything": True}, delta=0.05
        )


def test_tied_scores_are_covered():
    rng, chances = np.random.default_rng(0), np.array([0.4, 0.29, 0.02, 0.29])
    cuts = [least_cut(rng.choice(4, 60, p=chances) * 1.0, None, 0.7, 0.3) for _ in range(300)]
    assert_covers(sum(chances.cumsum()[int(cut)] < 0.7 for cut in cuts), 300, 0.3)


def test_groups_count_equally_and_counting_their_rows_would_fail():
    """Easy groups are large, and the rows of one group are nearly alike."""
    rng, grouped, pooled = np.random.default_rng(0), [], []
    for _ in range(100):
        scores = rng.random(30)
        groups = np.repeat(np.arange(30), np.where(scores < 0.5, 8, 2))
        scores = (scores[groups] + rng.normal(0, 0.02, len(groups))) % 1
        grouped.append(least_cut(scores, groups, 0.7, 0.4))
        pooled.append(least_cut(scores, None, 0.7, 0.4))
    # Away from its ends the law of a score is uniform, so a cut is its own coverage.
    assert_covers(np.sum(np.array(grouped) < 0.7), 100, 0.4)
    assert np.median(grouped) < 0.78
    assert_misses_too_often(np.sum(np.array(pooled) < 0.7), 100, 0.4)


class Memory:
    """Knows the value of every row that it has met, and guesses 0 for any other."""

    failure_, columns_ = None, ColumnTypes()

    def __init__(self, known=()):
        self.known = dict(known)

    def train(self, X, y, groups=None):
        return Memory(self.known | dict(zip(X["x"], y, strict=True)))

    def predict(self, X):
        return np.array([self.known.get(x, 0.0) for x in X["x"]])


def failures(method, runs, leaky=False, **asked):
    """How often each claim is false. The error on a new row is a standard normal."""
    rng, counts = np.random.default_rng(0), {}
    settings = {"claims": (), "coverage": None, "cap": None, "method": None, "delta": 0.4} | asked
    for _ in range(runs):
        X, y = pd.DataFrame({"x": rng.random(60)}), rng.normal(size=60)
        learner = NumberLearner(Memory(zip(X["x"][::2], y[::2], strict=True) if leaky else ()))
        learner.check = lambda *_: None
        outcome = method.train(learner, Sample(X, y, 0), RegressionGoal.checked(settings))
        for claim in outcome.claims:
            if claim.metric == "coverage":
                _, lower, upper = outcome.predictor.predict_with_interval(X[:1] + 2)[0]
                truth = norm.cdf(upper) - norm.cdf(lower)
            elif claim.metric == "within":
                truth = 2 * norm.cdf(settings["tolerance"]) - 1
            else:
                cap = settings["cap"]
                truth = 2 * (norm.pdf(0) - norm.pdf(cap) + cap * norm.sf(cap))
            counts.setdefault(claim.metric, []).append(not claim.lower <= truth <= claim.upper)
    return {metric: sum(found) for metric, found in counts.items()}


@pytest.mark.parametrize("asked", [{"coverage": 0.7}, {"tolerance": 1.0}, {"cap": 2.0}], ids=str)
def test_a_hold_out_covers_and_a_leaky_twin_does_not(asked):
    asked = {"tolerance": None} | asked
    (misses,) = failures(holdout, 100, **asked).values()
    assert_covers(misses, 100, 0.4)
    assert misses > 12
    assert_misses_too_often(*failures(holdout, 20, leaky=True, **asked).values(), 20, 0.4)


def test_compression_pays_for_the_rows_that_it_learns():
    assert_covers(failures(compression, 16, tolerance=1.0)["within"], 16, 0.4, rate=0.1)
