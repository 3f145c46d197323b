"""The bound from moments, and the rule that lets the data choose between it and the binomial."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import multinomial

from riskcert import bounds
from riskcert.bounds.moments import moment_betting
from riskcert.certificate import THEOREMS, Claim

SCORES = THEOREMS["binomial-or-betting/1"]


def bound_from_every_loss(losses, delta, price=1):
    odds = np.array([1.5, 3.75, 9.5, 32]) * np.sqrt(8 * (1 - np.log(delta)) / len(losses))
    stakes = 1 / (1 + 1 / np.minimum(odds, 32))[:, None]

    def surplus(mean):
        growth = np.log((1 - stakes * losses) / (1 - stakes * mean)).sum(axis=1)
        return np.logaddexp.reduce(growth) - np.log(4 * price / delta)

    return brentq(surplus, 0, 1, xtol=1e-14) if surplus(1) > 0 else 1.0


@pytest.mark.parametrize("n", [1, 5, 40, 3000])
@pytest.mark.parametrize("delta", [0.05, 1e-9])
def test_moments_never_beat_the_bets_on_the_losses_themselves(n, delta):
    random = np.random.default_rng(n)
    for shape in [(0.2, 0.2), (1, 9), (9, 1), (30, 30)]:
        losses = random.beta(*shape, n)
        exact = bound_from_every_loss(losses, delta)
        assert moment_betting(losses.mean(), n, losses.var(), delta) >= exact
        # Losses that are 1 or one other value are the worst case, so nothing is lost on them.
        worst = np.where(losses > 0.8, 1, 0.1)
        exact = bound_from_every_loss(worst, delta)
        assert exact <= moment_betting(worst.mean(), n, worst.var(), delta) <= exact + 1e-6


def test_a_small_variance_pays_and_a_large_one_costs_little():
    chernoff = bounds.chernoff_kl(0.3, 1000, 0.05) - 0.3
    assert moment_betting(0.3, 1000, 0.01, 0.05) - 0.3 < 0.3 * chernoff
    assert moment_betting(0.3, 1000, 0.21, 0.05) - 0.3 < 1.25 * chernoff
    assert moment_betting([0, 1], [0, 50], 0, 0.05).tolist() == [1, 1]


@pytest.mark.parametrize(("n", "delta"), [(6, 0.3), (25, 0.05), (25, 0.5)])
@pytest.mark.parametrize("middle", [0.01, 0.3, 0.7, 0.99])
def test_switching_on_all_zeros_and_ones_misses_at_most_delta(n, delta, middle):
    counts = np.array([(n - f - k, f, k) for f in range(n + 1) for k in range(n - f + 1)])
    values = np.array([0, middle, 1])
    total = counts @ values
    variance = np.maximum(counts @ values**2 / n - (total / n) ** 2, 0)
    upper = SCORES.upper_columns(total, variance, counts[:, 1], n, delta)

    # Just above an exact binomial bound, that bound alone uses up all of delta.
    risks = [bounds.clopper_pearson(k, n, delta) + 1e-12 for k in range(0, n, n // 6)]
    misses = []
    for risk in risks:
        most = min(risk / middle, (1 - risk) / (1 - middle))
        for fractional in most * np.array([0, 0.01, 0.05, 0.2, 0.5, 0.999]):
            ones = risk - fractional * middle
            law = multinomial(n, [1 - ones - fractional, fractional, ones])
            misses.append(law.pmf(counts[upper < risk]).sum())
    assert 0.999 * delta < max(misses) <= delta


@pytest.mark.parametrize(
    "change", [{"total": 11.0}, {"variance": -0.1}, {"fractional": 11}, {"fractional": 0}]
)
def test_impossible_evidence_is_refused(change):
    evidence = {"total": 2.5, "variance": 0.1, "fractional": 4, "n": 10} | change
    with pytest.raises(ValueError, match=r"total|mean loss"):
        Claim.prove("error", SCORES.name, evidence, delta=0.05)


def test_the_count_of_fractions_moves_the_goal_but_not_the_stakes():
    losses = np.repeat([0.1, 1], [30, 170])
    upper = SCORES.upper(
        total=losses.sum(), variance=losses.var(), fractional=30, n=200, delta=0.05
    )
    assert upper == pytest.approx(bound_from_every_loss(losses, 0.05, 2 * 200 / 30), abs=1e-7)
