"""The bounds of Gaffke and Bentkus: exact to the margin, valid by enumeration, and tight."""

import itertools
import math

import mpmath
import numpy as np
import pytest
from scipy import stats
from support.dirichlet import tail_by_race, tail_by_residues

from riskcert import bounds

RATINGS = np.linspace(0, 1, 5), np.array([90, 60, 26, 14, 10])
DELTAS = [1e-300, 1e-9, 0.05, 0.7, 1 - 1e-12]
# The margin is 2e-9, so a root between these is the same to 1e-10 on every platform.
LEAST_MARGIN, MOST_MARGIN = 1.96e-9, 2.04e-9


def assert_root_plus_margin(bound, tail, delta):
    assert bound == 1 or tail(bound / (1 + LEAST_MARGIN)) <= delta
    assert tail(bound / (1 + MOST_MARGIN)) >= delta


@pytest.mark.parametrize("delta", DELTAS)
@pytest.mark.parametrize(
    ("values", "counts"),
    [
        ([0, 1 / 1200], [10**6, 1]),
        ([0, 1e-30], [10**12 - 1, 1]),
        ([0, 1e-9, 0.9], [1, 10**9, 3]),
        ([0, 0.5, 1], [2, 10**11, 5]),
        ([0, 1 - 1e-12], [3, 4]),
        ([0.5, 1 - 1e-7], [14, 2 * 10**8]),
        ([0.2, 0.9, 1], [1, 2, 10**7]),
        ([0.3], [1]),
        ([0.1, 0.6], [1, 1]),
    ],
)
def test_gaffke_is_exact_on_lopsided_histograms(values, counts, delta):
    bound = bounds.gaffke(values, counts, delta)
    assert_root_plus_margin(bound, lambda y: tail_by_residues(values, counts, y), delta)


