"""How a model is made to answer so that it serves a metric."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate.metrics.answers import Floats, Mask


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
