"""What a metric may bring beside a loss on each row: its own proof, decision rule and plan."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate.evidence import Sums
from riskcert.certificate.theorems import THEOREMS
from riskcert.certificate.theorems.base import Proof

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Summary(Protocol):
    """All that a claim needs of one model's scores."""

    def evidence(self) -> Proof: ...


class Joint(NamedTuple):
    """How a metric is made of many rows' scores together.

    The functions take which rows are positive, a model's scores, and the edges between bins.

    Attributes
    ----------
    summary
        For the claim on all rows.
    slice_sums, slice_evidence
        A few numbers for the rows of one slice, and the proof that columns of those give.
    row_sums, merged
        If rows need not be held: what each adds to ``slice_sums``, and how summaries add up.
    part_for_bins
        The part of the metric's share that goes to an interval in each bin.
    """

    summary: Callable[[Mask, Floats, Sequence[float]], Summary]
    slice_sums: Callable[[Mask, Floats, Sequence[float]], Mapping[str, Any]]
    slice_evidence: Callable[[Sums], Proof]
    row_sums: Callable[[Mask, Floats, Sequence[float]], Sums] | None = None
    merged: Callable[[Any], Summary] | None = None
    part_for_bins: Fraction = Fraction(0)


class Limit(NamedTuple):
    """The ``option`` that a metric measures errors against, and its ``title`` with that value.

    ``loss`` takes the true numbers, the predicted ones and the value.
    """

    option: str
    title: str
    loss: Callable[[Floats, Floats, float], NDArray[Any]]


@dataclass(frozen=True)
class DecisionRule:
    """How to answer from the chances of the classes. This one aims at the fewest errors.

    Attributes
    ----------
    truth
        The training rows' classes, by their places.
    is_positive
        Marks the positive class or, if none is named, all.
    costs
        The cost matrix, if there is one.
    """

    truth: NDArray[np.intp]
    is_positive: Mask
    prevalence: float | None
    costs: Any

    # How often the rule is improved, each time from the answers of the last.
    rounds: ClassVar[int] = 1

    @classmethod
    def is_needed(cls, prevalence: float | None) -> bool:
        """Whether it can differ from answering the likeliest class."""
        return cls is not DecisionRule or prevalence is not None

    def losses(self, answers: NDArray[np.intp]) -> Floats:
        """The matrix whose least expected loss improves the metric most, from these answers on."""
        return self.weights[:, None] * (1 - np.eye(len(self.is_positive)))

    def loss(self, answers: NDArray[np.intp]) -> float:
        return float(self.losses(answers)[self.truth, answers].mean())

    @property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.truth, minlength=len(self.is_positive)).clip(1)

    @property
    def weights(self) -> Floats:
        """How much more a row of each class counts in the metric than in the table."""
        if (stated := self.prevalence) is None:
            return np.ones(len(self.is_positive))
        return np.where(self.is_positive, stated, 1 - stated) / (self.counts / len(self.truth))


class Plan(NamedTuple):
    """How many rows a claim needs. That is an estimate, for a model that is guessed.

    ``rows`` takes the bound, the expected value, the power, delta and the ``guesses``, of which
    those with no default are needed. ``supposes`` ends the sentence on what was guessed.
    """

    rows: Callable[..., int]
    guesses: Mapping[str, float | None]
    supposes: str


def check_rate_guesses(name: str, bound: float, expected: float, prevalence: float) -> None:
    if not (0 < bound < expected < 1 and 0 < prevalence < 1):
        raise ValueError(
            "The expected value must lie between the bound and 1, and the prevalence between 0 "
            f"and 1, as in --{name} 0.7 --expected 0.8 --prevalence 0.2."
        )


def loss_bound(proof: Proof, delta: float) -> float:
    theorem = THEOREMS[proof[0]]
    arguments = theorem.arguments(proof[1])
    return theorem.upper(**arguments, delta=delta) if theorem.size(**arguments) else 1.0
