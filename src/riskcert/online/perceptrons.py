"""The perceptron, on the inputs themselves or in the feature space of a kernel."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist

from riskcert._util.arguments import whole_number
from riskcert.online.learner import Examples, Guarantee, OnlineLearner, as_label, as_vector

Floats = NDArray[np.float64]
Kernel = Callable[[Floats, Floats], ArrayLike]


class MarginLearner(OnlineLearner):
    """Starts at zero, and adds each example whose score is zero or has the wrong sign.

    ``updates`` is never below the number of mistakes, and the bounds hold for it too.
    """

    def __init__(self, intercept: bool = True) -> None:
        self.intercept = intercept
        self.updates = 0
        self._features: int | None = None

    @abstractmethod
    def score_one(self, x: Any) -> float:
        """The inner product of the weights and the input."""

    @abstractmethod
    def _add(self, x: Floats, sign: int) -> None: ...

    @abstractmethod
    def _squared_length(self, x: Floats) -> float: ...

    @abstractmethod
    def _squared_norm(self) -> float: ...

    def predict_one(self, x: Any) -> int:
        return int(self.score_one(x) >= 0)

    def update(self, x: Any, y: int) -> None:
        x, sign = as_vector(x, self._features), 2 * y - 1
        if sign * self.score_one(x) <= 0:
            self._add(x, sign)
            self._features = len(x)
            self.updates += 1

    def bound_for(self, examples: Examples) -> Guarantee | None:
        # The theorem holds for every direction, so it holds for the one that was learned.
        norm = math.sqrt(max(0.0, self._squared_norm())) if self.updates else 0.0
        return self._compared_with(examples, self.score_one, norm)

    def _compared_with(
        self, examples: Examples, score: Callable[[Any], float], norm: float
    ) -> Guarantee | None:
        """Freund and Schapire's ((R + D) / gamma)**2 at a good gamma; Novikoff's if D = 0."""
        margins = np.array([(2 * as_label(y) - 1) * score(x) for x, y in examples])
        if not norm > 0 or not (margins > 0).any():
            return None
        margins /= norm
        radius = math.sqrt(max(self._squared_length(as_vector(x, None)) for x, _ in examples))
        bound, gamma = min(
            (((radius + np.linalg.norm(np.maximum(0, gamma - margins))) / gamma) ** 2, gamma)
            for gamma in np.quantile(margins[margins > 0], np.linspace(0, 1, 33))
        )
        return Guarantee(
            "mistakes",
            float(bound) * (1 + 1e-9),
            f"the inputs lie within radius {radius:.4g}, and a direction has margin {gamma:.4g} "
            f"on {np.count_nonzero(margins >= gamma)} of the {len(margins)} examples",
        )


class Perceptron(MarginLearner):
    """Rosenblatt's perceptron. ``weights`` ends with the intercept, if there is one.

    Parameters
    ----------
    intercept
        Give every input the constant feature 1, which counts in the bounds.
    """

    def __init__(self, intercept: bool = True) -> None:
        super().__init__(intercept)
        self.weights: Floats = np.zeros(0)

    def score_one(self, x: Any) -> float:
        x = as_vector(x, self._features)
        return float(self.weights @ self._extended(x)) if self.updates else 0.0

    def guarantee_against(self, examples: Examples, direction: ArrayLike) -> Guarantee | None:
        """The bound for a fresh perceptron on these examples, from a separator that you know."""
        weights = as_vector(direction, None)
        return self._compared_with(
            examples,
            lambda x: float(weights @ self._extended(as_vector(x, len(weights) - self.intercept))),
            float(np.linalg.norm(weights)),
        )

    def _extended(self, x: Floats) -> Floats:
        return np.append(x, 1.0) if self.intercept else x

    def _add(self, x: Floats, sign: int) -> None:
        self.weights = sign * self._extended(x) + (self.weights if self.updates else 0.0)

    def _squared_length(self, x: Floats) -> float:
        return float(x @ x) + self.intercept

    def _squared_norm(self) -> float:
        return float(self.weights @ self.weights)


class KernelPerceptron(MarginLearner):
    """The perceptron in the feature space of a kernel.

    Parameters
    ----------
    kernel
        ``"rbf"`` is exp(-gamma |x - z|^2), ``"poly"`` is (1 + gamma <x, z>)^degree and
        ``"linear"`` is <x, z>. Or a positive semi-definite ``kernel(rows, x)`` that returns
        one value for each row.
    gamma
        By default one over the number of features; it is never fitted.
    intercept
        Add 1 to the kernel, which counts in the bounds.
    """

    def __init__(
        self,
        kernel: str | Kernel = "rbf",
        gamma: float | None = None,
        degree: int = 2,
        intercept: bool = True,
    ) -> None:
        super().__init__(intercept)
        if not callable(kernel) and kernel not in ("rbf", "poly", "linear"):
            raise ValueError(f"kernel must be 'rbf', 'poly', 'linear' or a function: {kernel!r}.")
        if gamma is not None and not 0 < gamma < math.inf:
            raise ValueError(f"gamma must be a positive number, got {gamma!r}.")
        self.kernel, self.gamma, self.degree = kernel, gamma, whole_number(degree, "degree", 1)
        self._rows, self._signs = np.zeros((0, 0)), np.zeros(0)

    def score_one(self, x: Any) -> float:
        x, kept = as_vector(x, self._features), self.updates
        return float(self._signs[:kept] @ self._similarity(self._rows[:kept], x)) if kept else 0.0

    def _similarity(self, rows: Floats, x: Floats) -> Floats:
        gamma = self.gamma or 1 / max(1, len(x))
        if callable(self.kernel):
            values = as_vector(self.kernel(rows, x), len(rows))
        elif self.kernel == "rbf":
            values = np.exp(-gamma * cdist(x[None], rows, "sqeuclidean")[0])
        elif self.kernel == "poly":
            values = (1 + gamma * (rows @ x)) ** self.degree
        else:
            values = rows @ x
        return values + self.intercept

    def _add(self, x: Floats, sign: int) -> None:
        if self.updates == len(self._signs):
            room = 2 * self.updates + 8
            self._rows = np.resize(self._rows, (room, len(x)))
            self._signs = np.resize(self._signs, room)
        self._rows[self.updates], self._signs[self.updates] = x, sign

    def _squared_length(self, x: Floats) -> float:
        return float(self._similarity(x[None], x)[0])

    def _squared_norm(self) -> float:
        rows = self._rows[: self.updates]
        return float(self._signs[: self.updates] @ [self.score_one(row) for row in rows])
