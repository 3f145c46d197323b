"""Exact chances of failure, and the relations between the bounds."""

import math

import numpy as np
import pytest
from scipy.stats import binom
from support.coverage import assert_spends_exactly, worst_chance_of_miss

from riskcert import bounds

ETAS = bounds.DEFAULT_ETAS


@pytest.mark.parametrize("n", [1, 7, 30])
@pytest.mark.parametrize("delta", [0.05, 1e-6])
def test_binomial_bound_misses_at_most_delta_and_wastes_none(n, delta):
    uppers = [bounds.clopper_pearson(k, n, delta) for k in range(n + 1)]
    assert_spends_exactly(uppers, delta)
    mirrored = [1 - bounds.clopper_pearson_lower(n - k, n, delta) for k in range(n + 1)]
    assert 0.9 * delta < worst_chance_of_miss(mirrored) <= delta


@pytest.mark.parametrize(
    "bound",
    [
        lambda k, n: bounds.chernoff_kl(k / n, n, 0.05),
        lambda k, n: bounds.hoeffding(k / n, n, 0.05),
        lambda k, n: bounds.bennett(k / n, n, 0.25, 0.05),
        lambda k, n: bounds.empirical_bernstein(k / n, n, k * (n - k) / (n * (n - 1)), 0.05),
        lambda k, n: bounds.martingale_kl(k, n, 0.05),
        lambda k, n: bounds.martingale_mixture(k, n, ETAS, 0.05),
    ],
)
def test_other_bounds_cover_a_fixed_classifier(bound):
    assert 0 < worst_chance_of_miss([bound(k, 30) for k in range(31)]) <= 0.05


@pytest.mark.parametrize("bound", [bounds.betting, bounds.betting_anytime])
def test_betting_covers_over_every_sequence(bound):
    sequences = (np.arange(2**9)[:, None] >> np.arange(9)) & 1
    uppers, ones = np.array([bound(losses, 0.2) for losses in sequences]), sequences.sum(axis=1)
    risks = uppers[uppers < 1][:, None] * (1 + 1e-12)
    chances = (risks**ones * (1 - risks) ** (9 - ones) * (uppers < risks)).sum(axis=1)
    assert 0.1 < chances.max() <= 0.2


@pytest.mark.parametrize(
    ("bound", "failure"),
    [
        (lambda k: bounds.clopper_pearson(k, 1000, 0.05), 0.251),
        (lambda k: bounds.chernoff_kl(k / 1000, 1000, 0.05), 0.100),
        (lambda k: bounds.martingale_kl(k, 1000, 0.05), 0.022),
        (lambda k: bounds.martingale_mixture(k, 1000, ETAS, 0.05), 0.015),
    ],
)
def test_only_martingale_bounds_survive_a_learner_that_stops_erring_once_ahead(bound, failure):
    uppers = np.array([bound(k) for k in range(120)])
    running, failed = np.eye(120)[0], 0.0
    for step in range(1, 1001):
        running = 0.9 * running + 0.1 * np.append(0, running[:-1])
        ahead = uppers < 0.1 * step / 1000
        failed += running[ahead].sum()
        running[ahead] = 0
    assert failed == pytest.approx(failure, abs=6e-4)


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (lambda: bounds.clopper_pearson(0, 25, 0.05), 0.112929),
        (lambda: bounds.clopper_pearson(0, 5000, 0.05), 0.000599),
        (lambda: bounds.clopper_pearson(25, 25, 0.05), 1),
        (lambda: bounds.preferent(10612, 237, 0.01), 0.027973),
    ],
)
def test_known_values_rounded_up(result, expected):
    assert expected - 1e-6 < result() <= expected


