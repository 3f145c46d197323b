"""Several bounds in one: Fisher's combination with Good's weights, on a grid.

Suppose that the i-th of K bounds rises with a budget x, and fails with probability at most
exp(-x) given the data behind the earlier ones. Then any g that rises in each of the K numbers is
at most its largest value over the rows of `budget_splits`, except with probability delta.
"""

import heapq
import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from riskcert.bounds._checks import between, log_inverse, positive, whole
from riskcert.bounds._dirichlet import DirichletMean
from riskcert.bounds._rounding import round_up
from riskcert.bounds.binomial import bin_inv

_MOST_STEPS = 10**6
# Beside this many zeros, Dirichlet weights are independent exponentials over it, to 15 digits.
_ZEROS = 1e30


def exponential_sum_quantile(weights: Sequence[float], delta: float) -> float:
    """Return the upper delta quantile of a weighted sum of independent standard exponentials."""
    x, weights = log_inverse(delta), [positive("weights", w) for w in weights]
    if not weights:
        raise ValueError("weights must hold at least one number.")
    largest = max(weights)
    values = np.array([0.0, *weights]) / largest
    law = DirichletMean(values, np.array([_ZEROS] + [1.0] * len(weights)))
    return round_up(law.quantile(x) * _ZEROS * largest)


def budget_splits(weights: Sequence[float], steps: int, delta: float) -> np.ndarray:
    """Return the budgets to maximise over: a row for each split, and a column for each bound.

    The weights and steps must be fixed beforehand. Two bounds give `steps` rows.
    """
    units, cuts = _step_budgets(weights, steps, delta), len(weights) - 1
    total = int(steps) + cuts
    whole("The number of splits", math.comb(total - 1, cuts), most=_MOST_STEPS)
    return np.diff([(0, *cut, total) for cut in combinations(range(1, total), cuts)]) * units


def combined_rates(
    errors: Sequence[int],
    n: Sequence[int],
    coefficients: Sequence[float],
    weights: Sequence[float],
    steps: int,
    delta: float,
) -> float:
    """Bound the sum of several error rates, each times its coefficient, with one delta for all.

    Holds if the rates are counted on disjoint sets of independent rows, and the coefficients,
    weights and steps are fixed beforehand. Good weights are sqrt(coefficient / sqrt(n)), and
    32 steps for each rate are enough. The sum is not clipped to 1.

    Examples
    --------
    >>> 0.1449 < combined_rates([10, 20], [100, 200], [0.5, 0.5], [1, 1], 64, 0.05) < 0.145
    True
    """
    if not len(errors) == len(n) == len(coefficients) == len(weights):
        raise ValueError("errors, n, coefficients and weights must be lists of the same length.")
    log_inverse(delta)
    steps = whole("steps", steps, 1, _MOST_STEPS)
    n = [whole("n", rows) for rows in n]
    errors = [whole("errors", count, most=rows) for count, rows in zip(errors, n, strict=True)]
    coefficients = [between("coefficients", c, most=1e300) for c in coefficients]
    unseen = round_up(math.fsum(c for c, rows in zip(coefficients, n, strict=True) if rows == 0))
    seen = [i for i, rows in enumerate(n) if rows > 0 and coefficients[i] > 0]
    if not seen:
        return unseen
    units = dict(zip(seen, _step_budgets([weights[i] for i in seen], steps, delta), strict=True))

    def term(i: int, taken: int) -> float:
        return coefficients[i] * bin_inv(errors[i], n[i], taken * units[i])

    # A Beta law is log-concave, so each term is concave in its budget, and the largest sum comes
    # from giving each step to the term that it raises most.
    terms = {i: term(i, 1) for i in seen}
    offers = sorted((terms[i] - term(i, 2), i, 2) for i in seen)
    for _ in range(steps - 1):
        _, i, taken = offers[0]
        terms[i] = term(i, taken)
        heapq.heapreplace(offers, (terms[i] - term(i, taken + 1), i, taken + 1))
    return unseen + math.fsum(terms.values())


def _step_budgets(weights: Sequence[float], steps: int, delta: float) -> np.ndarray:
    """Return the budget that one step gives each bound."""
    step = exponential_sum_quantile(weights, delta) / whole("steps", steps, 1, _MOST_STEPS)
    return np.array([step / float(weight) for weight in weights])
