"""A support vector machine, refitted on its own support vectors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.svm import SVC

from riskcert.classes.hypotheses.samples import real_rows
from riskcert.compression.scheme import Constant, Kept, Predictor, Scheme, as_sample, keep


@dataclass(frozen=True, eq=False)
class SupportMachine:
    machine: SVC

    def predict(self, xs: ArrayLike) -> np.ndarray:
        return self.machine.predict(real_rows(xs))


class SupportVectors(Scheme):
    """Keep every support vector, those at the box constraint included, and refit on them.

    The exact optimum would be stable, but a solver that stops at a tolerance is not, so this
    scheme pays for which rows it keeps. ``PickToLearn(SVC(...))`` is stable and far tighter.

    Parameters
    ----------
    kernel : {"rbf", "linear"}
    C : float
    gamma : float or None
        The RBF kernel's scale; ``None`` is one over the number of columns.
    """

    def __init__(self, kernel: str = "rbf", C: float = 1.0, gamma: float | None = None) -> None:
        if kernel not in ("rbf", "linear"):
            raise ValueError(f"kernel must be 'rbf' or 'linear', got {kernel!r}.")
        if isinstance(gamma, str):
            raise ValueError(
                f"gamma must be a number fixed beforehand, got {gamma!r}. "
                "Leave it out for one over the number of columns."
            )
        self.kernel = kernel
        self.C = C
        self.gamma = gamma

    def compress(self, xs: ArrayLike, ys: ArrayLike) -> Kept:
        xs, ys = as_sample(xs, ys)
        if len(np.unique(ys)) < 2:
            return keep(xs, ys, range(min(1, len(ys))))
        return keep(xs, ys, self._fit(xs, ys).machine.support_)

    def reconstruct(self, kept: Kept) -> Predictor:
        kept = Kept.of(kept)
        if len(np.unique(kept.ys)) < 2:
            return Constant(kept[0][1] if kept else None)
        return self._fit(kept.xs, kept.ys)

    def _fit(self, xs: Any, ys: np.ndarray) -> SupportMachine:
        gamma = "auto" if self.gamma is None else self.gamma
        machine = SVC(kernel=self.kernel, C=self.C, gamma=gamma, random_state=0)
        return SupportMachine(machine.fit(real_rows(xs), ys))
