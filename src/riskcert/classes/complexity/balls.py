"""Linear and kernel functions of bounded norm, whose suprema follow from Cauchy-Schwarz."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskcert.classes.complexity.losses import Losses, summable

MAX_KERNEL_POINTS = 20_000

Rows = NDArray[np.float64]


@dataclass(frozen=True)
class NormBall:
    """The real functions ``<w, phi(x)>`` with ``||w|| <= norm``.

    The complexity is that of the functions' values. A loss that is ``c``-Lipschitz in them has at
    most ``c`` times as much.

    Parameters
    ----------
    norm
        The radius, fixed before the sample is seen.
    kernel
        A positive semi-definite kernel: ``kernel(A, B)`` gives the matrix of inner products of
        ``phi`` over two sets of rows. Without one, the functions are linear.
    intercept
        Add a constant ``b``, with ``||w||^2 + b^2 <= norm^2``.
    """

    norm: float = 1.0
    kernel: Callable[[Rows, Rows], ArrayLike] | None = None
    intercept: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.norm, Real) or not 0 <= self.norm < math.inf:
            raise ValueError(f"norm must be a finite number of at least 0, got {self.norm!r}.")
        if not (self.kernel is None or callable(self.kernel)):
            raise ValueError(
                f"kernel must be a function of two sets of rows, got {self.kernel!r}; "
                "see sklearn.metrics.pairwise for the usual ones."
            )

    def on(self, rows: Rows) -> Losses:
        """The values of the members on a sample."""
        if self.kernel is None:
            constant = np.ones((len(rows), int(self.intercept)))
            return _BallValues(self.norm, np.hstack([rows, constant]), is_gram=False)
        if len(rows) > MAX_KERNEL_POINTS:
            raise ValueError(
                f"A kernel matrix is limited to {MAX_KERNEL_POINTS:,} rows, got {len(rows):,}. "
                "The complexity is at most norm * sqrt(trace) / n, which needs no matrix."
            )
        gram = np.asarray(self.kernel(rows, rows), dtype=np.float64)
        if gram.shape != (len(rows), len(rows)) or not np.isfinite(gram).all():
            raise ValueError(
                f"The kernel must give a {len(rows)} x {len(rows)} matrix of finite numbers, "
                f"but gave one of shape {gram.shape} or with NaN or infinity in it."
            )
        return _BallValues(self.norm, gram + self.intercept, is_gram=True)


class _BallValues(Losses):
    def __init__(self, norm: float, matrix: Rows, *, is_gram: bool) -> None:
        self.norm, self.n, self.is_gram = norm, len(matrix), is_gram
        self.trace = float(matrix.trace() if is_gram else np.square(matrix).sum())
        self.ceiling = norm * math.sqrt(abs(self.trace)) / max(self.n, 1)
        self.width = 2 * self.ceiling * math.sqrt(self.n)
        self.matrix = summable(matrix, self.n)

    def suprema(self, signs: NDArray[np.int8]) -> NDArray[np.float64]:
        if not self.is_gram:
            return self.norm * np.linalg.norm(self.matrix.T @ signs, axis=0)
        squares = (signs * (self.matrix @ signs)).sum(axis=0)
        if min(squares.min(), self.matrix.diagonal().min()) < -1e-6 * abs(self.trace):
            raise ValueError("The kernel is not positive semi-definite, so it defines no norm.")
        return self.norm * np.sqrt(np.maximum(squares, 0.0))
