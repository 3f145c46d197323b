"""Several bounds in one: the shared budget, its splits, and the sum of rates."""

import itertools
import math

import mpmath
import numpy as np
import pytest
from scipy import stats

from riskcert import bounds

DELTAS = [1e-300, 1e-9, 0.05, 0.7, 1 - 1e-12]


@pytest.mark.parametrize("delta", DELTAS)
@pytest.mark.parametrize(
    "weights", [[1, 0.44], [1, 1 + 1e-15, 1 - 1e-15], [1e-12, 3, 1e4], [1e-200, 2e-200]]
)
def test_the_shared_budget_is_the_quantile_plus_its_margin(weights, delta):
    @mpmath.workdps(100)
    def tail(c):
        exact = [mpmath.mpf(w) for w in weights]
        return sum(
            mpmath.exp(-c / w) * mpmath.fprod(w / (w - v) for v in exact if v != w) for w in exact
        )

    c = bounds.exponential_sum_quantile(weights, delta)
    assert tail(c / (1 + 1.96e-9)) <= delta <= tail(c / (1 + 2.04e-9))


@pytest.mark.parametrize("count", [1, 2, 1000])
def test_equal_weights_give_a_gamma_quantile(count):
    ratio = bounds.exponential_sum_quantile([2] * count, 0.05) / stats.gamma.isf(0.05, count, 0, 2)
    assert 1.96e-9 < ratio - 1 < 2.04e-9


@pytest.mark.parametrize("weights", [[2], [1, 0.4], [0.5, 1, 0.25]])
def test_some_split_covers_every_point_within_the_budget(weights):
    splits = bounds.budget_splits(weights, 12, 0.05)
    c, count = bounds.exponential_sum_quantile(weights, 0.05), len(weights)
    assert splits @ weights == pytest.approx(c * (12 + count - 1) / 12)
    points = np.random.default_rng(0).dirichlet([0.5] * count, 500) * c * (1 - 1e-12) / weights
    assert (splits >= points[:, None]).all(axis=2).any(axis=1).all()


@pytest.mark.parametrize("seed", range(10))
def test_combined_rates_is_the_largest_sum_over_all_splits(seed):
    rng = np.random.default_rng(seed)
    n = (10 ** rng.uniform(0, 4, 3)).astype(int)
    errors, (coefficients, weights) = rng.binomial(n, rng.random(3)), rng.random((2, 3))
    largest = max(
        coefficients @ list(map(bounds.bin_inv, errors, n, x))
        for x in bounds.budget_splits(weights, 12, 0.05)
    )
    bound = bounds.combined_rates(errors, n, coefficients, weights, 12, 0.05)
    assert bound == pytest.approx(largest, rel=1e-12)


def test_combined_rates_covers_every_pair_of_rates():
    n, delta, rates = (5, 8), 0.2, np.linspace(0, 1, 201)
    counts = list(itertools.product(range(n[0] + 1), range(n[1] + 1)))
    truth, misses = np.add.outer(0.3 * rates, 0.7 * rates), 0
    for errors in counts:
        bound = bounds.combined_rates(errors, n, [0.3, 0.7], [0.7, 1], 32, delta)
        chances = stats.binom.pmf(np.c_[list(errors)], np.c_[list(n)], rates)
        misses += np.outer(*chances) * (truth > bound)
    assert delta / 4 < misses.max() <= delta


def test_combined_rates_is_near_walds_margin_and_below_a_union_bound():
    bound = bounds.combined_rates([100, 150], [1000, 1000], [0.5, 0.5], [1, 1], 64, 0.05)
    wald = stats.norm.isf(0.05) * math.sqrt((0.1 * 0.9 + 0.15 * 0.85) / 1000) / 2
    assert wald < bound - 0.125 < 1.3 * wald
    assert bound < sum(bounds.clopper_pearson(errors, 1000, 0.025) for errors in (100, 150)) / 2


def test_terms_without_rows_or_coefficient_take_no_budget():
    alone = bounds.combined_rates([3], [50], [1], [1], 8, 0.05)
    bound = bounds.combined_rates([3, 0, 9], [50, 0, 20], [1, 2, 0], [1, math.inf, 0], 8, 0.05)
    assert alone + 2 < bound < alone + 2 + 1e-8
    assert bounds.combined_rates([0], [0], [0.5], [1], 8, 0.05) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"errors": [11]}, "errors must"),
        ({"n": [10, 10]}, "same length"),
        ({"coefficients": [-1]}, "coefficients must"),
        ({"weights": [0]}, "weights must"),
        ({"steps": 0}, "steps must"),
        ({"steps": 10**9}, "steps must"),
        ({"delta": 1}, "delta must"),
    ],
)
def test_wrong_arguments_are_refused(change, message):
    good = {"errors": [1], "n": [10], "coefficients": [1], "weights": [1], "steps": 8, "delta": 0.1}
    with pytest.raises(ValueError, match=message):
        bounds.combined_rates(**good | change)


def test_too_many_splits_are_refused():
    with pytest.raises(ValueError, match="number of splits"):
        bounds.budget_splits([1] * 10, 320, 0.05)
