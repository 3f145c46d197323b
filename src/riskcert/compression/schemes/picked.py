"""Pick-to-Learn as a scheme, around any deterministic scikit-learn classifier."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from riskcert._util.seeding import seeded
from riskcert.compression.estimators import check_repeatable, faults
from riskcert.compression.pick_to_learn import CORRECT, Pace, pick_to_learn
from riskcert.compression.scheme import Constant, Kept, Predictor, Scheme, as_sample, keep

# Late rounds pick this share of the rows picked so far, so few rounds reach any size.
_GROWTH = 0.1


class PickToLearn(Scheme):
    """Start from no rows, and keep adding the worst errors of the estimator fitted so far.

    Stable whatever the estimator does, provided that it is deterministic. It must be able to fit
    on two rows of different classes. ``CertifiedClassifier(method="compression")`` adds
    pretraining, which lifts that limit and gives a better model.

    Parameters
    ----------
    estimator : scikit-learn classifier or Pipeline
        Seeds that it leaves unset become 0.
    rounds : int
        The cap on refits.
    picks : int
        The least number of errors that a round picks, if there are that many.
    """

    stable = True

    def __init__(self, estimator: Any, rounds: int = 100, picks: int = 1) -> None:
        self.estimator = seeded(estimator, 0)
        self.pace = Pace(rounds, picks, _GROWTH)

    def compress(self, xs: ArrayLike, ys: ArrayLike) -> Kept:
        inputs, labels = as_sample(xs, ys)

        def refit(rows: np.ndarray) -> Predictor:
            return self._fit(inputs[rows], labels[rows])

        def judge(model: Predictor, rows: np.ndarray) -> np.ndarray:
            if isinstance(model, Constant):
                return np.where(labels[rows] != model.label, np.inf, CORRECT)
            return faults(model, inputs[rows], labels[rows])

        first: Predictor = Constant(None)
        picked, model = pick_to_learn(first, refit, judge, len(labels), self.pace)
        if not isinstance(model, Constant):
            check_repeatable(model, refit(picked), inputs)
        return keep(inputs, labels, picked)

    def reconstruct(self, kept: Kept) -> Predictor:
        kept = Kept.of(kept)
        return self._fit(kept.xs, kept.ys)

    def _fit(self, xs: np.ndarray, ys: np.ndarray) -> Predictor:
        if len(np.unique(ys)) < 2:
            return Constant(ys[0] if len(ys) else None)
        return clone(self.estimator).fit(xs, ys)
