"""Chernoff's bound in its relative-entropy form."""

import math
from types import ModuleType
from typing import Any

from riskcert.bounds._checks import between, log_inverse, non_negative, whole
from riskcert.bounds._logs import divergence
from riskcert.bounds._rounding import NEARLY_ONE, TOLERANCE, as_risk, descend, per_row

# Raising a mean to this is safe, and keeps (p - q) / q finite.
LEAST_MEAN = 1e-305


def kl_inverse(q: float, budget: float) -> float:
    """Return the largest p in [q, 1] with kl(q, p) <= budget."""
    q, budget = between("q", q), non_negative("budget", budget)
    if q == 0:
        return as_risk(-math.expm1(-budget))
    q = max(q, LEAST_MEAN)
    if q >= NEARLY_ONE or budget == math.inf:
        return 1.0
    start = kl_start(q, budget)
    if start <= q * (1 + TOLERANCE):
        return as_risk(start)
    return as_risk(descend(lambda p: kl_step(q, budget, p), start))


def chernoff_kl(emp: float, n: int, delta: float) -> float:
    """Bound the risk of one fixed predictor from its mean loss on n held-out rows.

    Holds for i.i.d. losses in [0, 1] and a fixed n (Chernoff, 1952; Hoeffding, 1963).
    """
    return kl_inverse(between("emp", emp), per_row(log_inverse(delta), whole("n", n)))


def kl_start(q: Any, budget: Any, maths: ModuleType = math) -> Any:
    """Return a value that is not below the inverse, since kl(q, p) >= (p - q)^2 / (2p)."""
    return q + budget + maths.sqrt(budget) * maths.sqrt(budget + 2 * q)


def kl_step(q: Any, budget: Any, p: Any, maths: ModuleType = math) -> Any:
    """Take a Newton step in -ln(1 - p), where kl is convex and has no pole."""
    step = (divergence(q, p, maths) - budget) * (p / (p - q))
    return p - (1 - p) * maths.expm1(step)
