"""An estimate of the sample that would settle an undecided comparison."""

import numpy as np

from riskcert.bounds.planning import rows_for_mean, two_point_bound
from riskcert.certificate import THEOREMS, Claim
from riskcert.certificate.histograms import grid_for

# The chance of a verdict at the estimated number of rows.
SETTLING_POWER = 0.8
# An observed mean this close to the limit is the limit, but for rounding.
_NO_GAP = 1e-8


def rows_to_settle(claim: Claim, margin: float) -> int | None:
    """``claim`` is on a difference, and ``margin`` is on the scale of losses."""
    evidence = claim.evidence
    mean, limit = evidence["total"] / claim.n, (1 + margin) / 2
    variance, delta, theorem = evidence["variance"], claim.delta / 2, THEOREMS[claim.theorem]
    is_passing, rounding = mean <= limit, 0.0
    if not is_passing:
        mean, limit = 1 - mean, 1 - limit
    if "steps" in evidence:
        # An odd step lies between two marks of the grid, and counts as the less welcome one.
        steps = np.array(evidence["steps"])
        marks = (steps + 1) // 2 if is_passing else (2 * evidence["grid"] - steps + 1) // 2
        rounding = np.average(marks, weights=evidence["counts"]) - mean * evidence["grid"]

    def bound(n: int, seen: float) -> float:
        if "steps" in evidence:
            return two_point_bound(n, seen + rounding / grid_for(n), variance**0.5, delta)
        sums = {"n": n, "total": n * seen, "variance": variance, "fractional": n}
        return theorem.upper(**theorem.arguments(sums), delta=delta)

    if limit - mean < _NO_GAP:
        return None
    try:
        return max(rows_for_mean(bound, limit, mean, variance**0.5, SETTLING_POWER), claim.n)
    except ValueError:
        return None
