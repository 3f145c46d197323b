"""Lower bounds: an upper bound on the mean of 1 - loss, taken from 1.

Each holds under the assumptions of the upper bound of the same name, and spends its own delta.
"""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from riskcert.bounds._checks import between, whole
from riskcert.bounds._rounding import MARGIN
from riskcert.bounds.binomial import clopper_pearson
from riskcert.bounds.concentration import hoeffding
from riskcert.bounds.kl import chernoff_kl
from riskcert.bounds.means import as_histogram, gaffke
from riskcert.bounds.sequential import as_losses, betting, martingale_mixture
from riskcert.bounds.union import occam

Bound = TypeVar("Bound", float, np.ndarray)


def complement(upper: Bound) -> Bound:
    """Turn an upper bound on a rate, or an array of them, into a lower bound on 1 - rate."""
    return (1 - upper) * (1 - MARGIN)


def clopper_pearson_lower(errors: int, n: int, delta: float) -> float:
    """Bound an error rate from below, under the assumptions of `clopper_pearson`."""
    return complement(clopper_pearson(_successes(errors, n), n, delta))


def gaffke_lower(values: ArrayLike, counts: ArrayLike, delta: float) -> float:
    """Bound a mean loss from below, under the assumptions of `gaffke`."""
    values, counts = as_histogram(values, counts)
    return complement(gaffke(1 - values, counts, delta))


def chernoff_kl_lower(emp: float, n: int, delta: float) -> float:
    """Bound a mean loss from below, under the assumptions of `chernoff_kl`."""
    return complement(chernoff_kl(1 - between("emp", emp), n, delta))


def hoeffding_lower(emp: float, n: int, delta: float) -> float:
    """Bound a mean loss from below, under the assumptions of `hoeffding`."""
    return complement(hoeffding(1 - between("emp", emp), n, delta))


def betting_lower(losses: ArrayLike, delta: float) -> float:
    """Bound a mean loss from below, under the assumptions of `betting`."""
    return complement(betting(1 - as_losses(losses), delta))


def martingale_mixture_lower(total: float, n: int, etas: Sequence[float], delta: float) -> float:
    """Bound a drifting mean from below, under the assumptions of `martingale_mixture`."""
    n = whole("n", n)
    return complement(martingale_mixture(n - between("total", total, most=n), n, etas, delta))


def occam_lower(errors: int, n: int, penalty: float, delta: float) -> float:
    """Bound an error rate from below, under the assumptions of `occam`."""
    return complement(occam(_successes(errors, n), n, penalty, delta))


def _successes(errors: int, n: int) -> int:
    n = whole("n", n)
    return n - whole("errors", errors, most=n)
