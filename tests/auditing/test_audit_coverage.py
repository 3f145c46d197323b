"""Seeded simulations: an audit's claims hold together where plain intervals do not.

A large delta makes misses common enough to count in a few runs.
"""

import numpy as np
import pytest
from scipy.stats import binom

from riskcert import audit, bounds

DELTA = 0.2
RUNS = 80
# More misses than this refute a miss rate of delta.
ALLOWED = binom.ppf(0.99, RUNS, DELTA)


def assert_only_the_audit_covers(run):
    """``run`` says whether the audit missed, and whether the uncorrected intervals did."""
    random = np.random.default_rng(0)
    ours, plain = np.sum([run(random) for _ in range(RUNS)], axis=0)
    assert ours <= ALLOWED < plain


def plain_upper(errors, n):
    return bounds.clopper_pearson_array(errors, n, DELTA)


def test_the_best_of_200_coins_is_rarely_called_better_than_a_coin():
    def best_bound(errors, compare):
        losses = np.arange(100)[:, None] < np.array([errors] + [50] * 199)
        return audit(losses=losses, compare=compare).upper

    # The best model's bound depends only on its count, so the chance is exact.
    for compare in (False, True):
        assert best_bound(31, compare) < 0.5 <= best_bound(33, compare)
    assert binom.sf(32, 100, 0.5) ** 200 > 0.95


def test_best_of_many():
    def run(random):
        losses = random.random((150, 15)) < 0.3
        certificate = audit(losses=losses, delta=DELTA)
        return certificate.upper < 0.3, plain_upper(losses.sum(axis=0).min(), 150) < 0.3

    assert_only_the_audit_covers(run)


@pytest.mark.parametrize("fractional", [False, True])
def test_slices(fractional):
    def run(random):
        levels = random.choice(4, (400, 3), p=[0.6, 0.25, 0.1, 0.05])
        wrong = random.random(400) < 0.3
        losses = wrong * random.choice([0.5, 1], 400) if fractional else wrong
        risk = 0.225 if fractional else 0.3
        certificate = audit(losses=losses, slices=levels, depth=2, delta=DELTA)
        (family,) = certificate.families
        missed = certificate.upper < risk or np.any((family.upper < risk) | (family.lower > risk))
        return missed, np.any(bounds.chernoff_kl_array(family.observed, family.n, DELTA) < risk)

    assert_only_the_audit_covers(run)


def test_groups():
    def run(random):
        group = np.repeat(np.arange(40), 25)
        wrong = random.random(1000) < random.beta(0.15, 0.35, 40)[group]
        slices = {"of_group": group % 2, "of_row": random.integers(0, 3, 1000)}
        certificates = (
            audit(losses=wrong, slices=slices, groups=groups, delta=DELTA)
            for groups in (group, None)
        )
        return [any(not c.lower <= 0.3 <= c.upper for c in each.claims) for each in certificates]

    assert_only_the_audit_covers(run)


@pytest.mark.parametrize("fractional", [False, True])
def test_paired_comparisons_of_equal_models(fractional):
    def run(random):
        wrong = random.random((200, 8)) < random.random((200, 1))
        losses = wrong * random.uniform(0.8, 1, wrong.shape) if fractional else wrong
        (pairs,) = audit(losses=losses, delta=DELTA).families
        alone = wrong.T.astype(int) @ ~wrong
        return np.any(pairs.upper < 0.5), np.any(plain_upper(alone, alone + alone.T) < 0.5)

    assert_only_the_audit_covers(run)
