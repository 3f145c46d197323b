"""Learners for sequences that some member of a class labels correctly."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

from riskcert.classes import FiniteClass, LittlestoneClass
from riskcert.online.learner import Examples, Guarantee, OnlineLearner
from riskcert.online.version_space import VersionSpace, whole_space

_REMEMBERED_POINTS = 2**20


class VersionSpaceLearner(OnlineLearner):
    """Predicts with one part of the version space, and keeps the part that was right.

    ``x`` is a point of the class. ``learn_one`` raises NotRealizableError, and changes nothing, as
    soon as no hypothesis explains the examples.
    """

    reason: str

    def __init__(
        self, hypotheses: FiniteClass | LittlestoneClass, conservative: bool = False
    ) -> None:
        self.conservative = conservative
        self.version_space = self._whole = self._consistent = whole_space(hypotheses)

    @cached_property
    def _predictions(self) -> dict[Any, int]:
        return {}

    @property
    @abstractmethod
    def mistake_bound(self) -> int:
        """The most mistakes on any sequence that the class explains."""

    @abstractmethod
    def _vote(self, x: Any) -> int: ...

    def predict_one(self, x: Any) -> int:
        x = self.version_space.read(x)
        if x not in self._predictions:
            if len(self._predictions) >= _REMEMBERED_POINTS:
                self._predictions = {}
            self._predictions[x] = self._vote(x)
        return self._predictions[x]

    def update(self, x: Any, y: int) -> None:
        space, number = self.version_space, self.rounds + 1
        kept = self._consistent = self._consistent.given(x, y, number)
        if self.conservative:
            kept = space if self.predict_one(x) == y else space.given(x, y, number)
        if kept is not space:
            self.version_space, self._predictions = kept, {}

    def __getstate__(self) -> dict[str, Any]:
        # A copy can work its predictions out again, and a model file has no room for their keys.
        return vars(self) | {"_predictions": {}}

    def bound_for(self, examples: Examples) -> Guarantee:
        return Guarantee("mistakes", self.mistake_bound, self.reason)


class Halving(VersionSpaceLearner):
    """Predicts with the larger part of the version space: at most floor(log2 |F|) mistakes.

    Parameters
    ----------
    conservative
        Keep the version space until a mistake is made. The bound is the same.
    """

    reason = "each mistake at least halves the version space"
    version_space: VersionSpace
    _whole: VersionSpace

    def __init__(self, hypotheses: FiniteClass, conservative: bool = False) -> None:
        if isinstance(hypotheses, LittlestoneClass):
            raise ValueError(f"Halving counts hypotheses, and {hypotheses!r} is infinite; use SOA.")
        super().__init__(hypotheses, conservative)

    @property
    def mistake_bound(self) -> int:
        return len(self._whole).bit_length() - 1

    def _vote(self, x: Any) -> int:
        zeros, ones = self.version_space.split(x)
        return int(len(ones) >= len(zeros))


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

    def _vote(self, x: Any) -> int:
        return self.version_space.richer_label(x)
