"""Classes on the reals, whose dimensions and growth functions are known by proof."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from riskcert._util.arguments import whole_number


def sauer(n: int, d: int) -> int:
    """The most labellings that a class of VC dimension ``d`` gives ``n`` points (Sauer-Shelah)."""
    total, subsets = 0, 1
    for size in range(min(d, n) + 1):
        total, subsets = total + subsets, subsets * (n - size) // (size + 1)
    return total


@dataclass(frozen=True)
class InfiniteClass(ABC):
    """Binary functions of ``features`` real numbers.

    Every class here contains the thresholds on a line, which can be bisected for ever,
    so its Littlestone dimension is infinite.
    """

    features: int

    littlestone: ClassVar[float] = math.inf

    def __post_init__(self) -> None:
        # A NumPy integer would overflow in the growth function.
        object.__setattr__(self, "features", whole_number(self.features, "features", 1))

    @property
    @abstractmethod
    def vc(self) -> int:
        """The VC dimension."""

    @property
    def kept_points(self) -> int:
        """How many points of a sample determine a member that fits it: its outermost ones."""
        return self.vc

    @abstractmethod
    def _labellings(self, n: int) -> int:
        """A bound on the labellings of ``n >= 1`` points, from the shape of the members."""

    def growth(self, n: int) -> int:
        """A proven bound on the number of labellings of **any** ``n`` points."""
        n = whole_number(n, "n", 0)
        return 2**n if n <= self.vc else min(self._labellings(n), sauer(n, self.vc))

    def log_growth(self, n: int) -> float:
        """The natural logarithm of ``growth(n)``, rounded up."""
        return math.log(self.growth(n)) * (1 + 1e-14)


@dataclass(frozen=True)
class _OnTheLine(InfiniteClass):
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

    def _labellings(self, n: int) -> int:
        return n + 1


class RealIntervals(_OnTheLine):
    """``a <= x <= b``, and the empty interval. The growth bound is exact."""

    vc = 2

    def _labellings(self, n: int) -> int:
        return math.comb(n + 1, 2) + 1


class Boxes(InfiniteClass):
    """Products of one interval for each feature, and the empty box."""

    @property
    def vc(self) -> int:
        return 2 * self.features

    def _labellings(self, n: int) -> int:
        return math.comb(n + 1, 2) ** self.features + 1


class HalfSpaces(InfiniteClass):
    """``<w, x> + b >= 0``. The growth bound is exact (Cover's counting theorem)."""

    @property
    def vc(self) -> int:
        return self.features + 1

    def _labellings(self, n: int) -> int:
        return 2 * sauer(n - 1, self.features)


class Stumps(InfiniteClass):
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
