"""Running a scheme on a sample: the model that its kept rows give, and that model's evidence."""

import math
from collections.abc import Hashable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from riskcert.certificate import Claim
from riskcert.compression.estimators import losses_of, predictions_of
from riskcert.compression.scheme import Kept, Predictor, Scheme, keep, message_weight
from riskcert.tabular.losses import Loss


@dataclass(frozen=True)
class Rebuilt:
    """``predictions`` are for the whole sample, and ``losses`` for the certifying rows not kept."""

    scheme: Scheme
    kept: Kept
    model: Predictor
    predictions: np.ndarray
    losses: np.ndarray

    @property
    def uses_stability(self) -> bool:
        return self.scheme.stable and self.losses.dtype == bool

    def prove(self, delta: float, share: Fraction) -> Claim:
        evidence: dict[str, Any] = {"n": len(self.losses) + len(self.kept), "kept": len(self.kept)}
        if self.losses.dtype == bool:
            theorem, evidence["errors"] = "compression-binomial/1", int(self.losses.sum())
        else:
            theorem, evidence["total"] = "compression-kl/1", math.fsum(self.losses)
        if self.uses_stability:
            return Claim.prove("error", "preferent/1", evidence, delta=delta, share=share)
        weight, cap = message_weight(self.scheme, self.kept), self.scheme.max_size
        evidence["sizes"] = 0 if cap is None else cap + 1
        evidence["message_cost"] = math.log(weight.denominator) - math.log(weight.numerator)
        return Claim.prove("error", theorem, evidence, delta=delta, share=share)


class Trial:
    """A scheme that has read its ``pretraining`` rows. All the others certify it.

    Each step gets its own copy of the scheme, so that what compress stores on the instance cannot
    reach reconstruct.
    """

    def __init__(
        self,
        scheme: Scheme,
        xs: np.ndarray,
        ys: np.ndarray,
        pretraining: np.ndarray,
        loss: Loss | None,
    ) -> None:
        self._scheme = deepcopy(scheme).prepare(xs[pretraining], ys[pretraining], loss)
        self._xs, self._ys, self._pretraining, self._loss = xs, ys, pretraining, loss

    def learn(self, rows: np.ndarray) -> Rebuilt:
        """Compress these rows of the sample, and score the rebuilt model on all certifying rows."""
        sent = deepcopy(self._scheme).compress(self._xs[rows], self._ys[rows])
        name, cap = type(self._scheme).__name__, self._scheme.max_size
        if not isinstance(sent, Kept) or len(sent.positions) != len(sent):
            raise ValueError(f"{name}.compress must return keep(xs, ys, positions, message).")
        if cap is not None and len(sent) > cap:
            raise ValueError(f"{name} kept {len(sent)} rows, but its max_size is {cap}.")
        return self.rebuild(keep(rows, rows, sent.positions).xs.tolist(), sent.message)

    def rebuild(self, positions: Sequence[int], message: Hashable) -> Rebuilt:
        rows = np.array(positions, dtype=np.intp)
        pairs = keep(self._xs[rows], self._ys[rows], range(len(rows)))
        model = deepcopy(self._scheme).reconstruct(Kept(pairs, message))
        predictions = predictions_of(model, self._xs)
        losses = losses_of(self._loss, self._ys, predictions)
        scored = np.delete(losses, np.concatenate([self._pretraining, rows]))
        return Rebuilt(self._scheme, Kept(pairs, message, positions), model, predictions, scored)

    def check_stability(self, rebuilt: Rebuilt, order: np.ndarray) -> None:
        """Refuse a scheme that is seen to be unstable. Passing is no proof that it is stable."""
        is_kept = np.isin(order, rebuilt.kept.positions)
        for rows in (order[is_kept], order[is_kept | (np.arange(len(order)) % 2 == 0)]):
            if rows.size and not same(self.learn(rows).predictions, rebuilt.predictions):
                raise ValueError(
                    f"{type(self._scheme).__name__} declares itself stable, but gives another "
                    "model when rows that it did not keep are dropped. Set stable = False."
                )


def same(first: np.ndarray, second: np.ndarray) -> bool:
    return np.array_equal(first, second, equal_nan=first.dtype.kind == second.dtype.kind == "f")
