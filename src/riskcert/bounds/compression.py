"""Bounds for a predictor that is rebuilt from k of the n rows.

``errors`` and ``emp`` are those of the rebuilt predictor on the n - k rows that were not kept.
"""

import math

from riskcert.bounds._checks import between, log_inverse, whole
from riskcert.bounds._logs import log_binomial, log_cdf, log_pmf
from riskcert.bounds._rounding import NEARLY_ONE, as_risk, descend, per_row
from riskcert.bounds.binomial import bin_inv
from riskcert.bounds.concentration import deviation
from riskcert.bounds.kl import kl_inverse
from riskcert.bounds.union import log_cost


def compression_classical(n: int, k: int, delta: float) -> float:
    """Bound the error rate of a scheme that keeps at most a fixed k rows and errs on no other."""
    n, k = _sizes(n, k)
    return as_risk(per_row(_log_subsets(n, k) + log_inverse(delta), n - k))


def compression_agnostic(errors: int, n: int, k: int, delta: float) -> float:
    """Bound as `compression_classical` does, with errors allowed on the other rows."""
    return _agnostic(errors, n, k, delta, looseness=1)


def compression_as_stated(errors: int, n: int, k: int, delta: float) -> float:
    """Bound as `compression_agnostic`, with the looser constant in Zhivotovskiy's notes."""
    return _agnostic(errors, n, k, delta, looseness=2)


def compression_binomial(errors: int, n: int, k: int, penalty: float, delta: float) -> float:
    """Bound the error rate of any scheme by the exact binomial tail (Langford, 2005).

    ``penalty`` pays for a size that the data chose (`size_penalty`) and for any message.
    """
    n, k = _sizes(n, k)
    x = log_binomial(n, k) + log_cost(penalty, delta)
    return bin_inv(whole("errors", errors, most=n), n - k, x)


def compression_kl(emp: float, n: int, k: int, penalty: float, delta: float) -> float:
    """Bound as `compression_binomial` does, for losses in [0, 1]."""
    n, k = _sizes(n, k)
    x = log_binomial(n, k) + log_cost(penalty, delta)
    return kl_inverse(between("emp", emp), per_row(x, n - k))


def stable_classical(n: int, k: int, penalty: float, delta: float) -> float:
    """Bound the error rate of a stable scheme that errs on no other row.

    ``penalty`` is 0 for a fixed k (Bousquet, Hanneke, Moran and Zhivotovskiy, 2020), and
    `size_penalty` for the observed one (Hanneke and Kontorovich, 2021).
    """
    n, k = _sizes(n, k)
    return as_risk(per_row(2 * (k * math.log(4) + log_cost(penalty, delta)), n - 2 * k))


def stable_blocks(errors: int, n: int, k: int, blocks: int, penalty: float, delta: float) -> float:
    """Bound the error rate of a stable scheme, with errors allowed on the other rows.

    ``blocks`` may depend on n, k and delta only; ``penalty`` is as in `stable_classical`.
    """
    n, k = _sizes(n, k)
    errors, x = whole("errors", errors, most=n), log_cost(penalty, delta)
    if k == n:
        return 1.0
    blocks = whole("blocks", blocks, least=k + 1, most=n)
    return bin_inv(errors, (blocks - k) * (n // blocks), log_binomial(blocks, k) + x)


def preferent(n: int, k: int, delta: float) -> float:
    """Bound the error rate of a stable learner that keeps k rows and errs on no other.

    k is the observed size and costs no penalty; rows that the learner gets wrong may be added to
    it. Solves delta P(Bin(n, p) > k) = n p P(Bin(n, p) = k) (Campi and Garatti, 2023).
    """
    n, k = _sizes(n, k)
    # The two sides are compared to 14 digits, which a delta next to 1 would use up.
    x = max(log_inverse(delta), 1e-6) + 1e-13
    if k >= n * NEARLY_ONE:
        return 1.0

    def newton_step(p: float) -> float:
        # Taken in -ln(1 - p), where the ratio of the two sides is a sum of exponentials.
        log_odds = math.log(-math.expm1(log_cdf(k, n, p))) - log_pmf(k, n, p)
        slope = (n - k) * (1 + math.exp(-log_odds)) - (k + 1) * (1 - p) / p
        return p - (1 - p) * math.expm1((log_odds - math.log(n * p) - x) / slope)

    return as_risk(descend(newton_step, kl_inverse(k / n, (x + math.log(2 * n)) / n)))


def _sizes(n: int, k: int) -> tuple[int, int]:
    n = whole("n", n)
    return n, min(whole("k", k), n)


def _log_subsets(n: int, k: int) -> float:
    """Return k ln(e n / k), which bounds ln of the number of sets of at most k rows."""
    return k * (1 + math.log(n / k)) if k else 0.0


def _agnostic(errors: int, n: int, k: int, delta: float, looseness: int) -> float:
    n, k = _sizes(n, k)
    gap = deviation(looseness * (_log_subsets(n, k) + log_inverse(delta)), n - k)
    return as_risk(per_row(whole("errors", errors, most=n), n - k) + gap)


def scenario(n: int, d: int, delta: float) -> float:
    """Bound the chance that a new scenario breaks the optimum of a convex program.

    Holds for a feasible convex program in d variables with n i.i.d. scenarios as constraints,
    whose optimum is unique and found exactly (Campi and Garatti, 2008). It is for planning.
    """
    return bin_inv(whole("d", d, 1) - 1, n, log_inverse(delta))
