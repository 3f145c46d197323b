"""Hypothesis classes, their dimensions and their Rademacher complexity."""

from riskcert.classes.certified import CertifiedMember
from riskcert.classes.complexity import (
    RademacherAverage,
    RandomLabelEstimate,
    expected_rademacher,
    rademacher,
)
from riskcert.classes.finite import FiniteClass
from riskcert.classes.infinite import (
    Boxes,
    HalfSpaces,
    InfiniteClass,
    RealIntervals,
    RealThresholds,
    Stumps,
)
from riskcert.classes.margins import certify_margin
from riskcert.classes.selection import best_member
from riskcert.classes.suprema.balls import NormBall
from riskcert.classes.suprema.optimisers import ExactOptimiser

__all__ = [
    "Boxes",
    "CertifiedMember",
    "ExactOptimiser",
    "FiniteClass",
    "HalfSpaces",
    "InfiniteClass",
    "NormBall",
    "RademacherAverage",
    "RandomLabelEstimate",
    "RealIntervals",
    "RealThresholds",
    "Stumps",
    "best_member",
    "certify_margin",
    "expected_rademacher",
    "rademacher",
]