@pytest.mark.parametrize("seed", range(20))
def test_gaffke_is_exact_on_random_histograms(seed):
    rng = np.random.default_rng(seed)
    size = rng.choice([2, 5, 150])
    values = rng.beta(*10 ** rng.uniform(-1, 1, 2), size)
    counts = rng.integers(1, 2 + 200 // size, size)
    delta = 0.9 * 10 ** -(rng.random() ** 3 * 30)
    bound = bounds.gaffke(values, counts, delta)
    assert_root_plus_margin(bound, lambda y: tail_by_race(values, counts, y), delta)


@pytest.mark.parametrize("delta", DELTAS)
@pytest.mark.parametrize(("errors", "n"), [(3, 10**12), (10**4, 10**5), (3 * 10**8, 10**9)])
def test_gaffke_on_ten_thousand_values_next_to_zero_is_the_binomial_bound(errors, n, delta):
    values, counts = np.arange(10**4) * 1e-60, np.ones(10**4)
    values[-1], counts[-1], counts[0] = 1, errors, n - errors - 9998
    exact = bounds.clopper_pearson(errors, n, delta)
    assert bounds.gaffke(values, counts, delta) == pytest.approx(exact, rel=4e-11, abs=0)


@pytest.mark.parametrize(("errors", "n"), [(0, 0), (0, 1), (1, 1), (0, 10**6), (7, 200)])
def test_gaffke_on_zeros_and_ones_is_clopper_pearson(errors, n):
    histogram = [1, 0.5, 0], [errors, 0, n - errors]
    assert bounds.gaffke(*histogram, 0.05) == bounds.clopper_pearson(errors, n, 0.05)
    assert bounds.gaffke_lower(*histogram, 0.05) == bounds.clopper_pearson_lower(errors, n, 0.05)


def test_no_rows_say_nothing():
    assert bounds.gaffke([], [], 0.05) == bounds.bentkus(0, 0, 0.05) == 1
    assert bounds.gaffke_lower([], [], 0.05) == 0


def test_order_and_repeats_of_values_do_not_matter():
    losses = np.random.default_rng(0).permutation(np.repeat(*RATINGS))
    assert bounds.gaffke(losses, np.ones(200), 0.05) == bounds.gaffke(*RATINGS, 0.05)


@pytest.mark.parametrize("counts", [[1, 0, 2, 0, 0], RATINGS[1], RATINGS[1] * 10**7])
def test_many_levels_at_once_equal_one_call_for_each(counts):
    deltas = [*np.geomspace(0.02, 0.94, 12), 0.02, *DELTAS]
    each = [bounds.gaffke(RATINGS[0], counts, delta) for delta in deltas]
    at_once = bounds.gaffke_array(RATINGS[0], counts, -np.log(deltas))
    assert at_once == pytest.approx(each, rel=2e-11, abs=0)
    assert bounds.gaffke_array(RATINGS[0], counts, [math.inf]) == [1]


def worst_miss_rate(points, n, upper):
    """The largest exact chance of a miss, over laws whose mean is just above some bound."""
    samples = np.array([(a, b, n - a - b) for a in range(n + 1) for b in range(n + 1 - a)])
    limits = np.array([upper(sample) for sample in samples])
    ways = [math.comb(n, a) * math.comb(n - a, b) for a, b, _ in samples]
    low, middle, high = points
    worst = 0
    for mean, inner in itertools.product(limits + 1e-12, np.linspace(0, 0.95, 20)):
        top = (mean - low - inner * (middle - low)) / (high - low)
        if 0 <= top <= 1 - inner:
            chances = ways * np.prod([1 - inner - top, inner, top] ** samples, axis=1)
            worst = max(worst, chances[limits < mean].sum())
    return worst


@pytest.mark.parametrize(
    ("points", "n", "delta"),
    [((0, 0.5, 1), 10, 0.05), ((0, 0.05, 1), 7, 0.3), ((0.2, 0.9, 1), 5, 0.6)],
)
def test_gaffke_covers_every_three_point_law_and_spends_all_of_delta(points, n, delta):
    worst = worst_miss_rate(points, n, lambda counts: bounds.gaffke(points, counts, delta))
    assert 0.999 * delta < worst <= delta


def test_the_enumeration_catches_gaffkes_bound_without_its_extra_loss():
    points = (0, 0.5, 1)

    def leaky(counts):
        return bounds.gaffke(points, counts - np.array([0, 0, counts[2] > 0]), 0.05)

    assert worst_miss_rate(points, 6, leaky) > 0.1


@pytest.mark.parametrize(("times", "ratio"), [(1, 1.17), (10, 1.07), (10**6, 1.001)])
def test_gaffkes_margin_nears_that_of_the_t_interval(times, ratio):
    values, counts = RATINGS[0], RATINGS[1] * times
    mean, n = np.average(values, weights=counts), counts.sum()
    usual = stats.t.isf(0.05, n - 1) * math.sqrt(np.cov(values, fweights=counts) / n)
    assert usual < bounds.gaffke(values, counts, 0.05) - mean < ratio * usual
    assert 0.98 * usual < mean - bounds.gaffke_lower(values, counts, 0.05) < ratio * usual


@pytest.mark.parametrize(
    ("values", "counts", "message"),
    [
        ([0, 1.2], [1, 1], "values must be between 0 and 1, got 1.2"),
        ([0, math.nan], [1, 0], "values must be between"),
        ([0, 1], [1, 0.5], "counts must be a whole number"),
        ([0, 1], [-1, 2], "counts must be a whole number"),
        ([0, 1], [10**12, 1], "sum of the counts"),
        ([0, 1], [1, math.inf], "sum of the counts"),
        ([0, 1], [1], "2 values and 1 counts"),
    ],
)
@pytest.mark.parametrize("bound", [bounds.gaffke, bounds.gaffke_lower])
def test_a_wrong_histogram_is_refused(bound, values, counts, message):
    with pytest.raises(ValueError, match=message):
        bound(values, counts, 0.05)


@pytest.mark.parametrize("delta", DELTAS)
@pytest.mark.parametrize(
    ("emp", "n"),
    [(0, 10**12), (1e-20, 50), (2.5e-9, 10**9), (0.1, 30), (1 / 3, 150), (0.99, 40), (0.4, 1)],
)
def test_bentkus_is_exact(emp, n, delta):
    @mpmath.workdps(60)
    def least_ratio(p):
        p, total = mpmath.mpf(p), mpmath.mpf(emp) * n
        term, below, shortfall, ratios = (1 - p) ** n, 0, 0, []
        for t in range(1, min(n, 200) + 1):
            below += term
            shortfall += below
            term *= p / (1 - p) * (n - t + 1) / t
            if t > total:
                ratios.append(shortfall / (t - total))
        return min(ratios)

    bound = bounds.bentkus(emp, n, delta)
    assert_root_plus_margin(bound, least_ratio, delta)
    assert bound <= bounds.chernoff_kl(emp, n, delta)


def test_bentkus_covers_rows_whose_laws_differ():
    n, delta = 8, 0.3
    limits = np.array([bounds.bentkus(halves / (2 * n), n, delta) for halves in range(2 * n + 1)])
    rng, misses = np.random.default_rng(0), []
    for _ in range(500):
        laws = rng.dirichlet([0.3] * 3, 2)[(np.arange(n) < rng.integers(n)).astype(int)]
        chances = [1.0]
        for law in laws:
            chances = np.convolve(chances, law)
        misses.append(chances[limits < (laws @ [0, 0.5, 1]).mean()].sum())
    assert delta / 2 < max(misses) <= delta
