import itertools

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from support import known_scores as known
from support.coverage import assert_covers, assert_misses_too_often

from riskcert import Claim, bounds
from riskcert.certificate.metrics.auc import Ranking
from riskcert.certificate.metrics.calibration import TENTHS, Binned
from riskcert.certificate.theorems import auc as auc_theorems


def auc_claim(y, scores, delta=0.05, side=None):
    return Claim.prove("auc", *Ranking.of(y, scores).evidence(), delta=delta, side=side)


def calibration_claim(y, p, delta=0.05, cuts=TENTHS, side=None):
    return Claim.prove("calibration", *Binned.of(y, p, cuts).evidence(), delta=delta, side=side)


@pytest.mark.parametrize("sizes", [(40, 50), (9, 80), (80, 9)])
def test_the_observed_auc_counts_a_tie_half_and_its_curve_has_that_area(sizes):
    y, scores = known.normal(np.random.default_rng(0), *sizes, 0.8)
    ranking = Ranking.of(y, scores.round())
    claim, curve = auc_claim(y, scores.round(), side="both"), ranking.curve(None)
    assert claim.theorem == ("auc-bentkus/1" if min(sizes) > 9 else "auc-two-step/1")
    assert claim.observed == pytest.approx(roc_auc_score(y, scores.round()))
    area = np.trapezoid(curve.sensitivity, curve.false_positive_rate)
    assert area == pytest.approx(claim.observed, abs=1e-3)
    assert claim.upper == pytest.approx(1 - auc_claim(y, -scores.round(), 0.025).lower)


@pytest.mark.parametrize(("sizes", "least"), [((4, 4), 0.1), ((2, 8), 0.02)])
def test_the_auc_covers_by_enumeration_on_scores_of_two_values(sizes, least, monkeypatch):
    # Fewer steps are as valid, and quicker.
    monkeypatch.setattr(auc_theorems, "_STEPS", 8)
    (m, n), y = sizes, np.arange(sum(sizes)) < sizes[0]
    counts = itertools.product(range(m + 1), range(n + 1))
    lower = np.array(
        [auc_claim(y, np.r_[np.arange(m) < a, np.arange(n) < b] * 1, 0.5).lower for a, b in counts]
    )
    worst = 0.0
    for p, q in itertools.product(np.linspace(0, 1, 21), repeat=2):
        chances = np.outer(stats.binom.pmf(range(m + 1), m, p), stats.binom.pmf(range(n + 1), n, q))
        worst = max(worst, chances.ravel() @ (lower > (1 + p - q) / 2))
    assert least < worst <= 0.5


@pytest.mark.parametrize("sizes", [(12, 12), (12, 600)])
def test_the_auc_covers_where_the_rarer_class_holds_all_the_doubt(sizes, monkeypatch):
    monkeypatch.setattr(auc_theorems, "_STEPS", 4)
    rng, y, misses, naive = np.random.default_rng(1), np.arange(sum(sizes)) < sizes[0], 0, 0
    for _ in range(95):
        scores = np.where(y, np.where(rng.random(len(y)) < 0.7, 2.0, -1.0), rng.random(len(y)))
        claim = auc_claim(y, scores, 0.3)
        misses += claim.lower > 0.7
        naive += 1 - bounds.bentkus(1 - claim.observed, sizes[0] * sizes[1], 0.3) > 0.7
    assert_covers(misses, 95, 0.3, rate=0.2)
    assert naive > 2 * misses


@pytest.mark.parametrize(
    ("m", "n", "auc", "most"), [(100, 100, 0.75, 1.75), (300, 6000, 0.9, 1.85)]
)
def test_the_aucs_margin_is_within_twice_delongs(m, n, auc, most):
    y = np.arange(m + n) < m
    scores = np.r_[
        [*stats.norm.ppf((np.arange(m) + 0.5) / m)], stats.norm.ppf((np.arange(n) + 0.5) / n)
    ]
    scores += 2**0.5 * stats.norm.ppf(auc) * y
    wins = scores[:m, None] > scores[m:]
    delong = 1.645 * np.sqrt(wins.mean(axis=1).var() / m + wins.mean(axis=0).var() / n)
    claim = auc_claim(y, scores)
    assert 1 < (claim.observed - claim.lower) / delong < most


@pytest.mark.parametrize("n", [3, 25, 400])
def test_the_calibration_bound_is_the_largest_over_all_signs(n):
    rng, cuts = np.random.default_rng(n), [0.2, 0.4, 0.6, 0.8]
    p = rng.integers(0, 101, n) / 100
    y, bins = rng.random(n) < p, np.searchsorted(cuts, p, "right")
    largest = max(
        bounds.gaffke((1 + np.array(signs)[bins] * (y - p)) / 2, np.ones(n), 0.05)
        for signs in itertools.product([-1, 1], repeat=5)
    )
    claim = calibration_claim(y, p, cuts=cuts)
    assert claim.upper == pytest.approx(2 * largest - 1, abs=1e-7)
    assert claim.observed == pytest.approx(np.abs(np.bincount(bins, y - p)).sum() / n)


def test_calibration_covers_from_above_where_the_observed_value_does_not():
    rng = np.random.default_rng(2)
    claims = [calibration_claim(*known.graded(rng, 500), 0.3, [0.2, 0.5, 0.8]) for _ in range(180)]
    assert_covers(sum(claim.upper < known.CALIBRATION for claim in claims), 180, 0.3)
    assert_misses_too_often(sum(c.observed < known.CALIBRATION for c in claims), 180, 0.3)
    normal = stats.norm.isf(0.3) * np.sqrt((known.BRIER - known.CALIBRATION**2) / 500)
    assert 1 < np.mean([claim.upper - claim.observed for claim in claims]) / normal < 1.25


def test_a_calibrated_model_is_not_proved_miscalibrated_though_its_observed_error_is_large():
    rng, misses = np.random.default_rng(3), 0
    for _ in range(30):
        p = rng.random(60)
        theorem, evidence = Binned.of(rng.random(60) < p, p, TENTHS).evidence()
        claim = Claim.prove("calibration", theorem, evidence, delta=0.4, side="lower")
        misses += claim.lower > 0
        assert claim.observed > 0.04
    assert_covers(misses, 30, 0.4, rate=0.1)
    both = calibration_claim(*known.graded(rng, 5000), side="both")
    assert known.CALIBRATION - 0.04 < both.lower < known.CALIBRATION < both.upper


def test_the_cheap_bound_on_calibration_encloses_the_exact_one():
    exact = calibration_claim(*known.graded(np.random.default_rng(4), 5000), side="both")
    evidence = {"n": 5000, "bins": 10, "total": exact.evidence["total"]}
    cheap = Claim.prove("calibration", "calibration-bentkus/1", evidence, delta=0.05, side="both")
    assert exact.lower - 0.04 < cheap.lower < exact.lower
    assert exact.upper < cheap.upper < exact.upper + 0.03


@pytest.mark.parametrize("change", [{"total": 0.0}, {"n": 900}])
def test_evidence_that_contradicts_its_histograms_is_refused(change):
    y, scores = known.normal(np.random.default_rng(5), 20, 100, 0.7)
    found = {
        "auc": Ranking.of(y, scores).evidence(),
        "calibration": Binned.of(y, stats.norm.cdf(scores), TENTHS).evidence(),
    }
    for metric, (theorem, evidence) in found.items():
        with pytest.raises(ValueError, match="not fit"):
            Claim.prove(metric, theorem, evidence | change, delta=0.05)
