"""Bounds for every member of a fixed class of limited growth, under the 0-1 loss.

Each comes in two forms: from the VC dimension ``d`` of a binary class, and from any proven bound
``log_growth`` on ln G, where G counts the error patterns on the worst set of points of that size.
"""

import math
from bisect import bisect_left

from riskcert.bounds._checks import MAX_ROWS, between, log_inverse, non_negative, whole
from riskcert.bounds._logs import decaying_sum, log_binomial, log_cdf, tail_over_term
from riskcert.bounds._rounding import as_risk, per_row, round_up
from riskcert.bounds.concentration import deviation


def log_sauer(n: int, d: int) -> float:
    """Bound ln of the number of labelings of n points by a class of VC dimension <= d.

    This is ln of the sum of C(n, i) over i <= d (Sauer, 1972; Shelah, 1972).
    """
    return round_up(_log_sauer(whole("n", n, most=2 * MAX_ROWS), d))


def vc_classical(emp: float, n: int, d: int, delta: float) -> float:
    """Bound the error rate by symmetrisation, in the textbook form (Vapnik and Chervonenkis)."""
    return growth_classical(emp, n, _log_sauer(2 * whole("n", n), d), delta)


def vc_massart(emp: float, n: int, d: int, delta: float) -> float:
    """Bound the error rate through Rademacher complexity and Massart's lemma."""
    return growth_massart(emp, n, _log_sauer(whole("n", n), d), delta)


def vc_hypergeometric(errors: int, n: int, d: int, ghost: int, delta: float) -> float:
    """Bound the error rate by inverting a hypergeometric tail: usually the tightest VC bound.

    The size ``ghost`` of the ghost sample (4n is good) must not depend on the observed errors
    (Leboeuf, LeBlanc and Marchand, 2021).
    """
    points = whole("n", n) + whole("ghost", ghost, least=1)
    return growth_hypergeometric(errors, n, _log_sauer(points, d), ghost, delta)


def growth_classical(emp: float, n: int, log_growth: float, delta: float) -> float:
    """Apply `vc_classical` with ``log_growth`` >= ln G(2n)."""
    x = non_negative("log_growth", log_growth) + math.log(2) + log_inverse(delta)
    return as_risk(between("emp", emp) + 4 * deviation(x, whole("n", n)))


def growth_massart(emp: float, n: int, log_growth: float, delta: float) -> float:
    """Apply `vc_massart` with ``log_growth`` >= ln G(n)."""
    n = whole("n", n)
    complexity = math.sqrt(per_row(2 * non_negative("log_growth", log_growth), n))
    return as_risk(between("emp", emp) + complexity + deviation(log_inverse(delta), n))


def growth_hypergeometric(
    errors: int, n: int, log_growth: float, ghost: int, delta: float
) -> float:
    """Apply `vc_hypergeometric` with ``log_growth`` >= ln G(n + ghost)."""
    n, ghost = whole("n", n), whole("ghost", ghost, least=1)
    errors = whole("errors", errors, most=n)
    x = non_negative("log_growth", log_growth) + math.log(4) + log_inverse(delta)
    if errors == n:
        return 1.0
    # The tail is a difference of log-binomials, and inherits their absolute error.
    x += 1e-14 * (log_binomial(n + ghost, n) + x)
    # Before this range the tail is at least 1/2; after it, 0.
    totals = range(errors * (n + ghost) // n + 1, ghost + errors + 1)
    least = totals.start + bisect_left(
        totals, x, key=lambda total: -_log_hypergeometric_tail(errors, n, ghost, total)
    )
    return as_risk(max(1, least - 1 - errors) / ghost)


def _log_sauer(n: int, d: int) -> float:
    d = whole("d", d, most=math.inf)
    if d >= n:
        return n * math.log(2)
    if 2 * d >= n:
        return n * math.log(2) + log_cdf(d, n, 0.5)
    return log_binomial(n, d) + math.log(tail_over_term(d, n, 1.0))


def _log_hypergeometric_tail(errors: int, n: int, ghost: int, total: int) -> float:
    """Return ln P(at most ``errors`` of ``total`` mistakes fall on the n real rows)."""
    top = log_binomial(n, errors) + log_binomial(ghost, total - errors)
    tail = decaying_sum(
        lambda j: j * (ghost - total + j) / ((total - j + 1) * (n - j + 1)),
        errors,
        max(0, total - ghost),
    )
    return top - log_binomial(n + ghost, total) + math.log(tail)
