"""Theorems for losses between 0 and 1 that are known by their sum and their variance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert import bounds
from riskcert.bounds.moments import moment_betting
from riskcert.certificate.theorems.base import (
    COUNT,
    INDEPENDENT_UNITS,
    NUMBER,
    UNSEEN_ROWS,
    Theorem,
)

# Losses are added up in fixed point, so ``total / n`` may miss their mean by this much.
ROUNDING = 2.0**-29


def _moments(
    total: Any, variance: Any, n: Any, delta: Any, penalty: Any = 0.0
) -> NDArray[np.float64]:
    if np.any((total < 0) | (total > n) | (variance < 0)):
        raise ValueError("The total must be between 0 and n, and the variance at least 0.")
    mean = total / n + ROUNDING
    return moment_betting(mean, n, variance, delta, penalty=penalty, slack=2 * ROUNDING)


def _binomial_or_moments(total: Any, variance: Any, fractional: Any, n: Any, delta: Any) -> Any:
    columns = total, variance, fractional, n, delta
    total, variance, fractional, n, delta = np.broadcast_arrays(*map(np.atleast_1d, columns))
    whole, upper = fractional == 0, np.ones(len(n))
    if np.any((fractional < 0) | (fractional > n) | (whole & (total != np.floor(total)))):
        raise ValueError("The count of fractional losses does not fit their total and n.")
    errors = total[whole].astype(np.int64)
    upper[whole] = bounds.clopper_pearson_array(errors, n[whole], delta[whole])
    rest = ~whole
    # The price of letting the data say whether the losses are all 0 or 1.
    price = np.log(2 * n[rest] / fractional[rest])
    upper[rest] = _moments(total[rest], variance[rest], n[rest], delta[rest], price)
    return upper


MOMENTS = Theorem(
    name="moment-betting/1",
    title="Betting bound from a mean and a variance",
    statement=(
        "The bound is the least mean m at which four fixed bets against m multiply the stake by "
        "1 / {delta}, on any {n} losses with sum {total} and variance at most {variance}."
    ),
    assumptions=(INDEPENDENT_UNITS, UNSEEN_ROWS),
    source="Betting as in Waudby-Smith and Ramdas, 2024; this form is proved in the manual",
    fields={"total": NUMBER, "variance": NUMBER, "n": COUNT},
    upper=lambda total, variance, n, delta: float(_moments(total, variance, n, delta)),
    upper_columns=_moments,
    mirror=lambda total, n, **_: {"total": n - total},
)

SCORES = Theorem(
    name="binomial-or-betting/1",
    title="Bound for scores between 0 and 1",
    statement=(
        "Of {n} losses with sum {total} and variance at most {variance}, {fractional} are neither "
        "0 nor 1. With none, the bound is the exact binomial one at {delta}. Otherwise it is the "
        "betting bound from those moments, with the goal 2 * {n} / ({fractional} * {delta})."
    ),
    assumptions=MOMENTS.assumptions,
    source="Proved in the manual",
    fields={"total": NUMBER, "variance": NUMBER, "fractional": COUNT, "n": COUNT},
    upper=lambda **fields: float(_binomial_or_moments(**fields)[0]),
    upper_columns=_binomial_or_moments,
    mirror=MOMENTS.mirror,
)

THEOREMS = (MOMENTS, SCORES)
