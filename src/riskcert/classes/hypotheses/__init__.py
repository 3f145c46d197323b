"""Classes of hypotheses, their members, and the samples that they read."""

from riskcert.classes.hypotheses.finite import FiniteClass
from riskcert.classes.hypotheses.infinite import (
    Boxes,
    HalfSpaces,
    InfiniteClass,
    RealIntervals,
    RealThresholds,
    Stumps,
)

__all__ = [
    "Boxes",
    "FiniteClass",
    "HalfSpaces",
    "InfiniteClass",
    "RealIntervals",
    "RealThresholds",
    "Stumps",
]