@pytest.mark.parametrize("errors", [0, 3, 50, 400])
def test_sharp_forms_are_never_above_classical_ones(errors):
    n, emp = 1000, errors / 1000
    chains = [
        [
            bounds.clopper_pearson(errors, n, 0.05),
            bounds.chernoff_kl(emp, n, 0.05),
            bounds.hoeffding(emp, n, 0.05),
        ],
        [
            bounds.occam(errors, n, 9, 0.05),
            bounds.occam_kl(emp, n, 9, 0.05),
            bounds.occam_hoeffding(emp, n, 9, 0.05),
        ],
        [bounds.bennett(emp, n, 0.1, 0.05), bounds.bernstein(emp, n, 0.1, 0.05)],
        [
            bounds.compression_binomial(errors, n, 8, 0, 0.05),
            bounds.compression_agnostic(errors, n, 8, 0.05),
            bounds.compression_as_stated(errors, n, 8, 0.05),
        ],
    ]
    for chain in chains:
        assert chain == sorted(chain)


def test_tails_invert_deviations_with_a_width_for_each_step():
    widths = [0.5, 1.0, 2.0]
    assert bounds.azuma(widths, 3, 0.05) == pytest.approx(math.sqrt(2 * 5.25 * math.log(20)))
    assert bounds.azuma([2] * 3, 3, 0.05) == pytest.approx(bounds.azuma(2, 3, 0.05))
    pairs = [(bounds.azuma, bounds.azuma_tail), (bounds.mcdiarmid, bounds.mcdiarmid_tail)]
    for deviation, tail in pairs:
        assert tail(widths, 3, deviation(widths, 3, 0.05)) == pytest.approx(0.05)
    both = bounds.mcdiarmid_two_sided(widths, 3, 0.05)
    assert 2 * bounds.mcdiarmid_tail(widths, 3, both) == pytest.approx(0.05)
    assert bounds.hoeffding_tail(50, bounds.hoeffding(0, 50, 0.05)) == pytest.approx(0.05)
    assert bounds.hoeffding_tail(3, 1, widths) == pytest.approx(math.exp(-18 / 5.25))
    assert bounds.hoeffding_tail(100, 0.1) >= binom.sf(59, 100, 0.5)
    assert bounds.hoeffding_tail(10**9, 0.5) > 0


def test_lower_bounds_mirror_upper_ones():
    pairs = [
        (bounds.chernoff_kl_lower(0.3, 90, 0.05), bounds.chernoff_kl(0.7, 90, 0.05)),
        (bounds.hoeffding_lower(0.3, 90, 0.05), bounds.hoeffding(0.7, 90, 0.05)),
        (bounds.occam_lower(27, 90, 2, 0.05), bounds.occam(63, 90, 2, 0.05)),
        (bounds.betting_lower([1, 0, 1] * 30, 0.05), bounds.betting([0, 1, 0] * 30, 0.05)),
        (
            bounds.martingale_mixture_lower(27, 90, ETAS, 0.05),
            bounds.martingale_mixture(63, 90, ETAS, 0.05),
        ),
    ]
    for lower, upper in pairs:
        assert 0 < (1 - upper) * (1 - 1e-6) < lower < (1 - upper) * (1 - 1e-9)


def test_a_smaller_growth_function_tightens_the_vc_bounds():
    n = 5000
    stumps = {points: math.log(2 + 2 * 10 * (points - 1)) for points in (n, 2 * n, 5 * n)}
    assert bounds.growth_massart(0.1, n, stumps[n], 0.05) < bounds.vc_massart(0.1, n, 6, 0.05)
    classical = bounds.growth_classical(0.1, n, stumps[2 * n], 0.05)
    assert classical < bounds.vc_classical(0.1, n, 6, 0.05)
    sharp = bounds.growth_hypergeometric(500, n, stumps[5 * n], 4 * n, 0.05)
    assert 0.1 < sharp < bounds.vc_hypergeometric(500, n, 6, 4 * n, 0.05)


def test_hedge_is_least_at_its_default_rate():
    best = math.sqrt(8 * math.log(16) / 1000)
    assert bounds.hedge(1000, 16, best) == pytest.approx(bounds.hedge(1000, 16))
    assert bounds.hedge(1000, 16, 2 * best) > bounds.hedge(1000, 16)
