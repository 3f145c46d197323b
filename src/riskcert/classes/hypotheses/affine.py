"""Affine subspaces, in exact arithmetic: a tolerance would make it another class."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import chain, count
from numbers import Real
from operator import mul
from typing import Any

from riskcert._util.arguments import whole_number
from riskcert.classes.hypotheses.growing_sets import GrowingSet, added, holds
from riskcert.classes.hypotheses.online_classes import LittlestoneClass

MAX_FEATURES = 1000

# A point x as the integers (m x, m), or the equation that their product with this is 0.
Vector = tuple[int, ...]


class AffineSubspaces(LittlestoneClass):
    """The affine subspaces of at most this dimension, and the empty set.

    Both dimensions of the class are ``dimension + 1``. A point is ``features`` integers, fractions,
    decimals or floats, each taken at its exact value: the float 0.1 is not one tenth.

    Parameters
    ----------
    dimension
        By default ``features - 1``: every subspace but the whole space.

    Examples
    --------
    >>> line = AffineSubspaces(2).whole().having((0, 0), 1).having((1, 2), 1)
    >>> line.having((3, 6), 0) is None
    True
    """

    def __init__(self, features: int, dimension: int | None = None) -> None:
        super().__init__(whole_number(features, "features", 1))
        wanted = self.features - 1 if dimension is None else dimension
        self.dimension = whole_number(wanted, "dimension", 0)
        if not self.dimension <= self.features <= MAX_FEATURES:
            raise ValueError(
                f"The dimension must be at most the features, and those at most {MAX_FEATURES:,}; "
                f"got {self.dimension} and {self.features}."
            )

    @property
    def vc(self) -> int:
        return self.dimension + 1

    littlestone = vc

    def whole(self) -> "_Subspaces":
        size = self.features + 1
        equations = tuple(tuple(int(i == j) for j in range(size)) for i in range(size))
        return _Subspaces(self.features, self.dimension + 1, equations)

    def read(self, x: Any) -> tuple[Any, ...]:
        point = super().read(x)
        values = point if isinstance(point, tuple) else (point,)
        if len(values) != self.features or not all(map(_is_finite, values)):
            raise ValueError(f"A point must be {self.features} finite number(s), got {x!r:.60}.")
        return values

    def __repr__(self) -> str:
        return f"AffineSubspaces(features={self.features}, dimension={self.dimension})"


@dataclass(frozen=True)
class _Subspaces:
    """Those that contain the hull of ``inside``, which ``equations`` define, and avoid ``outside``.

    ``most`` independent points span a largest member.
    """

    features: int
    most: int
    equations: tuple[Vector, ...]
    inside: tuple[Any, ...] = ()
    outside: GrowingSet = ()

    @property
    def dimension(self) -> int:
        return self.most - len(self.inside)

    def having(self, x: Any, label: int) -> "_Subspaces | None":
        vector = _as_vector(x)
        if _solves(vector, self.equations):
            return self if label else None
        if not self.dimension or holds(self.outside, vector):
            return None if label else self
        if not label:
            # A point outside rules out the whole space.
            most = min(self.most, self.features)
            return replace(self, most=most, outside=added(self.outside, vector))
        equations = _also_solved_by(vector, self.equations)
        if any(_solves(other, equations) for other in chain.from_iterable(self.outside)):
            return None
        return replace(self, equations=equations, inside=(*self.inside, x))

    def hardest_point(self) -> tuple[int, ...]:
        # A hyperplane meets this curve at most `features` times, so few points are ruled out.
        unseen = count(len(self.inside) + sum(map(len, self.outside)))
        curve = (tuple(t**power for power in range(1, self.features + 1)) for t in unseen)
        return next(x for x in curve if self.having(x, 0) and self.having(x, 1))

    def __str__(self) -> str:
        points = (f"({', '.join(map(str, x))})" for x in self.inside)
        return f"the subspace spanned by {', '.join(points)}" if self.inside else "the empty set"


def _is_finite(value: Any) -> bool:
    return isinstance(value, Real | Decimal) and abs(value) != math.inf


def _as_vector(x: tuple[Any, ...]) -> Vector:
    ratios = [value.as_integer_ratio() for value in x]
    scale = math.lcm(*(below for _, below in ratios))
    return (*(above * (scale // below) for above, below in ratios), scale)


def _solves(vector: Vector, equations: tuple[Vector, ...]) -> bool:
    return not any(sum(map(mul, vector, equation)) for equation in equations)


def _also_solved_by(vector: Vector, equations: tuple[Vector, ...]) -> tuple[Vector, ...]:
    """Give up one equation that the vector breaks, and use it to mend the others."""
    gaps = [sum(map(mul, vector, equation)) for equation in equations]
    pivot = next(at for at, gap in enumerate(gaps) if gap)
    mended = []
    for at, (equation, gap) in enumerate(zip(equations, gaps, strict=True)):
        if at != pivot:
            pairs = zip(equation, equations[pivot], strict=True)
            combined = [own * gaps[pivot] - other * gap for own, other in pairs]
            common = math.gcd(*combined)
            mended.append(tuple(value // common for value in combined))
    return tuple(mended)
