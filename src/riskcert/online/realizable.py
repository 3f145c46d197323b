"""Learners for sequences that some member of a finite class labels correctly."""

from abc import abstractmethod
from typing import Any

from riskcert.classes import FiniteClass
from riskcert.online.learner import Examples, Guarantee, OnlineLearner
from riskcert.online.version_space import VersionSpace


class VersionSpaceLearner(OnlineLearner):
    """Predicts with one part of the version space, and keeps the part that was right.

    ``x`` is a column position. ``learn_one`` raises NotRealizableError, and changes nothing, as
    soon as no hypothesis explains the examples.
    """

    reason: str

    def __init__(self, hypotheses: FiniteClass, conservative: bool = False) -> None:
        self.conservative = conservative
        self.version_space = self._consistent = self._whole = VersionSpace.of(hypotheses)
        self._predictions: dict[int, int] = {}

    @property
    @abstractmethod
    def mistake_bound(self) -> int:
        """The most mistakes on any sequence that the class explains."""

    @abstractmethod
    def _prefers_ones(self, zeros: VersionSpace, ones: VersionSpace) -> bool: ...

    def predict_one(self, x: Any) -> int:
        x = self.version_space.hypotheses.position(x)
        if x not in self._predictions:
            self._predictions[x] = int(self._prefers_ones(*self.version_space.split(x)))
        return self._predictions[x]

    def _learn(self, x: Any, y: int) -> None:
        consistent = self._consistent.given(x, y, self.rounds + 1)
        if not self.conservative or self.predict_one(x) != y:
            kept = self.version_space.split(x)[y]
            if len(kept) < len(self.version_space):
                self.version_space, self._predictions = kept, {}
        self._consistent = consistent

    def _guarantee(self, examples: Examples) -> Guarantee:
        return Guarantee("mistakes", self.mistake_bound, self.reason)


class Halving(VersionSpaceLearner):
    """Predicts with the larger part of the version space: at most floor(log2 |F|) mistakes.

    Parameters
    ----------
    conservative
        Keep the version space until a mistake is made. The bound is the same.
    """

    reason = "each mistake at least halves the version space"

    @property
    def mistake_bound(self) -> int:
        return len(self._whole).bit_length() - 1

    def _prefers_ones(self, zeros: VersionSpace, ones: VersionSpace) -> bool:
        return len(ones) >= len(zeros)


class SOA(VersionSpaceLearner):
    """Littlestone's Standard Optimal Algorithm: predicts with the part of larger dimension.

    It makes at most Ldim(F) mistakes, and no deterministic learner can promise fewer.

    Parameters
    ----------
    conservative
        Keep the version space until a mistake is made. The bound is the same.
    """

    reason = "each mistake lowers the Littlestone dimension of the version space"

    @property
    def mistake_bound(self) -> int:
        return self._whole.dimension

    def _prefers_ones(self, zeros: VersionSpace, ones: VersionSpace) -> bool:
        # Only the smaller part needs its exact dimension.
        if len(ones) < len(zeros):
            return not zeros.reaches(ones.dimension + 1)
        return ones.reaches(zeros.dimension)
