"""The sets of at most so many points of an infinite domain."""

from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from riskcert._util.arguments import whole_number
from riskcert.classes.hypotheses.growing_sets import GrowingSet, added, holds
from riskcert.classes.hypotheses.online_classes import LittlestoneClass


@dataclass(frozen=True)
class FiniteSets(LittlestoneClass):
    """The sets of at most ``size`` points, which may be any hashable values.

    Both dimensions are ``size``. The growth bound is exact.

    Examples
    --------
    >>> FiniteSets(3).whole().having("spam", 1).dimension
    2
    """

    size: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", whole_number(self.size, "size", 0))

    @property
    def vc(self) -> int:
        return self.size

    littlestone = vc

    def whole(self) -> "_Sets":
        return _Sets(self.size)


@dataclass(frozen=True)
class _Sets:
    """The sets that hold ``inside``, at most ``dimension`` more points, and none of ``outside``."""

    dimension: int
    inside: GrowingSet = ()
    outside: GrowingSet = ()

    def having(self, x: Any, label: int) -> "_Sets | None":
        if holds(self.inside, x):
            return self if label else None
        if not self.dimension or holds(self.outside, x):
            return None if label else self
        if label:
            return replace(self, dimension=self.dimension - 1, inside=added(self.inside, x))
        return replace(self, outside=added(self.outside, x))

    def hardest_point(self) -> int:
        seen = self.inside + self.outside
        return next(x for x in count(sum(map(len, seen))) if not holds(seen, x))

    def __str__(self) -> str:
        points = sorted(str(x) for piece in self.inside for x in piece)
        return f"the set {{{', '.join(points)}}}"
