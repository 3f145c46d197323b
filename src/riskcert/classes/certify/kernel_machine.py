"""A fitted linear or kernel classifier, read into a function whose norm can be bounded."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.hypotheses.members import Features
from riskcert.classes.hypotheses.samples import Labels

Rows = NDArray[np.float64]

_VALUES_AT_ONCE = 2**22


@dataclass(frozen=True)
class Kernel:
    """A positive semi-definite kernel, with scikit-learn's names for its parameters."""

    kind: str = "linear"
    gamma: float = 1.0
    degree: int = 1
    coef0: float = 0.0

    def __call__(self, first: Rows, second: Rows) -> Rows:
        if self.kind == "rbf":
            from scipy.spatial.distance import cdist

            # From differences: expanding the square cancels badly far from the origin.
            return np.exp(-self.gamma * cdist(first, second, "sqeuclidean"))
        return self._of_products(first @ second.T)

    def diagonal(self, rows: Rows) -> NDArray[np.float64]:
        if self.kind == "rbf":
            return np.ones(len(rows))
        return self._of_products(np.square(rows).sum(axis=1))

    def _of_products(self, products: NDArray[np.float64]) -> NDArray[np.float64]:
        return (self.gamma * products + self.coef0) ** self.degree


@dataclass(frozen=True, eq=False)
class KernelMachine:
    """``sum(weights * kernel(centres, x)) + intercept > 0``. A linear one has a single centre.

    ``intercept`` is None if the class of functions has none.
    """

    features: Features
    kernel: Kernel
    centres: Rows
    weights: NDArray[np.float64]
    intercept: float | None

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        return self._expansion(self.features.read(X)) + (self.intercept or 0.0)

    def predict(self, X: Any) -> Labels:
        return self.decision_function(X) > 0

    def norm(self) -> float:
        """A bound on ``sqrt(||w||^2 + intercept^2)`` that allows for cancellation."""
        square = float(self.weights @ self._expansion(self.centres))
        largest = float(np.abs(self.weights) @ np.sqrt(self.kernel.diagonal(self.centres))) ** 2
        operations = len(self.centres) + (self.features.count + 2) * (self.kernel.degree + 1)
        rounding = operations * 2.0**-50 * largest
        return math.hypot(math.sqrt(max(square, 0.0) + rounding), self.intercept or 0.0)

    def trace(self, rows: Rows) -> float:
        """The trace of the kernel matrix, in which an intercept is one more constant feature."""
        return math.fsum(self.kernel.diagonal(rows) + (self.intercept is not None))

    def _expansion(self, rows: Rows) -> NDArray[np.float64]:
        parts = np.array_split(rows, 1 + len(rows) * len(self.centres) // _VALUES_AT_ONCE)
        return np.concatenate([self.kernel(part, self.centres) @ self.weights for part in parts])

    def __str__(self) -> str:
        return f"a {self.kernel.kind} classifier on {self.features.count} features"


def fixed_kernel(estimator: Any, features: int) -> Kernel:
    """The kernel of an estimator, provided that the sample had no say in it."""
    if hasattr(estimator, "steps"):
        raise ValueError(
            "A Pipeline fits its first steps to the sample, so its kernel is not fixed. Transform "
            "X by constants chosen beforehand and pass the last step, or use CertifiedClassifier."
        )
    kind = getattr(estimator, "kernel", "linear")
    if kind == "linear":
        return Kernel()
    if kind not in ("rbf", "poly") or (kind == "poly" and estimator.coef0 < 0):
        raise ValueError(
            f"The kernel {kind!r} is not known to be positive semi-definite. Use 'linear', 'rbf', "
            "or 'poly' with coef0 >= 0."
        )
    if estimator.gamma == "scale":
        raise ValueError(
            'gamma="scale" takes the kernel from the sample, which voids the bound. Choose a '
            'number beforehand, or gamma="auto".'
        )
    gamma = 1 / features if estimator.gamma == "auto" else float(estimator.gamma)
    if kind == "rbf":
        return Kernel(kind, gamma)
    return Kernel(kind, gamma, int(estimator.degree), float(estimator.coef0))


def read_machine(estimator: Any, kernel: Kernel, features: Features) -> KernelMachine:
    """Copy the function of a fitted two-class estimator."""
    if kernel.kind != "linear" and hasattr(estimator, "support_vectors_"):
        centres, weights = _dense(estimator.support_vectors_), _dense(estimator.dual_coef_)[0]
    elif kernel.kind == "linear" and hasattr(estimator, "coef_"):
        centres, weights = np.atleast_2d(_dense(estimator.coef_)), np.ones(1)
    else:
        raise ValueError(
            f"{type(estimator).__name__} is neither linear nor a support vector machine, so it "
            "has no margin bound. Use CertifiedClassifier."
        )
    # The setting decides, not the fitted value: the class must not depend on the sample.
    has_intercept = getattr(estimator, "fit_intercept", True)
    intercept = float(np.ravel(estimator.intercept_)[0]) if has_intercept else None
    return KernelMachine(features, kernel, centres, weights, intercept)


def _dense(values: Any) -> NDArray[np.float64]:
    return np.array(values.toarray() if hasattr(values, "toarray") else values, dtype=np.float64)
