import numpy as np
import pytest
from scipy.stats import binom

from riskcert import bounds, choose_threshold


@pytest.mark.parametrize(
    ("bound", "error", "power"),
    [(0.1, 0.05, 0.8), (0.05, 0.001, 0.95), (0.3, 0.2, 0.5), (0.05, 0, 0.8), (0.99, 0.5, 0.2)],
)
def test_plan_matches_the_power_of_every_size(bound, error, power):
    plan = bounds.plan_bound(bound, error, power)
    sizes = np.arange(1, 4 * plan.rows + 50)
    allowed = binom.ppf(0.05, sizes, bound) - 1
    enough = binom.cdf(allowed, sizes, error) >= power
    assert plan.fewest_rows == sizes[enough].min()
    assert plan.rows == sizes[~enough].max(initial=0) + 1
    assert plan.allowed_errors == allowed[plan.rows - 1]
    assert plan.power >= power


def test_allowed_errors_and_rows_needed_meet_at_the_edge():
    assert bounds.rows_needed(0, 0.05, 0.05) == 59
    assert [bounds.allowed_errors(n, 0.05, 0.05) for n in (0, 58, 59, 92, 93)] == [-1, -1, 0, 0, 1]
    assert bounds.allowed_errors(7, 1, 0.05) == 7


@pytest.mark.filterwarnings("ignore:A sensitivity")
@pytest.mark.parametrize("sensitivity", [0.8, 0.9, 0.99])
def test_planned_positives_are_just_what_a_threshold_takes(sensitivity):
    plan = bounds.plan_sensitivity(sensitivity, 0.1)
    for positives in (plan.positives - 1, plan.positives):
        labels = [1] * positives + [0] * 20
        choice = choose_threshold(labels, range(len(labels)), positive=1, sensitivity=sensitivity)
        assert choice.met == (positives == plan.positives)
    chances = binom.sf(plan.positives - 1, [plan.rows - 1, plan.rows], 0.1)
    assert chances[0] < 0.8 <= chances[1] == pytest.approx(plan.power)


def test_plan_with_expected_misses_reaches_its_power():
    plan = bounds.plan_sensitivity(0.9, 0.2, expected_error=0.04)
    positives = np.arange(1, plan.rows + 1)
    success = binom.cdf(binom.ppf(0.05, positives, 0.1) - 1, positives, 0.04)
    assert 0.8 <= binom.pmf(positives, plan.rows, 0.2) @ success < 0.98


@pytest.mark.parametrize(("bound", "error"), [(0.1, 0.1), (0.1, 0.09999999), (1e-15, 0), (0, 0)])
def test_hopeless_plans_are_refused(bound, error):
    with pytest.raises(ValueError, match=r"bound|rows"):
        bounds.plan_bound(bound, error)
