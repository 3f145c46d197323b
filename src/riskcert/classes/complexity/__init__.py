"""Rademacher complexity, from exact suprema: one module for each kind of class."""

from riskcert.classes.complexity.averages import (
    RademacherAverage,
    RandomLabelEstimate,
    expected_rademacher,
    rademacher,
)
from riskcert.classes.complexity.balls import NormBall
from riskcert.classes.complexity.optimisers import ExactOptimiser

__all__ = [
    "ExactOptimiser",
    "NormBall",
    "RademacherAverage",
    "RandomLabelEstimate",
    "expected_rademacher",
    "rademacher",
]
