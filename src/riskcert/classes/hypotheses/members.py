"""Single members of the hypothesis classes. Each maps rows to booleans: True is positive."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.hypotheses.points import PointIndex
from riskcert.classes.hypotheses.samples import Labels, real_rows


class Member(Protocol):
    def predict(self, X: Any) -> NDArray: ...


@dataclass(frozen=True)
class Features:
    """The real features that a member reads, with their names if the sample had any."""

    count: int
    names: Sequence[str] | None = None

    def read(self, X: Any) -> NDArray[np.float64]:
        return real_rows(X, self.count, self.names)

    def name(self, feature: int) -> str:
        return f"x{feature}" if self.names is None else self.names[feature]


@dataclass(frozen=True)
class Stump:
    """``x[feature] >= threshold``, or its negation if not ``rising``."""

    features: Features
    feature: int
    threshold: float
    rising: bool

    def predict(self, X: Any) -> Labels:
        return (self.features.read(X)[:, self.feature] >= self.threshold) == self.rising

    def __str__(self) -> str:
        relation = ">=" if self.rising else "<"
        return f"{self.features.name(self.feature)} {relation} {self.threshold!r}"


@dataclass(frozen=True)
class Box:
    """``lower[j] <= x[j] <= upper[j]`` for every feature; on one feature, an interval."""

    features: Features
    lower: tuple[float, ...]
    upper: tuple[float, ...]

    def predict(self, X: Any) -> Labels:
        rows = self.features.read(X)
        return np.all((rows >= self.lower) & (rows <= self.upper), axis=1)

    def __str__(self) -> str:
        return " and ".join(
            f"{lower!r} <= {self.features.name(feature)} <= {upper!r}"
            for feature, (lower, upper) in enumerate(zip(self.lower, self.upper, strict=True))
        )


@dataclass(frozen=True, eq=False)
class HalfSpace:
    """``<weights, x> + intercept >= 0``."""

    features: Features
    weights: NDArray[np.float64]
    intercept: float

    def predict(self, X: Any) -> Labels:
        return self.features.read(X) @ self.weights + self.intercept >= 0

    def __str__(self) -> str:
        return f"a half-space in {self.features.count} features"


@dataclass(frozen=True, eq=False)
class TableRow:
    """The hypothesis in row ``position`` of a finite class. It reads points as that class does."""

    position: int
    name: Any
    labels: Labels
    index: PointIndex

    def predict(self, X: Any) -> Labels:
        return self.labels[self.index.positions(X)]

    def __str__(self) -> str:
        return f"hypothesis {self.name}"


@dataclass(frozen=True)
class ListedMember:
    """The member in row ``position`` of a matrix of losses."""

    position: int
    name: Any

    def predict(self, X: Any) -> NDArray:
        raise ValueError(f"Only the losses of {self} were given; predict with your own model.")

    def __str__(self) -> str:
        return f"member {self.name}"


@dataclass(frozen=True, eq=False)
class UserPredictor:
    """A user's own predictor: a function of the rows, or an object with ``predict``."""

    name: Any
    predictor: Any

    def predict(self, X: Any) -> NDArray:
        answers = np.asarray(getattr(self.predictor, "predict", self.predictor)(X))
        if answers.shape not in {(len(X),), (len(X), 1)}:
            raise ValueError(
                f"{self} must give one label for each of the {len(X)} rows, "
                f"but gave the shape {answers.shape}."
            )
        return answers.reshape(len(X))

    def __str__(self) -> str:
        return f"predictor {self.name}"


class BinaryPredictor(UserPredictor):
    """A user's own predictor of 0/1, -1/+1 or booleans."""

    def predict(self, X: Any) -> Labels:
        answers = super().predict(X)
        odd = np.flatnonzero(~np.isin(answers, (-1, 0, 1)))
        if len(odd):
            raise ValueError(
                f"{self} gave {answers.item(odd[0])!r} for row {odd[0]}; it must give 0 or 1."
            )
        return answers == 1
