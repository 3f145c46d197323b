"""What the losses of a class on a sample must be able to compute."""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.complexity.signs import Supremum
from riskcert.classes.hypotheses.members import Member
from riskcert.classes.hypotheses.samples import Labels


class Losses(ABC):
    """The losses of every member of a class on ``n`` points."""

    n: int
    width: float = 1.0
    """The root mean square, over the points, of the range of values there."""
    ceiling: float = 0.5
    """A bound on the complexity that needs no draws."""

    @abstractmethod
    def suprema(self, signs: NDArray[np.int8]) -> NDArray[np.float64]:
        """For each column of signs, the most that ``sum(signs * (loss - 1/2))`` can be."""


class SearchableLosses(Losses):
    """The 0-1 losses of a class in which the best member can be found."""

    @abstractmethod
    def best(self) -> Member:
        """A member with the fewest errors."""

    def within(self, errors: int) -> Supremum:
        """``suprema`` over the members with at most so many errors, or over more members."""
        return self.suprema


def flips_for(positive: Labels | None, n: int) -> NDArray[np.int8]:
    """The factors that turn ``prediction - 1/2`` into ``loss - 1/2``.

    So labels only flip signs. Without labels, the predictions themselves are the losses.
    """
    return np.ones(n, np.int8) if positive is None else np.where(positive, -1, 1).astype(np.int8)


def summable(values: NDArray[np.float64], terms: int) -> NDArray[np.float64]:
    """Round to a grid on which signed sums of so many terms are exact.

    Matrix products then come out the same in any order of addition, and so on any number of
    threads. A value moves by at most ``terms * 2**-51`` of the largest.
    """
    largest = float(np.abs(values).max(initial=0.0))
    step = math.frexp(largest)[1] + terms.bit_length() - 53
    return np.ldexp(np.rint(np.ldexp(values, -step)), step)
