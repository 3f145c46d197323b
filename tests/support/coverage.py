"""Judging how often a bound misses: by a binomial test that checks its own power, or exactly."""

import math
from fractions import Fraction

from scipy.stats import binom

FALSE_ALARMS, POWER = 0.005, 0.9


def _allowed(runs, rate):
    return binom.isf(FALSE_ALARMS, runs, rate) if rate else 0


def assert_covers(misses, runs, delta, rate=None, sees=1.5):
    """Assert that the misses fit delta, and that the runs would show ``sees`` times as many.

    That takes about 90 runs at a delta of 0.4, and 270 at 0.2. A cautious bound needs far fewer:
    give the lower ``rate`` that it is known to keep, and it is held to that.
    """
    rate = delta if rate is None else rate
    allowed = _allowed(runs, rate)
    assert rate <= delta
    assert binom.sf(allowed, runs, sees * delta) >= POWER, f"{runs} runs are too few to tell"
    assert misses <= allowed, f"{misses} misses in {runs} runs refute a rate of {rate}"


def assert_misses_too_often(misses, runs, delta):
    """For a route that is wrong on purpose, to show that the problem would expose one."""
    assert misses > _allowed(runs, delta), f"{misses} misses in {runs} runs fit a rate of {delta}"


def worst_chance_of_miss(uppers):
    """The exact chance for 0-1 losses, from the bound at each count of errors from 0 to n.

    It is worst where the true risk sits just above a reported bound.
    """
    n = len(uppers) - 1

    def chance(risk):
        missed = (k for k, upper in enumerate(uppers) if upper < risk)
        return sum(math.comb(n, k) * risk**k * (1 - risk) ** (n - k) for k in missed)

    risks = [Fraction(math.nextafter(upper, 1)) for upper in uppers if upper < 1]
    return max(map(chance, risks), default=0)


def assert_spends_exactly(uppers, delta):
    assert 0.99 * delta < worst_chance_of_miss(uppers) <= delta
