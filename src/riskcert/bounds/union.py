"""Occam bounds: a union over a countable class that was fixed before the rows were seen."""

import math

from riskcert.bounds._checks import between, log_inverse, non_negative, whole
from riskcert.bounds._rounding import as_risk, per_row, round_up
from riskcert.bounds.binomial import bin_inv
from riskcert.bounds.concentration import deviation
from riskcert.bounds.kl import kl_inverse


def occam(errors: int, n: int, penalty: float, delta: float) -> float:
    """Bound the error rate of any member of a fixed class from its training errors.

    ``penalty`` is ln(1 / prior weight) of the member: ln of the class size for a uniform prior.
    """
    n = whole("n", n)
    return bin_inv(whole("errors", errors, most=n), n, log_cost(penalty, delta))


def occam_kl(emp: float, n: int, penalty: float, delta: float) -> float:
    """Bound as `occam` does, for losses in [0, 1]."""
    return kl_inverse(between("emp", emp), per_row(log_cost(penalty, delta), whole("n", n)))


def occam_hoeffding(emp: float, n: int, penalty: float, delta: float) -> float:
    """Bound as `occam_kl` does, in the looser textbook form."""
    return as_risk(between("emp", emp) + deviation(log_cost(penalty, delta), whole("n", n)))


def size_penalty(k: int) -> float:
    """Return ln((k + 1)(k + 2)), the penalty for a whole number k that the data chose."""
    k = whole("k", k)
    return round_up(math.log((k + 1) * (k + 2)))


def log_cost(penalty: float, delta: float) -> float:
    return non_negative("penalty", penalty) + log_inverse(delta)
