"""Pick-to-Learn as a scheme, around any deterministic learner."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from riskcert import bounds
from riskcert._util.estimator_parts import parts
from riskcert._util.kept_fits import refuse_kept_fit
from riskcert._util.seeding import fix_seeds, seeded
from riskcert.compression.estimators import check_repeatable, faults, losses_of, predictions_of
from riskcert.compression.pick_to_learn import CORRECT, Pace, pick_to_learn
from riskcert.compression.scheme import (
    UNSEEN_START,
    Constant,
    Kept,
    Predictor,
    Scheme,
    as_sample,
    keep,
)
from riskcert.tabular.losses import Loss

# Late rounds pick this share of the rows picked so far, so few rounds reach any size.
_GROWTH = 0.1
# It only steers the choice of a round, which the bound for fractional losses leaves free.
_STEERING_DELTA = 0.05


class PickToLearn(Scheme):
    """Keep adding the worst errors of the model fitted so far to the rows that it is fitted on.

    With a loss of 0 or 1 it is stable whatever the learner does, provided that it is
    deterministic. With a fractional loss it keeps the round with the best bound, and pays for the
    choice of rows.

    Parameters
    ----------
    estimator
        Any object with ``fit(xs, ys)`` and ``predict(xs)``; each fit gets a copy. Seeds that a
        scikit-learn estimator leaves unset become 0. Without pretraining it must be able to fit
        on two rows with different labels.
    rounds : int
        The cap on refits.
    picks : int
        The least number of errors that a round picks, if there are that many.
    pretraining : float
        The share of the rows that give the first model. They join every refit, and do not certify.
    warm_start : bool
        Start each refit from the first model's weights, and not afresh. Without pretraining, the
        first model is ``estimator`` as it is given: it must have been fitted, on other rows.
    """

    stable = True

    def __init__(
        self,
        estimator: Any,
        rounds: int = 100,
        picks: int = 1,
        *,
        pretraining: float = 0.0,
        warm_start: bool = False,
    ) -> None:
        if isinstance(estimator, type) or not all(
            hasattr(estimator, name) for name in ("fit", "predict")
        ):
            raise ValueError(
                f"PickToLearn needs an object with fit and predict, got {estimator!r}."
            )
        if hasattr(estimator, "get_params") and not warm_start:
            refuse_kept_fit(estimator, "fit it all on other rows and pass warm_start=True")
            self.estimator = seeded(estimator, 0)
        else:
            self.estimator = fix_seeds(copy.deepcopy(estimator), 0)
            self.note = UNSEEN_START
        for part in parts(self.estimator) if warm_start else ():
            if hasattr(part, "get_params") and hasattr(part, "warm_start"):
                part.warm_start = True
        self.pace = Pace(rounds, picks, _GROWTH)
        self.pretraining, self.warm_start = pretraining, warm_start
        is_fitted = warm_start and (not pretraining or hasattr(estimator, "classes_"))
        self._first: Predictor | None = self.estimator if is_fitted else None
        self._front: tuple[np.ndarray, np.ndarray] | None = None
        self._loss: Loss | None = None

    def prepare(self, xs: np.ndarray, ys: np.ndarray, loss: Loss | None) -> Self:
        self._loss = loss
        self.stable = loss is None or loss.is_zero_one
        if len(ys):
            first = self._fit(xs, ys)
            check_repeatable(first, self._fit(xs, ys), xs.copy())
            if self.warm_start and self._can_fit(ys):
                self.estimator = first
            self._first, self._front = first, (xs, ys)
        return self

    def compress(self, xs: ArrayLike, ys: ArrayLike) -> Kept:
        inputs, labels = as_sample(xs, ys)
        n = len(labels)
        rounds: list[tuple[float, np.ndarray]] = []

        def judge(model: Predictor, rows: np.ndarray) -> np.ndarray:
            if self._loss is None and not isinstance(model, Constant):
                return faults(model, inputs[rows], labels[rows])
            predicted = predictions_of(model, inputs[rows])
            losses = losses_of(self._loss, labels[rows], predicted)
            if not self.stable:
                rounds.append((_steering(losses.mean(), n, n - len(rows)), rows))
            return np.where(losses > 0, _severity(losses, labels[rows], predicted), CORRECT)

        def refit(rows: np.ndarray) -> Predictor | None:
            is_hopeless = rounds and _steering(0.0, n, len(rows)) > min(b for b, _ in rounds)
            return None if is_hopeless else self._refit(inputs[rows], labels[rows])

        picked, model = pick_to_learn(
            self._refit(inputs[:0], labels[:0]), refit, judge, n, self.pace
        )
        if not self.stable:
            if len(picked) < n and refit(picked) is not None:
                judge(model, np.delete(np.arange(n), picked))
            picked = np.delete(np.arange(n), min(rounds, key=lambda round: round[0])[1])
            model = self._refit(inputs[picked], labels[picked])
        check_repeatable(model, self._refit(inputs[picked], labels[picked]), inputs.copy())
        return keep(inputs, labels, picked)

    def reconstruct(self, kept: Kept) -> Predictor:
        kept = Kept.of(kept)
        return self._refit(kept.xs, kept.ys)

    def _refit(self, xs: np.ndarray, ys: np.ndarray) -> Predictor:
        if not len(ys):
            return Constant(None) if self._first is None else self._first
        if self._front is not None:
            xs, ys = np.concatenate([self._front[0], xs]), np.concatenate([self._front[1], ys])
        return self._fit(xs, ys)

    def _can_fit(self, ys: np.ndarray) -> bool:
        labels = set(ys.tolist())
        # Weights for other classes than those of the rows cannot be carried on.
        known = set(getattr(self.estimator, "classes_", labels)) if self.warm_start else labels
        return len(labels) >= 2 and labels == known

    def _fit(self, xs: np.ndarray, ys: np.ndarray) -> Predictor:
        if not self._can_fit(ys):
            return Constant(ys[0]) if self._first is None else self._first
        model = copy.deepcopy(self.estimator)
        fitted = model.fit(xs.copy(), ys.copy())
        return fitted if hasattr(fitted, "predict") else model


def _severity(losses: np.ndarray, ys: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Among losses of 1, a real-valued prediction is the worse the further off it is."""
    if losses.dtype != bool or predicted.dtype.kind != "f" or ys.dtype.kind not in "iuf":
        return losses.astype(float)
    return np.nan_to_num(np.abs(ys - predicted), nan=np.inf)


def _steering(mean_loss: float, n: int, kept: int) -> float:
    return bounds.compression_kl(mean_loss, n, kept, bounds.size_penalty(kept), _STEERING_DELTA)
