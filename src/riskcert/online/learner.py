"""What every online learner offers: predict a label, be told the truth, state a guarantee."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.hypotheses.samples import unmasked

Examples = Sequence[tuple[Any, int]]


class Learner(Protocol):
    """All that a game needs of a learner. Labels are 0 and 1."""

    def predict_one(self, x: Any) -> int:
        """The label that the learner gives ``x``."""

    def learn_one(self, x: Any, y: int) -> object:
        """Learn the true label of ``x``."""


@dataclass(frozen=True)
class Guarantee:
    """A bound on the mistakes or the expected regret on one sequence. It is not a certificate."""

    kind: Literal["mistakes", "regret"]
    bound: float
    reason: str


class OnlineLearner(ABC):
    """A learner that checks its labels, counts its ``rounds``, and may state a bound.

    A subclass gives `predict_one` and `update`, and `bound_for` if it has a bound.
    """

    rounds = 0

    @abstractmethod
    def predict_one(self, x: Any) -> int:
        """The label, 0 or 1, that the learner gives ``x``. Ties give 1."""

    def learn_one(self, x: Any, y: int) -> None:
        """Learn the true label of ``x``: 0/1, -1/+1 or a boolean."""
        self.update(x, as_label(y))
        self.rounds += 1

    def guarantee(self, examples: Examples) -> Guarantee | None:
        """The bound that applies to all the examples shown so far, or None if none does."""
        if len(examples) != self.rounds:
            raise ValueError(
                f"The bound is for the whole sequence: give all {self.rounds} examples that "
                f"this learner has been shown, not {len(examples)}."
            )
        return self.bound_for([(x, as_label(y)) for x, y in examples])

    def update(self, x: Any, y: int) -> None:
        """Change the state after an example. `learn_one` calls this with a label of 0 or 1."""
        raise NotImplementedError(f"{type(self).__name__} must define update(x, y).")

    def bound_for(self, examples: Examples) -> Guarantee | None:
        """The bound on a whole game. `guarantee` calls this with every example, in order."""
        return None


def as_label(y: Any, name: str = "A label") -> int:
    """Read 0/1, -1/+1 or a boolean as 0 or 1."""
    if not isinstance(y, Real | np.bool_) or y not in (-1, 0, 1):
        raise ValueError(f"{name} must be 0 or 1 (or -1/+1, or a boolean), got {y!r}.")
    return int(y == 1)


def as_vector(x: Any, length: int | None) -> NDArray[np.float64]:
    """Read an input as finite numbers, as many as ``length`` if that is known."""
    try:
        vector = np.array(unmasked(x), dtype=float, ndmin=1)
    except (TypeError, ValueError):
        raise ValueError(f"An input must be a list of numbers, got {x!r}.") from None
    if vector.ndim != 1 or length not in (None, len(vector)):
        raise ValueError(
            f"An input must be a flat list of {length or 'some'} numbers, got shape {vector.shape}."
        )
    if not np.isfinite(vector).all():
        raise ValueError(f"An input must hold finite numbers, got {x!r}; fill the gaps first.")
    return vector


def as_bits(x: Any, length: int) -> NDArray[np.bool_]:
    """Read an input as ``length`` labels."""
    vector = as_vector(x, length)
    bits = vector == 1
    if not (bits | (vector == 0) | (vector == -1)).all():
        raise ValueError(f"This input must hold only 0 and 1 (or -1/+1, or booleans), got {x!r}.")
    return bits
