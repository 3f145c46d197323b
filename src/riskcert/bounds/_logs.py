"""Binomial coefficients and tails in logs, free of underflow and of lgamma's cancellation."""

import math
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from riskcert.bounds._checks import whole

_HALF_LOG_TAU = math.log(math.tau) / 2
_NEGLIGIBLE = 1e-22


def log_binomial(n: int, k: int) -> float:
    """Return ln C(n, k), to about 14 digits at any size.

    It is not rounded up, so it may be subtracted as well as added. The margin of the bound that
    takes it covers its error.
    """
    n = whole("n", n, most=math.inf)
    k = whole("k", k, most=n)
    k = min(k, n - k)
    if k == 0:
        return 0.0
    return k * math.log(n / k) - (n - k) * math.log1p(-k / n) + _log_peak(k, n)


def divergence(q: Any, p: Any, maths: ModuleType = math) -> Any:
    """Return kl(q, p) for q in (0, 1), from the gap p - q so that near neighbours keep digits."""
    gap = p - q
    return -q * maths.log1p(gap / q) - (1 - q) * maths.log1p(-gap / (1 - q))


def log_pmf(k: int, n: int, p: float) -> float:
    """Return ln P(Bin(n, p) = k), by Loader's saddle-point form where terms would cancel."""
    if k in (0, n) or p < k / n / 2:
        return log_binomial(n, k) + k * math.log(p) + (n - k) * math.log1p(-p)
    return _log_peak(k, n) - n * divergence(k / n, p)


def log_cdf(k: int, n: int, p: float) -> float:
    """Return ln P(Bin(n, p) <= k) for k < n, summing whichever tail is the smaller."""
    if k <= n * p:
        return log_pmf(k, n, p) + math.log(tail_over_term(k, n, (1 - p) / p))
    above = math.exp(log_pmf(k + 1, n, p)) * tail_over_term(n - k - 1, n, p / (1 - p))
    return math.log1p(-above)


def tail_over_term(k: int, n: int, odds: float) -> float:
    """Return the sum over j <= k of C(n, j) odds^(k - j) / C(n, k), for k at or below the mode."""
    return decaying_sum(lambda j: j * odds / (n + 1 - j), k, 0)


def decaying_sum(ratio: Callable[[np.ndarray], np.ndarray], top: int, bottom: int) -> float:
    """Sum terms from index ``top`` (worth 1) down to ``bottom``; term j-1 is ratio(j) of term j."""
    total = last = 1.0
    size = 256
    while top > bottom and last > _NEGLIGIBLE:
        stop = max(bottom, top - size)
        terms = ratio(np.arange(top, stop, -1.0)).cumprod()
        total += last * float(terms.sum())
        last *= float(terms[-1])
        top, size = stop, min(2 * size, 1 << 16)
    return total


def _log_peak(k: int, n: int) -> float:
    """Return ln P(Bin(n, k/n) = k) for 0 < k < n."""
    corrections = _stirling_error(n) - _stirling_error(k) - _stirling_error(n - k)
    return corrections + math.log(n / (k * (n - k))) / 2 - _HALF_LOG_TAU


def _stirling_error(n: int) -> float:
    """Return ln n! less Stirling's formula."""
    if n < 16:
        return math.log(math.factorial(n) / n**n / math.sqrt(n)) + n - _HALF_LOG_TAU
    x = 1 / (n * n)
    return (1 / 12 - x * (1 / 360 - x * (1 / 1260 - x * (1 / 1680 - x / 1188)))) / n
