"""A betting bound that reads only a sample's mean and variance, so row order cannot matter."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The odds of each stake, as multiples of the best odds against a fair coin.
_ODDS = np.array([1.5, 3.75, 9.5, 32.0])
_HIGHEST_ODDS = 32.0
_NEWTON_STEPS = 4
# Covers the floating-point error of the steps below, which is near 1e-15 / stake.
_MARGIN = 1e-9


def moment_betting(
    emp: ArrayLike,
    n: ArrayLike,
    variance: ArrayLike,
    delta: ArrayLike,
    *,
    penalty: ArrayLike = 0.0,
    slack: float = 0.0,
) -> NDArray[np.float64]:
    """Bound the true mean of ``n`` i.i.d. losses in [0, 1], for a fixed ``n``.

    A stake ``b`` below 1 earns ``prod (1 - b x_i) / (1 - b m)``, which has mean 1 when ``m`` is the
    true mean and rises with ``m``. The result is where an even mixture of four stakes earns
    ``1 / delta`` on the worst sample with these moments. The betting view is that of Waudby-Smith
    and Ramdas; the proof is in the manual's page on audits.

    Parameters
    ----------
    emp
        The sample mean, or up to ``slack`` more.
    variance
        At least the mean squared deviation from the sample mean.
    penalty
        Raises the goal to ``exp(penalty) / delta``. The stakes depend on ``n`` and ``delta``
        alone, so they stay fixed even where the penalty is read off the sample.
    """
    mean, count, spread, level, extra = (
        np.asarray(value, dtype=np.float64)[..., None]
        for value in np.broadcast_arrays(emp, n, variance, delta, penalty)
    )
    rows, budget = np.maximum(count, 1), -np.log(level)
    odds = np.minimum(_ODDS * np.sqrt(8 * (1 + budget) / rows), _HIGHEST_ODDS)
    stake = odds / (1 + odds)
    goal = budget + extra + np.log(len(_ODDS))
    start = rows * _least_growth(stake, mean, spread, 1 + slack) - goal

    # Each stake alone gives a bound in closed form. The mixture's log-wealth is convex in m,
    # so Newton's steps from the best of those stay on the safe side of its root.
    bound = np.minimum((-np.expm1(start / rows) / stake).min(axis=-1, keepdims=True), 1.0)
    for _ in range(_NEWTON_STEPS):
        wealth = np.exp(np.maximum(start - rows * np.log1p(-stake * bound), -700))
        total = wealth.sum(axis=-1, keepdims=True)
        slope = (wealth * rows * stake / (1 - stake * bound)).sum(axis=-1, keepdims=True) / total
        bound = bound - np.maximum(np.log(total), 0) / slope
    return np.where(count > 0, np.minimum(bound + _MARGIN, 1.0), 1.0)[..., 0]


def _least_growth(
    stake: NDArray[np.float64], mean: NDArray[np.float64], variance: NDArray[np.float64], top: float
) -> NDArray[np.float64]:
    """The least mean of ``ln(1 - stake x)``: it is met by two values, one of them ``top``."""
    gap = np.maximum(top - mean, 1e-15)
    variance = np.clip(variance, 0, mean * gap)
    at_top = variance / (variance + gap**2)
    other = mean - variance / gap
    return at_top * np.log1p(-stake * top) + (1 - at_top) * np.log1p(-stake * other)
