"""Hypothesis classes, their dimensions and their Rademacher complexity."""

from riskcert.classes import families
from riskcert.classes.certify import CertifiedMember, best_member, certify_margin
from riskcert.classes.complexity import (
    ExactOptimiser,
    NormBall,
    RademacherAverage,
    RandomLabelEstimate,
    expected_rademacher,
    rademacher,
)
from riskcert.classes.dimensions import (
    Dimension,
    Growth,
    ShatteredTree,
    growth_function,
    littlestone_dimension,
    shatters,
    shatters_tree,
    vc_dimension,
)
from riskcert.classes.families import family
from riskcert.classes.hypotheses import (
    Boxes,
    FiniteClass,
    HalfSpaces,
    InfiniteClass,
    RealIntervals,
    RealThresholds,
    Stumps,
)

__all__ = [
    "Boxes",
    "CertifiedMember",
    "Dimension",
    "ExactOptimiser",
    "FiniteClass",
    "Growth",
    "HalfSpaces",
    "InfiniteClass",
    "NormBall",
    "RademacherAverage",
    "RandomLabelEstimate",
    "RealIntervals",
    "RealThresholds",
    "ShatteredTree",
    "Stumps",
    "best_member",
    "certify_margin",
    "expected_rademacher",
    "families",
    "family",
    "growth_function",
    "littlestone_dimension",
    "rademacher",
    "shatters",
    "shatters_tree",
    "vc_dimension",
]
