"""Good members of classes that are too hard to search exactly.

A VC bound holds for every member, so it does not matter that these may miss the best one.
"""

import math
import warnings

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.complexity.cuts import IntervalLosses
from riskcert.classes.hypotheses.members import Box, Features, HalfSpace
from riskcert.classes.hypotheses.samples import Labels

_MOST_SWEEPS = 20


def good_box(features: Features, rows: NDArray[np.float64], positive: Labels) -> Box:
    """Start from the smallest box around the positives, and make each side in turn the best."""
    lower = rows[positive].min(axis=0, initial=math.inf)
    upper = rows[positive].max(axis=0, initial=-math.inf)
    met = (rows >= lower) & (rows <= upper)
    errors = len(rows) + 1
    for _ in range(_MOST_SWEEPS):
        missed = features.count - met.sum(axis=1)
        for feature, column in enumerate(rows.T):
            missed -= ~met[:, feature]
            others = missed == 0
            side = IntervalLosses(Features(1), column[others, None], positive[others]).best()
            (lower[feature],), (upper[feature],) = side.lower, side.upper
            met[:, feature] = side.predict(column)
            missed += ~met[:, feature]
        before, errors = errors, int(np.count_nonzero((missed == 0) != positive))
        if errors >= before:
            break
    return Box(features, tuple(lower.tolist()), tuple(upper.tolist()))


def good_half_space(features: Features, rows: NDArray[np.float64], positive: Labels) -> HalfSpace:
    """The best, by errors, of the constants and a few logistic regressions."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    found = [HalfSpace(features, np.zeros(features.count), side) for side in (-1.0, 1.0)]
    if positive.any() and not positive.all():
        # Unlike other preprocessing this is free: the result is a half-space of the raw rows.
        centre, spread = rows.mean(axis=0), rows.std(axis=0)
        spread[spread == 0] = 1.0
        for strength in (1e-2, 1.0, 1e2, 1e6):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                fit = LogisticRegression(C=strength, tol=1e-8, max_iter=300)
                fit.fit((rows - centre) / spread, positive)
            weights = fit.coef_[0] / spread
            found.append(HalfSpace(features, weights, float(fit.intercept_[0] - weights @ centre)))
    return min(found, key=lambda member: np.count_nonzero(member.predict(rows) != positive))
