"""Suprema by fitting the signs: the best correlation is the fewest errors on them as labels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert._util.arguments import whole_number
from riskcert.classes.complexity.losses import Losses, SearchableLosses, flips_for
from riskcert.classes.hypotheses.members import BinaryPredictor, Member
from riskcert.classes.hypotheses.samples import Labels


@dataclass(frozen=True)
class ExactOptimiser:
    """A class of your own, given by a way to find its best member.

    Parameters
    ----------
    fit
        ``fit(X, y)``, for labels 0 and 1, returns a member with the **fewest** errors in the
        whole class, as a function of rows or an object with ``predict``. A search that is greedy,
        local or sampled gives too small a complexity and so a false bound.
    vc
        A proven bound on the VC dimension, if one is known.
    """

    fit: Callable[[Any, NDArray[np.int64]], Any]
    vc: int | None = None

    def __post_init__(self) -> None:
        if not callable(self.fit):
            raise ValueError(
                f"ExactOptimiser takes a function fit(X, y), got {self.fit!r}. A learner that is "
                "not exact can be given to rademacher() as it is, for an estimate."
            )
        if self.vc is not None:
            object.__setattr__(self, "vc", whole_number(self.vc, "vc", 0))


class OptimisedLosses(SearchableLosses):
    def __init__(self, optimiser: ExactOptimiser, X: Any, positive: Labels | None) -> None:
        self.optimiser, self.X, self.n = optimiser, X, len(X)
        self.flips = flips_for(positive, self.n)

    def best(self) -> Member:
        return self._fit(self.flips < 0)

    def suprema(self, signs: NDArray[np.int8]) -> NDArray[np.float64]:
        flipped = signs * self.flips[:, None]
        answers = np.array([self._fit(column > 0).predict(self.X) for column in flipped.T])
        sums = (answers - 0.5) @ flipped
        # Exactness cannot be proved from outside, but this catches the grosser failures.
        if (sums.max(axis=0) > sums.diagonal()).any():
            raise ValueError(
                "The optimiser is not exact: a member that it found for some labels makes fewer "
                "errors on other labels than the member that it found for those."
            )
        return sums.diagonal()

    def _fit(self, positive: Labels) -> Member:
        member = self.optimiser.fit(self.X, positive.astype(np.int64))
        return BinaryPredictor("found by the optimiser", member)


class FittedLosses(Losses):
    """What a scikit-learn learner reaches on the signs: at most the supremum over its class."""

    def __init__(self, learner: Any, X: Any, seed: int) -> None:
        from sklearn.base import is_classifier

        from riskcert._util.seeding import seeded

        if not is_classifier(learner):
            raise ValueError(f"Only a classifier can fit random labels, got {learner!r}.")
        if X is None:
            raise ValueError("A learner is fitted to the sample's rows: pass X.")
        self.learner, self.X = seeded(learner, seed), X
        self.n = X.shape[0] if hasattr(X, "shape") else len(X)

    def suprema(self, signs: NDArray[np.int8]) -> NDArray[np.float64]:
        return np.array([self._reached(column) for column in signs.T])

    def _reached(self, signs: NDArray[np.int8]) -> float:
        from sklearn.base import clone

        labels = (signs > 0).astype(np.int64)
        # Many learners refuse a single class, which any of them could fit.
        if labels.min() == labels.max():
            return self.n / 2
        answers = clone(self.learner).fit(self.X, labels).predict(self.X)
        return np.count_nonzero(answers == labels) - self.n / 2
