"""Compression schemes from online learners: keep the rows on which the learner went wrong."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskcert._util.arguments import whole_number
from riskcert.classes.hypotheses.finite import FiniteClass
from riskcert.classes.hypotheses.online_classes import LittlestoneClass
from riskcert.compression.scheme import UNSEEN_START, Kept, Pair, Scheme, as_points, as_sample, keep
from riskcert.online import SOA, Hedge, Learner, NotRealizableError, OnlineLearner
from riskcert.online.version_space import whole_space
from riskcert.tabular.frames import listing


class OnlineCompression(Scheme):
    """Keeps at most Ldim(F) points of a sample that F explains, and rebuilds every label of it.

    The rows are sorted by point, and conservative SOA runs over them once; its mistakes are
    kept. ``xs`` are points of the class, and ``labels`` names the class's 0 and 1. The rebuilt
    predictor need not belong to F. For a certificate, F and its points must be fixed before
    the sample is seen.
    """

    # Rows that SOA got right changed nothing, so leaving them out repeats the same run.
    stable = True

    def __init__(
        self, hypotheses: FiniteClass | LittlestoneClass, labels: Sequence[Any] = (0, 1)
    ) -> None:
        self._whole, self.labels = whole_space(hypotheses), _distinct(labels)
        self.hypotheses = self._whole.hypotheses
        if len(self.labels) != 2:
            raise ValueError(f"A class has two labels, got {listing(self.labels)}.")

    def compress(self, xs: ArrayLike, ys: ArrayLike) -> Kept:
        """Raises NotRealizableError, with the row, if no hypothesis explains the sample."""
        xs, ys = as_sample(xs, ys)
        first_rows: dict[tuple[Any, int], int] = {}
        for row, example in enumerate(self._examples(zip(_rows(xs), ys.tolist(), strict=True))):
            first_rows.setdefault(example, row)
        space = self._whole
        for (x, y), row in first_rows.items():
            space = space.given(x, y, row + 1)
        learner, mistakes = SOA(self.hypotheses, conservative=True), []
        for x, y in self._in_order(first_rows):
            if learner.predict_one(x) != y:
                learner.learn_one(x, y)
                mistakes.append(first_rows[x, y])
        return keep(xs, ys, mistakes)

    def reconstruct(self, kept: Sequence[Pair]) -> "OrderedPredictor":
        examples = self._in_order(set(self._examples(kept)))
        return OrderedPredictor(self.hypotheses, examples, self.labels)

    def _examples(self, pairs: Iterable[Pair]) -> list[tuple[Any, int]]:
        return [(self._whole.read(x), _code(y, self.labels)) for x, y in pairs]

    def _in_order(self, examples: Iterable[tuple[Any, int]]) -> list[tuple[Any, int]]:
        try:
            return sorted(examples, key=lambda example: self._whole.order(example[0]))
        except TypeError as error:
            raise ValueError(
                f"Online compression sorts the points, but {error}. Give them an order, or use "
                "Cycling(SOA(F)), which needs none."
            ) from None


@dataclass(frozen=True, eq=False)
class OrderedPredictor:
    """Looks a kept point up; gives any other point to SOA as it stood at that place in the order.

    The final SOA would not do: a later mistake can change its mind about an earlier point.
    """

    hypotheses: FiniteClass | LittlestoneClass
    examples: list[tuple[Any, int]]
    labels: tuple[Any, ...]

    def predict(self, xs: ArrayLike) -> np.ndarray:
        whole, kept = self._stages[0].version_space, dict(self._restored)
        keys = [whole.order(x) for x in kept]
        codes = [
            kept[x] if x in kept else self._stages[bisect_left(keys, whole.order(x))].predict_one(x)
            for x in map(whole.read, _rows(np.atleast_1d(as_points(xs))))
        ]
        return np.array(self.labels)[np.array(codes, np.intp)]

    @cached_property
    def _restored(self) -> list[tuple[Any, int]]:
        whole = whole_space(self.hypotheses)
        return [(whole.restored(x), y) for x, y in self.examples]

    @cached_property
    def _stages(self) -> list[SOA]:
        stages = [SOA(self.hypotheses, conservative=True)]
        for x, y in self._restored:
            stages.append(copy(stages[-1]))
            stages[-1].learn_one(x, y)
        return stages


class Cycling(Scheme):
    """Cycles a learner over the rows until a pass is clean, and keeps the rows that it got wrong.

    The learner is shown only its mistakes, which makes it conservative. It must be deterministic,
    and ``predict_one`` must leave it as it was. The labels may be noisy. It is copied as given,
    and it and any scaling of ``xs`` must owe nothing to the rows that are certified:
    `certify_perceptron` sees to that for a table.

    Parameters
    ----------
    passes
        A cap on the passes, fixed beforehand.
    labels
        The labels in ``ys``; the learner knows them by their positions, 0 and 1.
    warm_start
        Take a learner that has already learned, on your word that it was from other rows.
    """

    # Rows that never caused an update can be left out of every pass without changing it.
    stable = True

    def __init__(
        self,
        learner: Learner,
        passes: int = 100,
        labels: Sequence[Any] = (0, 1),
        *,
        warm_start: bool = False,
    ) -> None:
        if isinstance(learner, Hedge):
            raise ValueError("Hedge draws at random, which is not stable; use WeightedMajority.")
        if not warm_start:
            refuse_played(learner, "pass warm_start=True if it has seen only other rows")
        if warm_start or not isinstance(learner, OnlineLearner):
            self.note = UNSEEN_START
        self.learner, self.labels = deepcopy(learner), _distinct(labels)
        self.passes = whole_number(passes, "passes", 1)

    def compress(self, xs: ArrayLike, ys: ArrayLike) -> Kept:
        xs, ys = as_sample(xs, ys)
        return keep(xs, ys, self._cycle(list(zip(_rows(xs), ys.tolist(), strict=True)))[1])

    def reconstruct(self, kept: Sequence[Pair]) -> "FrozenLearner":
        return FrozenLearner(self._cycle(kept)[0], self.labels)

    def _cycle(self, pairs: Sequence[Pair]) -> tuple[Learner, set[int]]:
        examples = [(x, _code(y, self.labels)) for x, y in pairs]
        learner, mistaken = deepcopy(self.learner), set()
        for _ in range(self.passes):
            clean = True
            for row, (x, y) in enumerate(examples):
                if _predicted(learner, x) != y:
                    clean = False
                    mistaken.add(row)
                    # A row that contradicts the version space is kept, and teaches nothing.
                    with suppress(NotRealizableError):
                        learner.learn_one(copy(x), y)
            if clean:
                break
        return learner, mistaken


@dataclass(frozen=True, eq=False)
class FrozenLearner:
    """An online learner that has stopped learning."""

    learner: Learner
    labels: tuple[Any, ...]

    def predict(self, xs: ArrayLike) -> np.ndarray:
        codes = [_predicted(self.learner, x) for x in _rows(as_points(xs))]
        return np.array(self.labels)[np.array(codes, np.intp)]


def refuse_played(learner: Learner, remedy: str) -> None:
    """A learner that has met the sample errs on few of its rows, whatever its true error."""
    if isinstance(learner, OnlineLearner) and learner.rounds:
        raise ValueError(
            f"This {type(learner).__name__} has already learned, and may have seen the certifying "
            f"rows. Make a new one, or {remedy}."
        )


def _predicted(learner: Learner, x: Any) -> int:
    """The position of the predicted label; a learner may write -1 for 0."""
    return max(0, int(learner.predict_one(x)))


def _rows(xs: np.ndarray) -> Any:
    # As Python values, dates would turn into numbers.
    return xs.tolist() if xs.ndim == 1 and xs.dtype.kind not in "mM" else xs


def _distinct(labels: Sequence[Any]) -> tuple[Any, ...]:
    if len(set(labels)) != len(labels) or len(labels) < 2:
        raise ValueError(f"labels must list two or more different labels, got {labels!r}.")
    return tuple(labels)


def _code(y: Any, labels: tuple[Any, ...]) -> int:
    if y not in labels:
        raise ValueError(
            f"The label {y!r} is not among {listing(labels)}. Name the labels when you make "
            "the scheme, negative first, as in labels=(-1, 1)."
        )
    return labels.index(y)
