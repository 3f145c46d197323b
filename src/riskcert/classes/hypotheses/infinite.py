"""Infinite classes, whose dimensions and growth functions are known by proof."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from riskcert._util.arguments import whole_number


def sauer(n: int, d: int) -> int:
    """The most labellings that a class of VC dimension ``d`` gives ``n`` points (Sauer-Shelah)."""
    total, subsets = 0, 1
    for size in range(min(d, n) + 1):
        total, subsets = total + subsets, subsets * (n - size) // (size + 1)
    return total


class InfiniteClass(ABC):
    """Binary functions whose dimensions are known by proof, since no search could find them.

    A subclass must state ``vc`` and ``littlestone``, as attributes or properties.

    Parameters
    ----------
    features
        How many values make a point.
    """

    features = 1

    def __init__(self, features: int = 1) -> None:
        self.features = features

    @property
    @abstractmethod
    def vc(self) -> int:
        """The VC dimension."""

    @property
    @abstractmethod
    def littlestone(self) -> float:
        """The Littlestone dimension, which may be ``math.inf``."""

    def dimensions(self) -> tuple[int, float]:
        """The two stated dimensions, after a check that a class can have them."""
        name, deepest = type(self).__name__, self.littlestone
        vc = whole_number(self.vc, f"{name}.vc", 0)
        if deepest != math.inf:
            deepest = whole_number(deepest, f"{name}.littlestone", vc)
        return vc, deepest

    @property
    def kept_points(self) -> int:
        """How many points of a sample rebuild all its labels: the mistakes of SOA do."""
        if self.littlestone == math.inf:
            raise ValueError(f"No compression scheme is known for {self!r}; state kept_points.")
        return int(self.littlestone)

    def _labellings(self, n: int) -> int:
        """A bound on the labellings of ``n >= 1`` points, from the shape of the members."""
        return sauer(n, self.vc)

    def growth(self, n: int) -> int:
        """A proven bound on the number of labellings of **any** ``n`` points."""
        n = whole_number(n, "n", 0)
        return 2**n if n <= self.vc else min(self._labellings(n), sauer(n, self.vc))

    def log_growth(self, n: int) -> float:
        """The natural logarithm of ``growth(n)``, rounded up."""
        return math.log(self.growth(n)) * (1 + 1e-14)


@dataclass(frozen=True)
class _OnTheReals(InfiniteClass):
    """Each of these contains the thresholds on a line, which can be bisected for ever."""

    features: int = field()  # No default is inherited.

    littlestone = math.inf

    def __post_init__(self) -> None:
        # A NumPy integer would overflow in the growth function.
        object.__setattr__(self, "features", whole_number(self.features, "features", 1))

    @property
    def kept_points(self) -> int:
        """The outermost points of a sample determine a member that fits it."""
        return self.vc


@dataclass(frozen=True)
class _OnTheLine(_OnTheReals):
    features: int = 1

    def __post_init__(self) -> None:
        if self.features != 1:
            raise ValueError(
                f"{type(self).__name__} has one feature, got {self.features!r}; "
                "use Stumps or Boxes for more."
            )


class RealThresholds(_OnTheLine):
    """``x >= t`` for real ``t``, and both constants. The growth bound is exact."""

    vc = 1


class RealIntervals(_OnTheLine):
    """``a <= x <= b``, and the empty interval. The growth bound is exact."""

    vc = 2


class Boxes(_OnTheReals):
    """Products of one interval for each feature, and the empty box."""

    @property
    def vc(self) -> int:
        return 2 * self.features

    def _labellings(self, n: int) -> int:
        return math.comb(n + 1, 2) ** self.features + 1


class HalfSpaces(_OnTheReals):
    """``<w, x> + b >= 0``. The growth bound is exact (Cover's counting theorem)."""

    @property
    def vc(self) -> int:
        return self.features + 1

    def _labellings(self, n: int) -> int:
        return 2 * sauer(n - 1, self.features)


class Stumps(_OnTheReals):
    """``x[j] >= t`` and its negation for any one feature ``j``, and both constants."""

    @property
    def vc(self) -> int:
        # One feature cuts off at most two subsets of half the points, and a partition of
        # the subsets into symmetric chains shows that nothing else stands in the way.
        size = 2
        while math.comb(size + 1, (size + 1) // 2) <= 2 * self.features:
            size += 1
        return size

    @property
    def kept_points(self) -> int:
        """One point gives the cut; a message names the feature and the side."""
        return 1

    def _labellings(self, n: int) -> int:
        return 2 + 2 * self.features * (n - 1)
