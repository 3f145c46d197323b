"""Bounds from counts in several classes: exact miss rates by enumeration, and their margins."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from riskcert.certificate import Claim
from riskcert.certificate.metrics import METRICS
from riskcert.certificate.metrics.labels import Labels

DELTA = 0.1


def claim_on(metric, counts, prevalence=None, delta=DELTA, side="both"):
    pairs = dict(zip([(1, 1), (1, 0), (0, 1), (0, 0)], map(int, counts), strict=True))
    labels = Labels(names={0: "0", 1: "1"}, are_fixed=True, positive=1, prevalence=prevalence)
    return Claim.prove(metric, *labels.evidence(METRICS[metric], pairs), delta=delta, side=side)


def value(metric, missed, alarms, share):
    tp, fn, fp = share * (1 - missed), share * missed, (1 - share) * alarms
    tn = 1 - tp - fn - fp
    return {
        "error": fn + fp,
        "precision": tp / (tp + fp),
        "npv": tn / (tn + fn),
        "f1": 2 * tp / (2 * tp + fp + fn),
        "balanced_accuracy": 1 - (missed + alarms) / 2,
        "positive_likelihood_ratio": (1 - missed) / alarms,
        "negative_likelihood_ratio": missed / (1 - alarms),
    }[metric]


FROM_TWO_RATES = [
    *("error", "precision", "npv", "f1", "balanced_accuracy"),
    *("positive_likelihood_ratio", "negative_likelihood_ratio"),
]


@pytest.mark.parametrize("metric", FROM_TWO_RATES)
def test_each_side_from_two_miss_rates_misses_rarely(metric):
    m, n, share = 5, 6, 0.2
    cases = np.array(list(itertools.product(range(m + 1), range(n + 1))))
    claims = [claim_on(metric, [m - a, a, b, n - b], share, delta=0.4) for a, b in cases]
    lower, upper = np.array([(claim.lower, claim.upper) for claim in claims]).T
    worst = 0
    for missed, alarms in itertools.product(np.linspace(0.02, 0.98, 9), repeat=2):
        chance = stats.binom.pmf(cases, [m, n], [missed, alarms]).prod(axis=1)
        truth = value(metric, missed, alarms, share)
        worst = max(worst, chance[lower > truth].sum(), chance[upper < truth].sum())
    assert 0.02 < worst <= 0.2


@pytest.mark.parametrize("metric", FROM_TWO_RATES)
def test_the_margin_from_two_miss_rates_is_near_the_normal_one(metric):
    rates, share, step = np.array([0.1, 0.15]), 0.2, 1e-6
    claim = claim_on(metric, [9000, 1000, 1500, 8500], share)
    truth = value(metric, *rates, share)
    slopes = [(value(metric, *(rates + step * unit), share) - truth) / step for unit in np.eye(2)]
    normal = stats.norm.isf(DELTA / 2) * np.sqrt(np.square(slopes) @ (rates * (1 - rates)) / 1e4)
    assert claim.observed == pytest.approx(truth)
    assert 1 < (claim.upper - claim.lower) / (2 * normal) < 1.45


def test_f1_is_the_exact_bound_on_the_overlap():
    claim = claim_on("f1", [60, 25, 15, 900])
    ends = stats.binomtest(60, 100).proportion_ci(1 - DELTA)
    assert [claim.lower, claim.upper] == pytest.approx([2 * j / (1 + j) for j in ends])
    assert (claim.observed, claim.n) == (0.75, 100)


@pytest.mark.parametrize("are_fixed", [True, False])
def test_macro_f1_covers_and_is_not_far_off(are_fixed):
    chances = np.array([[0.5, 0.05, 0.05], [0.05, 0.2, 0.03], [0.03, 0.02, 0.07]])
    truth = np.mean(2 * np.diag(chances) / (chances.sum(axis=0) + chances.sum(axis=1)))
    labels = Labels(names={0: "a", 1: "b", 2: "c"}, are_fixed=are_fixed)
    claims = [
        Claim.prove(
            "f1",
            *labels.evidence(METRICS["f1"], dict(zip(np.ndindex(3, 3), counts, strict=True))),
            delta=DELTA,
            side="both",
        )
        for counts in np.random.default_rng(0).multinomial(1000, chances.ravel(), 100).tolist()
    ]
    assert np.mean([claim.lower <= truth <= claim.upper for claim in claims]) >= 1 - DELTA
    assert np.mean([claim.upper - claim.lower for claim in claims]) < 0.14


def test_a_gap_in_balanced_accuracy_covers_and_is_tight():
    rates, rows, rng = np.array([0.3, 0.2, 0.1, 0.15]), 400, np.random.default_rng(0)
    normal = stats.norm.isf(DELTA / 2) * np.sqrt((rates * (1 - rates)).sum() / rows) / 2
    found = []
    for misses in rng.binomial(rows, rates, (30, 4)):
        own, other = (
            claim_on("balanced_accuracy", [rows - a, a, b, rows - b], side="lower").evidence
            for a, b in misses.reshape(2, 2)
        )
        fields = {
            "by": "balanced-rates/1",
            "own": own,
            "other": other,
            "apart": True,
            "n": 2 * rows,
        }
        gap = Claim.prove(
            "balanced_accuracy_gap", "balanced-gap/1", fields, delta=DELTA, side="both"
        )
        found.append((gap.lower, gap.upper))
    lower, upper = np.transpose(found)
    assert np.mean((lower <= -0.125) & (upper >= -0.125)) >= 1 - DELTA
    assert np.mean(upper - lower) / (2 * normal) < 1.8


def test_a_class_without_rows_counts_as_all_wrong():
    labels = Labels(names={0: "a", 1: "b"}, are_fixed=True)
    for metric in "f1", "balanced_accuracy":
        proof = labels.evidence(METRICS[metric], Counter({(0, 0): 10_000}))
        assert 0.49 < Claim.prove(metric, *proof, delta=DELTA).lower < 0.5
