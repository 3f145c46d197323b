"""The hypotheses of a class that agree with some examples."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.hypotheses.finite import FiniteClass, as_finite_class
from riskcert.classes.hypotheses.infinite import InfiniteClass
from riskcert.classes.hypotheses.online_classes import LittlestoneClass, Part
from riskcert.classes.hypotheses.points import Position

if TYPE_CHECKING:
    from riskcert.classes.dimensions.tree_search import LittlestoneSolver
    from riskcert.online.game import Transcript


class NotRealizableError(ValueError):
    """No hypothesis explains the sequence, so the mistake bounds are void.

    Attributes
    ----------
    round
        The first round, counted from 1, at which that was clear.
    transcript
        When `play` raises it, the game up to and including that round.
    """

    def __init__(self, message: str, round: int = 0) -> None:
        super().__init__(message)
        self.round = round
        self.transcript: Transcript | None = None


class Space(ABC):
    """What learners, adversaries and schemes ask of a version space, finite or not."""

    hypotheses: FiniteClass | LittlestoneClass

    @property
    @abstractmethod
    def dimension(self) -> int:
        """The Littlestone dimension."""

    @property
    @abstractmethod
    def size(self) -> float:
        """How many hypotheses are left, or ``math.inf`` if they cannot be counted."""

    @property
    def settled(self) -> bool:
        """Whether only one hypothesis is left."""
        return self.size <= 1

    @abstractmethod
    def read(self, x: Any) -> Any:
        """Check a point, and give it in one hashable form, which the other methods take too."""

    def restored(self, x: Any) -> Any:
        """A point that `read` gave, after a model file has held it as plain data."""
        return x

    @abstractmethod
    def order(self, x: Any) -> Any:
        """The sort key of a point."""

    @abstractmethod
    def name_of(self, x: Any) -> str:
        """What to call a point in a sentence."""

    @abstractmethod
    def having(self, x: Any, y: int) -> Self | None:
        """The part that gives the point this label, which may be this very space, or None."""

    @abstractmethod
    def hardest_point(self) -> Any:
        """A point at which either label lowers a positive dimension by at most one."""

    @abstractmethod
    def richer_label(self, x: Any) -> int:
        """The label whose part has the larger dimension; 1 on a tie."""

    def given(self, x: Any, y: int, round: int) -> Self:
        """The part that gives the point this label; raises NotRealizableError if there is none."""
        part = self.having(x, y)
        if part is None:
            raise NotRealizableError(
                f"No hypothesis explains the sequence: in round {round} the point "
                f"{self.name_of(x)} has the label {y}, but every hypothesis that fits "
                f"the earlier rounds gives it {1 - y}. The mistake bounds are void; "
                "WeightedMajority and Hedge allow for noise on a finite class, and Cycling on any.",
                round,
            )
        return part


def whole_space(hypotheses: FiniteClass | InfiniteClass) -> Space:
    """All of a class on which some learner has a mistake bound."""
    if not isinstance(hypotheses, InfiniteClass):
        return VersionSpace.of(hypotheses)
    name, stated = type(hypotheses).__name__, hypotheses.dimensions()[1]
    if not isinstance(hypotheses, LittlestoneClass):
        raise ValueError(
            f"{name} is infinite, and this needs a FiniteClass or a LittlestoneClass. Tabulate it "
            "on a grid fixed beforehand or, if its Littlestone dimension is finite, subclass that."
        )
    whole = InfiniteSpace(hypotheses, hypotheses.whole())
    if whole.dimension != stated:
        raise ValueError(f"{name}.littlestone is {stated}, but whole() has {whole.dimension}.")
    return whole


@dataclass(frozen=True, eq=False)
class InfiniteSpace(Space):
    """A part of an infinite class."""

    hypotheses: LittlestoneClass
    part: Part

    @property
    def dimension(self) -> int:
        return self.part.dimension

    @property
    def size(self) -> float:
        return math.inf if self.dimension else 1

    def read(self, x: Any) -> Any:
        return self.hypotheses.read(x)

    def order(self, x: Any) -> Any:
        return self.hypotheses.order(self.read(x))

    def name_of(self, x: Any) -> str:
        return f"({', '.join(map(str, x))})" if isinstance(x, tuple) else str(x)

    def having(self, x: Any, y: int) -> "InfiniteSpace | None":
        part = self.part.having(self.read(x), y)
        return None if part is None else InfiniteSpace(self.hypotheses, part)

    def hardest_point(self) -> Any:
        x = self.part.hardest_point()
        left = [-1 if (part := self.having(x, y)) is None else part.dimension for y in (0, 1)]
        if min(left) != self.dimension - 1:
            raise ValueError(
                f"{type(self.part).__name__}.hardest_point gave {x!r}, whose labels leave the "
                f"dimensions {left[0]} and {left[1]}; the smaller must be {self.dimension - 1}."
            )
        return x

    def richer_label(self, x: Any) -> int:
        zeros = self.having(x, 0)
        # Both parts cannot keep the whole dimension, which often spares working out the other.
        if zeros is None or zeros.dimension == self.dimension:
            return int(zeros is None)
        ones = self.having(x, 1)
        return int(ones is not None and ones.dimension >= zeros.dimension)


@dataclass(frozen=True, eq=False)
class VersionSpace(Space):
    """A part of a finite class. It never changes: ``split`` and ``given`` return its parts."""

    hypotheses: FiniteClass
    members: NDArray[np.bool_]

    @classmethod
    def of(cls, hypotheses: FiniteClass) -> "VersionSpace":
        """The whole class, with each distinct function once."""
        hypotheses = as_finite_class(hypotheses)
        if not len(hypotheses):
            raise ValueError("The class is empty; a game needs at least one hypothesis.")
        return cls(hypotheses, np.ones(len(hypotheses), bool))

    def split(self, x: Any) -> tuple["VersionSpace", "VersionSpace"]:
        """The parts that label the point 0 and 1."""
        whole, members = self.hypotheses, self.members
        ones = whole.table.distinct_columns(np.array([whole.position(x)]))[0]
        return VersionSpace(whole, members & ~ones), VersionSpace(whole, members & ones)

    @property
    def size(self) -> int:
        return len(self)

    def read(self, x: Any) -> int:
        return self.hypotheses.position(x)

    order = read

    def restored(self, x: int) -> int:
        return Position(x)

    def name_of(self, x: Any) -> str:
        return str(self.hypotheses.points[self.read(x)])

    def having(self, x: Any, y: int) -> "VersionSpace | None":
        size = len(part := self.split(x)[y])
        return self if size == len(self) else part if size else None

    def richer_label(self, x: Any) -> int:
        zeros, ones = self.split(x)
        # Only the smaller part needs its exact dimension.
        if len(ones) < len(zeros):
            return int(not zeros.reaches(ones.dimension + 1))
        return int(ones.reaches(zeros.dimension))

    @cached_property
    def dimension(self) -> int:
        """The Littlestone dimension; -1 if no hypothesis is left."""
        deepest = min(len(self).bit_length() - 1, self.hypotheses.table.deepest)
        return next(filter(self.reaches, count(deepest, -1)))

    def reaches(self, depth: int) -> bool:
        """Whether the dimension is at least ``depth``, which is quicker than finding it."""
        return self._solver().at_least(self.members, depth)

    def hardest_point(self) -> Any:
        return self.hypotheses.index.point(self._solver().best_point(self.members, self.dimension))

    def _solver(self) -> "LittlestoneSolver":
        from riskcert.classes.dimensions import tree_search  # numba is slow to load

        return tree_search.LittlestoneSolver.of(self.hypotheses.table)

    def names(self) -> list[str]:
        """The names of the hypotheses that are left."""
        return [self.hypotheses.name_of(row) for row in self.hypotheses.distinct[self.members]]

    def __len__(self) -> int:
        return int(np.count_nonzero(self.members))
