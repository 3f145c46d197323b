"""The solvers against 60-digit arithmetic, from one row to a trillion and down to delta 1e-300."""

import math

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskcert import bounds

mp = mpmath.mp.clone()
mp.dps = 60


def log_uniform(low, high):
    return st.floats(math.log(low), math.log(high)).map(math.exp)


sizes = log_uniform(1, 1e12).map(int)
deltas = st.one_of(log_uniform(1e-300, 0.5), log_uniform(1e-4, 0.5), st.floats(0.5, 0.9999))
means = st.one_of(
    st.floats(0, 1), log_uniform(1e-15, 1), log_uniform(1e-15, 1).map(lambda x: 1 - x)
)


@st.composite
def counts(draw):
    """(k, n), with k or n - k small enough to sum a tail in software arithmetic."""
    n = draw(sizes)
    k = min(int(draw(log_uniform(1, 3000))) - 1, n)
    return draw(st.sampled_from([k, k, n - k])), n


def assert_just_above_root(result, excess):
    """The root of the rising function lies between a millionth and a billionth below the result."""
    assert 0 < result <= 1
    if result < 1:
        assert excess(mp.mpf(result) / (1 + mp.mpf("1e-9"))) >= 0
    assert excess(mp.mpf(result) / (1 + mp.mpf("1e-6"))) <= 0


def pmf(k, n, p):
    return mp.binomial(n, k) * p**k * (1 - p) ** (n - k)


def cdf(k, n, p):
    if k > n * p:
        return 1 - cdf(n - k - 1, n, 1 - p) if k < n else mp.one
    total = term = pmf(k, n, p)
    for j in range(k, 0, -1):
        term *= j * (1 - p) / (p * (n - j + 1))
        total += term
        if term < total * 1e-30:
            break
    return total


def kl(q, p):
    q = mp.mpf(q)
    return (q * mp.log(q / p) if q else 0) + ((1 - q) * mp.log((1 - q) / (1 - p)) if q < 1 else 0)


@given(counts(), st.one_of(deltas.map(lambda delta: -math.log(delta)), log_uniform(1e-15, 1e9)))
@settings(max_examples=150)
def test_bin_inv(count, x):
    k, n = count
    assert_just_above_root(bounds.bin_inv(k, n, x), lambda p: -mp.log(cdf(k, n, p)) - x)


@given(means, log_uniform(1e-30, 1e3))
def test_kl_inverse(q, budget):
    result = bounds.kl_inverse(q, budget)
    assert_just_above_root(result, lambda p: kl(q, p) - budget if p > q else -1)


@given(counts(), deltas)
def test_preferent(count, delta):
    k, n = count

    def excess(p):
        return delta * (1 - cdf(k, n, p)) - n * p * pmf(k, n, p) if n * p > k else -1

    assert_just_above_root(bounds.preferent(n, k, delta), excess)


@given(sizes, log_uniform(1e-30, 1), deltas)
def test_bennett(n, v, delta):
    assert_just_above_root(
        bounds.bennett(0, n, v, delta),
        lambda t: n * ((v + t) * mp.log1p(t / v) - t) + mp.log(delta),
    )


@given(sizes, means, deltas, st.lists(log_uniform(1e-6, 50), min_size=1, max_size=5))
def test_martingale_mixture(n, mean, delta, etas):
    total = mp.mpf(mean * n)

    def excess(m):
        wealth = sum(mp.exp(-eta * total) * (1 + mp.expm1(-eta) * m) ** -n for eta in etas)
        return wealth / len(etas) * delta - 1

    assert_just_above_root(bounds.martingale_mixture(mean * n, n, etas, delta), excess)


@given(st.lists(st.sampled_from([0, 0, 1]) | st.floats(0, 1), min_size=1, max_size=40), deltas)
@settings(max_examples=40)
@pytest.mark.parametrize("planned", [True, False])
def test_betting(planned, losses, delta):
    def excess(m):
        wealth, best, total, spread = mp.one, mp.one, mp.mpf(0.5), mp.mpf(0.25)
        for i, x in enumerate(losses, 1):
            horizon = len(losses) if planned else i * mp.log(1 + i)
            wealth *= 1 + min(1, mp.sqrt(-2 * mp.log(delta) * i / (horizon * spread))) * (m - x)
            total += x
            spread += (x - total / (i + 1)) ** 2
            best = max(best, wealth)
        return best * delta - 1

    bound = bounds.betting if planned else bounds.betting_anytime
    assert_just_above_root(bound(losses, delta), excess)


def test_martingale_mixture_is_safe_for_a_delta_next_to_one():
    delta, etas = 0.9999999925721654, bounds.DEFAULT_ETAS
    m = mp.mpf(bounds.martingale_mixture(0, 3, etas, delta)) / (1 + mp.mpf("1e-9"))
    assert sum((1 + mp.expm1(-eta) * m) ** -3 for eta in etas) * delta >= len(etas)


@given(sizes, st.floats(0, 1))
def test_log_binomial_keeps_its_digits(n, exponent):
    k = int(n**exponent)
    assert bounds.log_binomial(n, k) == pytest.approx(float(mp.log(mp.binomial(n, k))), rel=1e-13)


@pytest.mark.parametrize("n", [1, 2, 9, 40, 301])
def test_log_sauer_at_every_dimension(n):
    for d in range(1, n + 2):
        exact = math.log(sum(math.comb(n, i) for i in range(d + 1)))
        assert exact * (1 + 1e-9) <= bounds.log_sauer(n, d) <= exact * (1 + 1e-8)


@pytest.mark.parametrize(("n", "ghost", "d"), [(1, 1, 0), (12, 5, 0), (30, 120, 1), (60, 60, 2)])
def test_hypergeometric_bound_against_whole_numbers(n, ghost, d):
    growth = sum(math.comb(n + ghost, i) for i in range(d + 1))

    def is_rare(errors, total):
        ways = (
            math.comb(total, j) * math.comb(n + ghost - total, n - j) for j in range(errors + 1)
        )
        return sum(ways) * 4 * growth * 20 <= math.comb(n + ghost, n)

    for errors in range(n):
        least = next(total for total in range(n + ghost + 1) if is_rare(errors, total))
        exact = max(1, least - 1 - errors) / ghost
        assert exact <= bounds.vc_hypergeometric(errors, n, d, ghost, 0.05) <= exact * (1 + 1e-8)


def test_columns_agree_with_single_bounds():
    rng = np.random.default_rng(0)
    n = (10 ** rng.uniform(-0.5, 9, 600)).astype(int)
    errors = np.minimum((10 ** rng.uniform(-1, 5, 600)).astype(int), n)
    delta = np.where(rng.random(600) < 0.7, 10 ** rng.uniform(-12, 0, 600), 1e-300)
    picks = rng.integers(600, size=2000)
    emp = errors / np.maximum(n, 1)
    for columns, single, observed in [
        (bounds.clopper_pearson_array, bounds.clopper_pearson, errors),
        (bounds.chernoff_kl_array, bounds.chernoff_kl, emp),
    ]:
        expected = np.array(list(map(single, observed, n, delta)))
        found = columns(observed[picks], n[picks], delta[picks])
        np.testing.assert_allclose(found, expected[picks], rtol=5e-11)


def test_columns_broadcast_and_may_be_empty():
    assert bounds.clopper_pearson_array([[0], [1]], [5, 6, 7], 0.05).shape == (2, 3)
    assert bounds.clopper_pearson_array([], [], 0.05).shape == (0,)
    assert bounds.chernoff_kl_array(np.nan, 0, 0.05) == 1
