"""Rounding and root finding that err on the safe side."""

import math
from collections.abc import Callable

# Formulas and solvers are good to about 1e-11, and verification allows 1e-10 between platforms.
MARGIN = 2e-9
TOLERANCE = 1e-12
# Solvers stay below this; the margin lifts any root above it to 1.
NEARLY_ONE = 1 - 1e-10
_MAX_STEPS = 2000


def round_up(value: float) -> float:
    return value * (1 + MARGIN)


def as_risk(value: float) -> float:
    """Round up and clip to [0, 1]."""
    return max(0.0, min(1.0, round_up(value)))


def per_row(amount: float, n: int) -> float:
    """Divide by the number of rows; with none, the result drives any bound to 1."""
    return amount / n if n > 0 else math.inf


def descend(newton_step: Callable[[float], float], start: float) -> float:
    """Find the root of a rising convex function of p, from a start that is not below it.

    Tangents of a convex function lie under it, so every iterate is itself a valid bound.
    """
    p = min(start, NEARLY_ONE)
    for _ in range(_MAX_STEPS):
        following = newton_step(p)
        if following >= p * (1 - TOLERANCE):
            return max(p, following)
        p = following
    return p


def least_from(holds: Callable[[int], bool], guess: int) -> int:
    """Find the least count at which a rising test holds, in doubling steps from a guess."""
    low, high, step = guess - 1, guess, 1
    while not holds(high):
        low, high, step = high, high + step, 2 * step
    while low >= 0 and holds(low):
        low, high, step = max(low - step, -1), low, 2 * step
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
