"""Hypothesis classes, their dimensions and their Rademacher complexity."""

from riskcert.classes import families
from riskcert.classes._narrowing import Dimension
from riskcert.classes.certified import CertifiedMember
from riskcert.classes.complexity import (
    RademacherAverage,
    RandomLabelEstimate,
    expected_rademacher,
    rademacher,
)
from riskcert.classes.families import family
from riskcert.classes.finite import FiniteClass
from riskcert.classes.growth import Growth, growth_function
from riskcert.classes.infinite import (
    Boxes,
    HalfSpaces,
    InfiniteClass,
    RealIntervals,
    RealThresholds,
    Stumps,
)
from riskcert.classes.littlestone import littlestone_dimension
from riskcert.classes.margins import certify_margin
from riskcert.classes.selection import best_member
from riskcert.classes.suprema.balls import NormBall
from riskcert.classes.suprema.optimisers import ExactOptimiser
from riskcert.classes.vc import vc_dimension
from riskcert.classes.witnesses import ShatteredTree, shatters, shatters_tree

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
