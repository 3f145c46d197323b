"""Shares of delta. They are fractions, since seven floats 0.05 / 7 add up to more than 0.05."""

import math
from fractions import Fraction
from numbers import Integral, Real

WHOLE = Fraction(1)


def check_delta(delta: object) -> float:
    """Return a usable failure probability, or say what is wrong with it."""
    if not isinstance(delta, Real) or not 0 < float(delta) < 1:
        raise ValueError(f"delta must be between 0 and 1, got {delta!r}; 95% confidence is 0.05.")
    return float(delta)


def delta_per_attempt(delta: object, attempts: object) -> float:
    """What one of several runs may spend, if the best of them is to be kept."""
    if not isinstance(attempts, Integral) or isinstance(attempts, bool) or attempts < 1:
        raise ValueError(f"attempts counts runs, so it is whole and at least 1; got {attempts!r}.")
    return delta_for(check_delta(delta), Fraction(1, int(attempts)))


def check_share(share: object) -> None:
    if not isinstance(share, Fraction) or not 0 <= share <= 1:
        raise ValueError(f"A share of delta must be a Fraction from 0 to 1, got {share!r}.")


def delta_for(delta: float, share: Fraction) -> float:
    """The largest float that is at most ``delta * share``."""
    exact = Fraction(delta) * share
    nearest = float(exact)
    return nearest if nearest <= exact else math.nextafter(nearest, 0.0)
