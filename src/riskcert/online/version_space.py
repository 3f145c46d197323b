"""The hypotheses of a finite class that agree with some examples."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.dimensions.littlestone import LittlestoneSolver
from riskcert.classes.hypotheses.finite import FiniteClass, as_finite_class, unpack_rows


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
        self.transcript: Any = None


@dataclass(frozen=True, eq=False)
class VersionSpace:
    """A part of a class. It never changes: ``split`` and ``given`` return new ones."""

    hypotheses: FiniteClass
    members: NDArray[np.bool_]

    @classmethod
    def of(cls, hypotheses: FiniteClass) -> "VersionSpace":
        """The whole class, with each distinct function once."""
        hypotheses = as_finite_class(hypotheses)
        if not len(hypotheses):
            raise ValueError("The class is empty; a game needs at least one hypothesis.")
        return cls(hypotheses, np.ones(len(hypotheses), bool))

    def split(self, x: int) -> tuple["VersionSpace", "VersionSpace"]:
        """The parts that label the point 0 and 1."""
        whole, members = self.hypotheses, self.members
        ones = unpack_rows(whole.packed_columns[whole.position(x)], len(members))
        return VersionSpace(whole, members & ~ones), VersionSpace(whole, members & ones)

    def given(self, x: int, y: int, round: int) -> "VersionSpace":
        """The part that gives the point this label; raises NotRealizableError if there is none."""
        part = self.split(x)[y]
        if not len(part):
            raise NotRealizableError(
                f"No hypothesis explains the sequence: in round {round} the point "
                f"{self.hypotheses.points[x]} has the label {y}, but every hypothesis that fits "
                f"the earlier rounds gives it {1 - y}. The mistake bounds are void; "
                "WeightedMajority and Hedge allow for noise.",
                round,
            )
        return part

    @cached_property
    def dimension(self) -> int:
        """The Littlestone dimension; -1 if no hypothesis is left."""
        return next(filter(self.reaches, count(len(self).bit_length() - 1, -1)))

    def reaches(self, depth: int) -> bool:
        """Whether the dimension is at least ``depth``, which is quicker than finding it."""
        return LittlestoneSolver.of(self.hypotheses).at_least(self.members, depth)

    def hardest_point(self) -> int:
        """A point at which either label lowers a positive dimension by at most one."""
        return LittlestoneSolver.of(self.hypotheses).best_point(self.members, self.dimension)

    def names(self) -> list[str]:
        """The names of the hypotheses that are left."""
        return [self.hypotheses.name_of(row) for row in self.hypotheses.distinct[self.members]]

    def __len__(self) -> int:
        return int(np.count_nonzero(self.members))
