"""The sharpest bounds on a mean loss in [0, 1]: Gaffke's, and Bentkus's where rows differ."""

import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from riskcert.bounds._checks import between, log_inverse, non_negative, whole
from riskcert.bounds._dirichlet import DirichletMean
from riskcert.bounds._logs import log_cdf, log_pmf
from riskcert.bounds._rounding import as_risk, descend, least_from, round_up
from riskcert.bounds.binomial import bin_inv
from riskcert.bounds.kl import chernoff_kl


def gaffke(values: ArrayLike, counts: ArrayLike, delta: float) -> float:
    """Bound a mean loss from the losses' histogram: each of `values` was seen `counts` times.

    Holds for i.i.d. losses in [0, 1] and a fixed n. It is the upper delta quantile of the mean of
    the losses and one more loss of 1, under weights that are uniform on the simplex (Gaffke, 2005;
    proved by Vlassis and Thomas, 2026). On 0-1 losses it is `clopper_pearson`.

    Examples
    --------
    >>> 0.2807 < gaffke([0, 0.25, 0.5, 0.75, 1], [90, 60, 26, 14, 10], delta=0.05) < 0.2808
    True
    """
    return float(gaffke_array(values, counts, [log_inverse(delta)])[0])


def gaffke_array(values: ArrayLike, counts: ArrayLike, x: ArrayLike) -> np.ndarray:
    """Return `gaffke` at delta = exp(-x) for each x, much faster than one call for each."""
    values, counts = as_histogram(values, counts)
    distinct, places = np.unique(np.asarray(x, dtype=float), return_inverse=True)
    budgets = [non_negative("x", budget) for budget in distinct]
    n, below_one = int(counts.sum()), values < 1
    values, counts = values[below_one], counts[below_one]
    if len(values) == 0:
        return np.ones(places.shape)
    # The bound moves with the losses when the least of them is moved to 0 and 1 stays in place.
    least, ones = values[0], n - int(counts.sum())
    if len(values) == 1:
        bounds = [bin_inv(ones, n, budget) for budget in budgets]
    else:
        stretched = np.append((values - least) / (1 - least), 1.0)
        law = DirichletMean(stretched, np.append(counts, ones + 1))
        bounds = [as_risk(law.quantile(budget)) for budget in budgets]
    return np.minimum(1.0, round_up(least) + (1 - least) * np.array(bounds))[places]


def as_histogram(values: ArrayLike, counts: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Check a histogram, and return the distinct values that occur, rising, with their counts."""
    values, counts = np.asarray(values, dtype=float), np.asarray(counts, dtype=float)
    if values.ndim != 1 or values.shape != counts.shape:
        raise ValueError(
            "values and counts must be two lists of the same length, "
            f"got {values.size} values and {counts.size} counts."
        )
    for value in values[~((values >= 0) & (values <= 1))]:
        between("values", value)
    for count in counts[~((counts >= 0) & (counts == np.floor(counts)))]:
        whole("counts", count)
    whole("The sum of the counts", counts.sum())
    distinct, places = np.unique(values[counts > 0], return_inverse=True)
    return distinct, np.bincount(places, counts[counts > 0])


def bentkus(emp: float, n: int, delta: float) -> float:
    """Bound the average of the means of n independent losses in [0, 1], which may all differ.

    It also holds for a fixed average of such sample means, such as one minus the AUC. With
    B ~ Bin(n, p), it is the largest p at which E max(0, t - B) >= delta (t - n emp) for every
    whole t above n emp. It is never above `chernoff_kl`.
    """
    emp, n, x = between("emp", emp), whole("n", n), log_inverse(delta)
    total = n * emp
    if total >= n:
        return 1.0

    first = t = math.floor(total) + 1

    def newton_step(p: float) -> float:
        nonlocal t
        part = cache(lambda k: _lower_part(k, n, p))
        # The best t is the first at which E[B | B <= t] reaches the total; any other is valid.
        t = least_from(lambda k: k >= n or (k >= first and part(k)[1] >= total), t)
        log_chance, mean = part(t - 1)
        log_ratio = log_chance + math.log1p((total - mean) / (t - total))
        return p + (log_ratio + x) * (1 - p) * (t - mean) / (n - mean)

    start = chernoff_kl(emp, n, delta)
    return min(start, as_risk(descend(newton_step, start)))


def _lower_part(k: int, n: int, p: float) -> tuple[float, float]:
    """Return ln P(B <= k) and E[B | B <= k], for B ~ Bin(n, p) and k < n."""
    log_chance = log_cdf(k, n, p)
    return log_chance, p * (n - (n - k) * math.exp(log_pmf(k, n, p) - log_chance))
