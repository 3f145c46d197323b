"""Gaffke's bound on the mean of losses from 0 to 1, which are known by their histogram.

Step 2k of a histogram holds the losses that are k / grid, and step 2k + 1 those between that and
the next grid point. So one histogram can be rounded up for an upper bound, or down for a lower one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert import bounds
from riskcert.certificate.theorems.base import (
    COUNT,
    INDEPENDENT_UNITS,
    NUMBER,
    UNSEEN_ROWS,
    Theorem,
    list_of,
)

# A loss such as 0.1 is taken to be on the grid if it is this close, so each bound adds as much.
SNAP = 2.0**-28


def rounded_up(
    grid: int, steps: Sequence[int], counts: Sequence[int]
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The distinct grid values at or above a histogram's losses, and the count of each."""
    if not grid or len(steps) != len(counts) or max(steps, default=0) > 2 * grid:
        raise ValueError("A histogram has a count for each step, and steps up to twice its grid.")
    points, place = np.unique((np.array(steps, dtype=np.int64) + 1) // 2, return_inverse=True)
    return points / grid, np.bincount(place, counts).astype(np.int64)


def _gaffke(n: int, total: float, variance: float, delta: Any, **histogram: Any) -> Any:
    values, counts = rounded_up(**histogram)
    highest, slack = float(values @ counts), n * 2 * SNAP
    if counts.sum() != n or not highest - n / histogram["grid"] - slack <= total <= highest + slack:
        raise ValueError("The histogram does not fit n and the total.")
    return np.minimum(1.0, bounds.gaffke_array(values, counts, -np.log(delta)) + SNAP)


def _mirror(
    n: int, total: float, grid: int, steps: list[int], counts: list[int], **_: Any
) -> dict[str, Any]:
    mirrored = [2 * grid - step for step in reversed(steps)]
    return {"total": n - total, "steps": mirrored, "counts": counts[::-1]}


GAFFKE = Theorem(
    name="gaffke/1",
    title="Gaffke's bound on a mean",
    statement=(
        "The {n} losses, with sum {total}, are rounded up to multiples of 1/{grid}, and one more "
        "loss of 1 is added. The bound is the value that their mean, under uniformly random "
        "weights, exceeds with probability {delta}."
    ),
    assumptions=(INDEPENDENT_UNITS, UNSEEN_ROWS),
    source="Gaffke, 2005; proved by Vlassis and Thomas, 2026",
    # The total and the variance only describe the losses.
    fields={
        "n": COUNT,
        "total": NUMBER,
        "variance": NUMBER,
        "grid": COUNT,
        "steps": list_of(COUNT),
        "counts": list_of(COUNT),
    },
    upper=lambda delta, **fields: float(_gaffke(**fields, delta=[delta])[0]),
    upper_at_each=_gaffke,
    mirror=_mirror,
)

THEOREMS = (GAFFKE,)
