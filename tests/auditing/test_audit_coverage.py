"""Seeded simulations: an audit's claims hold together where plain intervals do not.

A large delta makes misses common enough to count in a few runs.
"""

import numpy as np
import pytest
from scipy.stats import binom
from support.coverage import assert_covers, assert_misses_too_often, assert_spends_exactly

from riskcert import audit, bounds
from riskcert.auditing.batch.question import Question

DELTA = 0.2


def assert_only_the_audit_covers(run, runs=40, rate=0.03):
    """``run`` says whether the audit missed, and whether the uncorrected intervals did."""
    random = np.random.default_rng(0)
    ours, plain = np.sum([run(random) for _ in range(runs)], axis=0)
    assert_covers(ours, runs, DELTA, rate)
    assert_misses_too_often(plain, runs, DELTA)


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


@pytest.mark.parametrize(("compare", "share"), [(False, 1), (True, 3 / 4)])
def test_each_model_spends_exactly_its_share(compare, share):
    losses = np.arange(12)[:, None] < np.arange(13)  # a model for each count of errors
    singles = audit(losses=losses, compare=compare, delta=DELTA).singles
    assert_spends_exactly(sorted(claim.upper for claim in singles), share * DELTA / 13)


def test_each_side_of_each_slice_spends_exactly_its_share():
    row, errors = np.indices((12, 13)).reshape(2, -1)  # a slice for each count of errors
    (family,) = audit(losses=row < errors, slices={"errors": errors}, delta=DELTA).families
    for uppers in (family.upper, 1 - family.lower):
        assert_spends_exactly(sorted(uppers), DELTA / 4 / 13 / 2)


def test_each_ordered_pair_spends_exactly_its_share():
    def upper(errors):
        truth, wrong = np.arange(12) % 2, np.arange(12) < errors
        (pairs,) = audit(truth, {"a": truth ^ wrong, "b": truth ^ ~wrong}, delta=DELTA).families
        return pairs.upper[0]

    # A pair is listed only for the model that errs less.
    assert_spends_exactly([*map(upper, range(6)), *[1] * 7], DELTA / 4 / 2)


def test_best_of_many():
    def run(random):
        losses = random.random((150, 15)) < 0.3
        certificate = audit(losses=losses, delta=DELTA)
        return certificate.upper < 0.3, plain_upper(losses.sum(axis=0).min(), 150) < 0.3

    assert_only_the_audit_covers(run, runs=80, rate=0.11)


@pytest.mark.parametrize("fractional", [False, True])
def test_slices(fractional, monkeypatch):
    # Gaps are slow and have their own tests. Without them the slices spend more of delta.
    monkeypatch.setattr(Question, "gap_columns", lambda *_: [])

    def run(random):
        levels = random.choice(4, (400, 3), p=[0.6, 0.25, 0.1, 0.05])
        wrong = random.random(400) < 0.3
        losses = wrong * random.choice([0.5, 1], 400) if fractional else wrong
        risk = 0.225 if fractional else 0.3
        certificate = audit(losses=losses, slices=levels, depth=2, delta=DELTA)
        (family,) = certificate.families
        missed = certificate.upper < risk or np.any((family.upper < risk) | (family.lower > risk))
        return missed, np.any(bounds.chernoff_kl_array(family.observed, family.n, DELTA) < risk)

    assert_only_the_audit_covers(run, runs=80, rate=0.11)


def test_groups():
    def run(random):
        group = np.repeat(np.arange(40), 25)
        wrong = random.random(1000) < random.beta(0.15, 0.35, 40)[group]
        slices = {"of_group": group % 2, "of_row": random.integers(0, 3, 1000)}
        certificates = (
            audit(losses=wrong, slices=slices, groups=groups, delta=DELTA)
            for groups in (group, None)
        )
        true = {"error": 0.3, "error_gap": 0}
        return [
            any(not c.lower <= true[c.metric] <= c.upper for c in each.claims)
            for each in certificates
        ]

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
