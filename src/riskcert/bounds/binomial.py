"""The exact binomial bound, on which every sharp bound for the 0-1 loss rests."""

import math
from typing import Any

import numpy as np
from scipy.special import betainc, betaincinv

from riskcert.bounds._checks import log_inverse, non_negative, whole
from riskcert.bounds._logs import log_cdf, log_pmf
from riskcert.bounds._rounding import as_risk, descend
from riskcert.bounds.kl import kl_inverse

# SciPy works with 1 - p, which costs a small p its digits, and its far tails underflow.
_SCIPY_LEAST_RISK = 2e-5
_SCIPY_LOG_TAILS = (0.1, 230.0)
_SCIPY_RESIDUAL = 2e-11


def clopper_pearson(errors: int, n: int, delta: float) -> float:
    """Bound the error rate of one fixed classifier from its mistakes on n held-out rows.

    Holds for i.i.d. rows that had no part in choosing the classifier, and a fixed n. Solves
    P(Bin(n, p) <= errors) = delta for p (Clopper and Pearson, 1934).

    Examples
    --------
    >>> 0.0295 < clopper_pearson(0, 100, delta=0.05) < 0.0296
    True
    """
    n = whole("n", n)
    return bin_inv(whole("errors", errors, most=n), n, log_inverse(delta))


def bin_inv(errors: int, n: int, x: float) -> float:
    """Return the p with P(Bin(n, p) <= errors) = exp(-x), and 1 if errors >= n.

    The tail is given by its logarithm, since union bounds ask for tails that underflow.
    """
    errors, n, x = whole("errors", errors), whole("n", n), non_negative("x", x)
    if errors >= n or x == math.inf:
        return 1.0
    if errors == 0 or x == 0:
        return as_risk(-math.expm1(-x / n))
    if scipy_reaches(x):
        root, confirmed = scipy_root(float(errors), float(n), x)
        if confirmed:
            return as_risk(float(root))

    def newton_step(p: float) -> float:
        # Taken in -ln(1 - p), whose density is log-concave.
        log_tail = log_cdf(errors, n, p)
        slope = (n - errors) * math.exp(log_pmf(errors, n, p) - log_tail)
        return p - (1 - p) * math.expm1((-log_tail - x) / slope)

    return as_risk(descend(newton_step, kl_inverse(errors / n, x / n)))


def scipy_reaches(x: Any) -> Any:
    return (x >= _SCIPY_LOG_TAILS[0]) & (x <= _SCIPY_LOG_TAILS[1])


def scipy_root(errors: Any, n: Any, x: Any) -> tuple[Any, Any]:
    """Return SciPy's quantile, and whether putting it back into the tail confirms it.

    The log tail is concave in p and 0 at 0, so the relative error of p is at most that of x.
    """
    tail = np.exp(-x)
    survival = betaincinv(n - errors, errors + 1, tail)
    residual = abs(betainc(n - errors, errors + 1, survival) - tail)
    root = 1 - survival
    return root, (residual <= _SCIPY_RESIDUAL * x * tail) & (root >= _SCIPY_LEAST_RISK)
