"""Intervals on sensitivity and specificity that hold at all cut-offs at once: the ROC band."""

from decimal import ROUND_FLOOR, Decimal
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.threshold.draw import one_row_per_group
from riskcert.certificate import Family

_CUTS_PER_CLASS = 128


def roc_band(
    is_positive: NDArray[np.bool_],
    scores: NDArray[np.floating],
    delta: float,
    share: Fraction,
    groups: NDArray[np.intp] | None = None,
    seed: int = 0,
) -> tuple[Family, Family]:
    """Bound both rates from both sides, at the same rising ``threshold`` column.

    The proof covers every real cut-off, so which ones are listed may depend on the scores. With
    groups, each rate counts one random row of its class from each group that has one.
    """
    scores = scores.astype(np.float64, copy=False)
    positives, negatives = (
        np.sort(scores[one_row_per_group(np.flatnonzero(of_class), groups, seed)])
        for of_class in (is_positive, ~is_positive)
    )
    cuts = _cut_offs(np.union1d(_landmarks(positives), _landmarks(negatives)).tolist())

    def family(rate: str, errors: NDArray[np.intp], n: int) -> Family:
        evidence = {"errors": errors, "n": np.full(len(cuts), n), "threshold": cuts}
        return Family.prove(
            rate,
            "clopper-pearson/1",
            evidence,
            delta=delta,
            share=share / 2,
            rule="nested/1",
            side="both",
        )

    return (
        family("sensitivity", positives.searchsorted(cuts), len(positives)),
        family("specificity", len(negatives) - negatives.searchsorted(cuts), len(negatives)),
    )


def _landmarks(ordered: NDArray[np.float64]) -> NDArray[np.float64]:
    """Pick quantiles that crowd towards both ends, where operating points lie."""
    if len(ordered) <= _CUTS_PER_CLASS:
        return ordered
    levels = np.sin(np.linspace(0, np.pi / 2, _CUTS_PER_CLASS)) ** 2
    return ordered[np.rint(levels * (len(ordered) - 1)).astype(np.intp)]


def _cut_offs(landmarks: list[float]) -> NDArray[np.float64]:
    """Put a round number in each gap and beyond both ends, so that no row's score is quoted."""
    if not landmarks:
        return np.zeros(1)
    beyond = landmarks[-1] + max(abs(landmarks[-1]), 1.0)
    return np.array([_roundest(*gap) for gap in pairwise([-np.inf, *landmarks, beyond])])


def _roundest(above: float, at_most: float) -> float:
    if above < 0 <= at_most:
        return 0.0
    top = Decimal(repr(at_most))
    steps = (Decimal(1).scaleb(top.adjusted() - digits) for digits in range(17))
    candidates = (float(top.quantize(step, rounding=ROUND_FLOOR)) for step in steps)
    return next(cut for cut in candidates if cut > above)
