"""Concentration of sums and of functions with bounded differences."""

import math
import sys
from collections.abc import Sequence

import numpy as np

from riskcert.bounds._checks import between, log_inverse, non_negative, positive, whole
from riskcert.bounds._rounding import as_risk, descend, per_row, round_up

Widths = float | Sequence[float]


def azuma(c: Widths, n: int, delta: float) -> float:
    """Bound a sum of n martingale differences with |D_i| <= c_i (Azuma, 1967).

    ``c`` is a half-width: one number, or one for each step. The result is a deviation.
    """
    return round_up(_length(c, n) * math.sqrt(2 * log_inverse(delta)))


def mcdiarmid(c: Widths, n: int, delta: float) -> float:
    """Bound f - Ef when replacing argument i of n moves f by at most c_i (McDiarmid, 1989).

    The arguments are independent. ``c`` is a full width: one number, or one for each argument.
    The result is a deviation, and bounds Ef - f equally.
    """
    return round_up(_length(c, n) * math.sqrt(log_inverse(delta) / 2))


def mcdiarmid_two_sided(c: Widths, n: int, delta: float) -> float:
    """Bound |f - Ef| when replacing argument i of n moves f by at most c_i (McDiarmid, 1989).

    As `mcdiarmid`, with half of delta for each side.
    """
    return round_up(_length(c, n) * math.sqrt((log_inverse(delta) + math.log(2)) / 2))


def hoeffding(emp: float, n: int, delta: float) -> float:
    """Bound the mean of n independent losses in [0, 1] (Hoeffding, 1963)."""
    return as_risk(between("emp", emp) + deviation(log_inverse(delta), whole("n", n)))


def azuma_tail(c: Widths, n: int, t: float) -> float:
    """Bound the chance that martingale differences with |D_i| <= c_i sum to t or more."""
    return _gaussian_tail(t, _length(c, n))


def mcdiarmid_tail(c: Widths, n: int, t: float) -> float:
    """Bound P(f - Ef >= t) when replacing independent argument i moves f by at most c_i."""
    return _gaussian_tail(t, _length(c, n) / 2)


def hoeffding_tail(n: int, t: float, c: Widths = 1.0) -> float:
    """Bound the chance that a mean of n independent terms exceeds its expectation by t or more.

    Term i lies in an interval of length c_i, which is 1 for losses.
    """
    return _gaussian_tail(t, _length(c, n) / (2 * whole("n", n, least=1)))


def bernstein(emp: float, n: int, variance: float, delta: float) -> float:
    """Bound the mean of i.i.d. losses in [0, 1] whose variance is proven to be <= ``variance``.

    An estimated variance does not qualify: use `empirical_bernstein`.
    """
    budget = per_row(log_inverse(delta), whole("n", n))
    return as_risk(between("emp", emp) + bernstein_gap(positive("variance", variance), budget))


def bennett(emp: float, n: int, variance: float, delta: float) -> float:
    """Sharpen `bernstein`, under the same assumptions (Bennett, 1962)."""
    emp, budget = between("emp", emp), per_row(log_inverse(delta), whole("n", n))
    v = max(positive("variance", variance), 1e-300)
    start = bernstein_gap(v, budget)
    # Down here the two bounds agree to ten digits, and Bennett's equation loses as many.
    if start < 1e-4 * v:
        return as_risk(emp + start)

    def newton_step(t: float) -> float:
        return (budget + t) / math.log1p(t / v) - v

    return as_risk(emp + descend(newton_step, start))


def empirical_bernstein(emp: float, n: int, sample_variance: float, delta: float) -> float:
    """Bound the mean of i.i.d. losses in [0, 1] by their own spread (Maurer and Pontil, 2009).

    ``sample_variance`` has n - 1 as its divisor.
    """
    emp, n = between("emp", emp), whole("n", n)
    variance = non_negative("sample_variance", sample_variance)
    x = math.log(2) + log_inverse(delta)
    if n < 2:
        return 1.0
    return as_risk(emp + math.sqrt(2 * variance * x / n) + 7 * x / (3 * (n - 1)))


def deviation(x: float, n: int) -> float:
    """Return Hoeffding's gap between mean and expectation, at failure probability exp(-x)."""
    return math.sqrt(per_row(x, 2 * n))


def bernstein_gap(variance: float, budget: float) -> float:
    return math.sqrt(2 * variance * budget) + budget / 3


def _length(c: Widths, n: int) -> float:
    """Return the root of the sum of the n squared widths."""
    n, widths = whole("n", n), np.asarray(c, dtype=np.float64)
    wrong = widths[~(np.isfinite(widths) & (widths >= 0))]
    if wrong.size:
        raise ValueError(f"c must be finite and at least 0, got {wrong[0]}.")
    if widths.ndim == 0:
        return float(widths) * math.sqrt(n)
    if widths.shape != (n,):
        raise ValueError(f"c must be one width or a list of n={n} widths, got {widths.size}.")
    return math.hypot(*widths.tolist())


def _gaussian_tail(t: float, scale: float) -> float:
    if non_negative("t", t) == 0:
        return 1.0
    if scale == 0:
        return 0.0
    z = float(t) / scale
    return max(as_risk(math.exp(-z * z / 2)), sys.float_info.min)
