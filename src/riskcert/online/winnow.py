"""Littlestone's Winnow, for disjunctions of a few of many variables."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert._util.arguments import whole_number
from riskcert.online.learner import Examples, Guarantee, OnlineLearner, as_bits


class Winnow(OnlineLearner):
    """Predicts 1 when the weights of the active variables add up to at least their number.

    The weights start at 1. The active ones double after a missed 1 and halve after a false 1.
    """

    def __init__(self, variables: int) -> None:
        self.variables = whole_number(variables, "variables", 1)
        # Powers of two, kept as exponents so that no weight is ever lost to underflow.
        self._exponents = np.zeros(self.variables, np.int64)

    @property
    def weights(self) -> NDArray[np.float64]:
        """The weight of each variable."""
        return np.exp2(self._exponents)

    def mistake_bound(self, relevant: int) -> int:
        """The most mistakes if the label is a disjunction of so many un-negated variables."""
        return 2 + 3 * whole_number(relevant, "relevant", 0) * (self.variables - 1).bit_length()

    def predict_one(self, x: Any) -> int:
        return int(np.exp2(self._exponents[as_bits(x, self.variables)]).sum() >= self.variables)

    def update(self, x: Any, y: int) -> None:
        self._exponents[as_bits(x, self.variables)] += y - self.predict_one(x)

    def bound_for(self, examples: Examples) -> Guarantee | None:
        """Find a short disjunction that explains the examples, by greedy covering."""
        rows = np.array([as_bits(x, self.variables) for x, _ in examples], bool)
        rows, positive = rows.reshape(-1, self.variables), np.array([y for _, y in examples], bool)
        uncovered, relevant = rows[positive] & ~rows[~positive].any(axis=0), 0
        if not uncovered.any(axis=1).all():
            return None
        while len(uncovered):
            uncovered = uncovered[~uncovered[:, uncovered.sum(axis=0).argmax()]]
            relevant += 1
        reason = (
            f"a disjunction of {relevant} of the {self.variables} variables explains the labels"
        )
        return Guarantee("mistakes", self.mistake_bound(relevant), reason)
