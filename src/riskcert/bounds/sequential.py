"""Bounds for losses that arrive one after another."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from riskcert.bounds._checks import between, log_inverse, positive, whole
from riskcert.bounds._rounding import TOLERANCE, as_risk, descend, per_row
from riskcert.bounds.kl import kl_inverse
from riskcert.bounds.union import size_penalty

DEFAULT_ETAS = tuple(2.0**power for power in range(-10, 4))


def betting(losses: ArrayLike, delta: float) -> float:
    """Bound the mean of losses in [0, 1] by betting against it (Waudby-Smith and Ramdas, 2024).

    Adapts to the variance. Needs one constant conditional mean, an order unrelated to the losses,
    and a number of rows fixed beforehand, since the bets are sized for it.
    """
    x = as_losses(losses)
    return _least_rejected_mean(x, len(x), log_inverse(delta))


def betting_anytime(losses: ArrayLike, delta: float) -> float:
    """Bound the mean as `betting` does, at every length at once: rows may be added at will."""
    x = as_losses(losses)
    steps = np.arange(1, len(x) + 1)
    return _least_rejected_mean(x, steps * np.log1p(steps), log_inverse(delta))


def martingale_fixed(total: float, n: int, eta: float, delta: float) -> float:
    """Bound the average conditional mean of n losses in [0, 1] that sum to ``total``.

    The means may drift and the losses may depend on the past. Holds for all n at once, for an
    ``eta`` fixed beforehand.
    """
    n = whole("n", n)
    total, eta = between("total", total, most=n), positive("eta", eta)
    return as_risk(math.expm1(-per_row(eta * total + log_inverse(delta), n)) / math.expm1(-eta))


def martingale_mixture(total: float, n: int, etas: Sequence[float], delta: float) -> float:
    """Bound as `martingale_fixed` does, mixing over a fixed list such as `DEFAULT_ETAS`."""
    n = whole("n", n)
    total, etas = between("total", total, most=n), [positive("eta", eta) for eta in etas]
    if not etas:
        raise ValueError("etas must hold at least one value; try 2^-10, 2^-9, ..., 2^3.")
    # Beside the log of the list's length, a delta next to 1 would lose its digits.
    x = max(log_inverse(delta), 1e-4) + math.log(len(etas))
    if n == 0:
        return 1.0
    terms = [(-math.expm1(-eta), eta * total + x) for eta in etas]

    def newton_step(m: float) -> float:
        logs = [-n * math.log1p(-c * m) - stake for c, stake in terms]
        top, mass, slope = max(logs), 0.0, 0.0
        for log_wealth, (c, _) in zip(logs, terms, strict=True):
            weight = math.exp(log_wealth - top)
            mass += weight
            slope += weight * c / (1 - c * m)
        return m - (top + math.log(mass)) * mass / (n * slope)

    # The best single eta, charged for the whole list, is already a bound.
    start = min(-math.expm1(-stake / n) / c for c, stake in terms)
    return as_risk(descend(newton_step, start))


def martingale_kl(errors: int, n: int, delta: float) -> float:
    """Bound the average conditional error rate of n predictions, for 0-1 losses and a fixed n."""
    n = whole("n", n)
    errors = whole("errors", errors, most=n)
    return kl_inverse(errors / max(n, 1), per_row(log_inverse(delta) + size_penalty(errors), n))


def as_losses(losses: ArrayLike) -> np.ndarray:
    x = np.asarray(losses, dtype=np.float64)
    if x.ndim != 1:
        raise ValueError(f"losses must be one list of numbers, got the shape {x.shape}.")
    wrong = np.flatnonzero(~((x >= 0) & (x <= 1)))
    if len(wrong):
        raise ValueError(f"losses must be between 0 and 1, got {x[wrong[0]]} at index {wrong[0]}.")
    return x


def _least_rejected_mean(x: np.ndarray, horizon: int | np.ndarray, log_goal: float) -> float:
    """Return the least m at which the wealth reaches exp(log_goal) at some time."""
    if len(x) == 0:
        return 1.0
    bets = np.minimum(1.0, np.sqrt(2 * log_goal / (horizon * _earlier_variances(x))))
    kept = 1 - bets * x
    # Each time's log wealth is concave in m, so its tangent reaches the goal first: the least
    # tangent root climbs to the answer, quadratically. The start comes from ln(1 + z) <= z.
    m = float(((log_goal + (bets * x).cumsum()) / bets.cumsum()).min())
    while m < 1:
        shortfall = log_goal - np.log1p(bets * (m - x)).cumsum()
        step = float((shortfall / (bets / (kept + bets * m)).cumsum()).min())
        if step <= TOLERANCE * m:
            break
        m += step
    return as_risk(m)


def _earlier_variances(x: np.ndarray) -> np.ndarray:
    """Estimate the variance before each row, from the earlier rows and a prior of 1/4."""
    divisors = np.arange(2, len(x) + 2)
    means = (0.5 + x.cumsum()) / divisors
    variances = (0.25 + np.square(x - means).cumsum()) / divisors
    return np.concatenate(([0.25], variances[:-1]))
