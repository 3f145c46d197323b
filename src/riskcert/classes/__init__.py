"""Hypothesis classes, their dimensions and their Rademacher complexity."""

from riskcert.classes.finite import FiniteClass
from riskcert.classes.infinite import (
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
