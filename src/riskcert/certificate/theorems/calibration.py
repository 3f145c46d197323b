"""Bounds on the calibration error in fixed bins: the sum over them of |E[y - p; the bin]|.

That is the largest mean of s (y - p) over all ways to give each bin a sign s. The signs that reach
it are fixed, so a bound from above pays nothing for their number. One from below pays for each.
``total`` is the observed error times ``n``.
"""

import math
from itertools import product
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
from riskcert.certificate.theorems.means import SNAP, rounded_up

MOST_BINS = 12
# Where Chernoff's bound is tried, as parts of the largest exponent that it allows.
_TILTS = 1 / (1 + np.geomspace(1e-3, 1e5, 192))

Histogram = tuple[NDArray[np.float64], NDArray[np.int64]]


def _for_each_pattern(delta: float, bins: int) -> float:
    if not 0 < bins <= MOST_BINS:
        raise ValueError(f"There must be from 1 to {MOST_BINS} bins.")
    return delta / 2**bins


def _gaffke_of(signed: list[list[Histogram]], pattern: NDArray[Any], delta: float) -> float:
    parts = [both[sign] for both, sign in zip(signed, pattern, strict=True)]
    values, counts = map(np.concatenate, zip(*parts, strict=True))
    return bounds.gaffke(values, counts, delta)


def _largest_gaffke(signed: list[list[Histogram]], delta: float) -> float:
    """The largest of Gaffke's bounds, over every choice of one of each bin's two histograms."""
    patterns = np.array(list(product((0, 1), repeat=len(signed))))
    means = np.array([[values @ counts for values, counts in both] for both in signed])
    largest = _gaffke_of(signed, means.argmax(axis=1), delta)
    if largest >= 1:
        return 1.0
    may_exceed = _log_tails(signed, patterns, largest) > math.log(delta) - 1e-6
    return max([largest, *(_gaffke_of(signed, each, delta) for each in patterns[may_exceed])])


def _log_tails(signed: list[list[Histogram]], patterns: NDArray[Any], y: float) -> NDArray[Any]:
    """Chernoff's bound on ln P(Y > y), for the weighted mean Y whose quantile is Gaffke's bound.

    It is a sum over the bins, so it rules out most patterns for less than one exact bound costs.
    """
    z = _TILTS[:, None] / (1 - y)
    terms = np.array([[-np.log1p(z * (y - v)) @ counts for v, counts in both] for both in signed])
    tails = (1 - patterns) @ terms[:, 0] + patterns @ terms[:, 1] - np.log1p(-_TILTS)
    return np.asarray(tails.min(axis=1))


def _by_gaffke(
    n: int,
    total: float,
    grid: int,
    bin_steps: list[list[int]],
    bin_counts: list[list[int]],
    delta: float,
    from_below: bool = False,
) -> float:
    each = _for_each_pattern(delta, len(bin_steps))
    signed = [
        [rounded_up(grid, steps, counts), rounded_up(grid, [2 * grid - s for s in steps], counts)]
        for steps, counts in zip(bin_steps, bin_counts, strict=True)
        if counts
    ]
    sums = np.array([[(2 * values - 1) @ counts for values, counts in both] for both in signed])
    excess = (sums.reshape(-1, 2).max(axis=1).sum() - total) / n
    if sum(map(sum, bin_counts)) != n or not -4 * SNAP <= excess <= 2 / grid + 4 * SNAP:
        raise ValueError("The histograms do not fit n and the total.")
    if not from_below:
        return min(1.0, 2 * (_largest_gaffke(signed, delta) + SNAP) - 1)
    return min(1.0, 2 * (_gaffke_of(signed, sums.argmin(axis=1), each) + SNAP))


def _by_bentkus(n: int, bins: int, total: float, delta: float, from_below: bool = False) -> float:
    each = _for_each_pattern(delta, bins)
    if not 0 <= total <= n:
        raise ValueError("The total must be from 0 to n.")
    seen = min(1.0, (1 + (-total if from_below else total) / n) / 2 + SNAP)
    if from_below:
        return min(1.0, 2 * bounds.bentkus(seen, n, each))
    return 2 * bounds.bentkus(seen, n, delta) - 1


CALIBRATION_GAFFKE = Theorem(
    name="calibration-gaffke/1",
    title="Gaffke's bound on the calibration error",
    statement=(
        "Give each bin a sign s, and each of the {n} rows the loss (1 + s (y - p)) / 2, rounded up "
        "to a multiple of 1/{grid}. With G the largest of Gaffke's bounds at {delta} over all "
        "choices of signs, the bound is 2 G - 1."
    ),
    assumptions=(INDEPENDENT_UNITS, UNSEEN_ROWS, "The bins were chosen without these rows."),
    source="Derived in riskcert's manual from Gaffke's bound",
    # Each bin has the histogram of (1 + y - p) / 2.
    fields={
        "n": COUNT,
        "total": NUMBER,
        "grid": COUNT,
        "bin_steps": list_of(list_of(COUNT)),
        "bin_counts": list_of(list_of(COUNT)),
    },
    upper=_by_gaffke,
    mirror=lambda **_: {"from_below": True},
    metrics=("calibration",),
)

CALIBRATION_BENTKUS = Theorem(
    name="calibration-bentkus/1",
    title="Bentkus's bound on the calibration error",
    statement=(
        "The error in {bins} bins was {total} / {n}. With B Bentkus's bound at {delta} on {n} "
        "losses whose mean is half of 1 plus that, the bound is 2 B - 1. A bound from below "
        "divides delta among all choices of a sign for each bin."
    ),
    assumptions=CALIBRATION_GAFFKE.assumptions,
    source="Derived in riskcert's manual from Bentkus's bound",
    fields={"n": COUNT, "bins": COUNT, "total": NUMBER},
    upper=_by_bentkus,
    upper_columns=np.vectorize(_by_bentkus, otypes=[float]),
    mirror=CALIBRATION_GAFFKE.mirror,
    metrics=("calibration",),
)

THEOREMS = (CALIBRATION_GAFFKE, CALIBRATION_BENTKUS)
