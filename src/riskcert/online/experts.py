"""Learners that compete with the best of several experts, on any sequence at all."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskcert import bounds
from riskcert._util.arguments import whole_number
from riskcert._util.streams import own_generator
from riskcert.classes import FiniteClass
from riskcert.online.learner import Examples, Guarantee, OnlineLearner, as_bits, as_vector
from riskcert.online.version_space import VersionSpace

_HEDGE_STREAM = 0x4ED6E


class ExpertLearner(OnlineLearner):
    """Weighs experts, or the distinct functions of a finite class, by their past ``losses``."""

    def __init__(self, experts: int | FiniteClass) -> None:
        self._class = VersionSpace.of(experts) if isinstance(experts, FiniteClass) else None
        self.experts = len(self._class) if self._class else whole_number(experts, "experts", 1)
        self.losses = np.zeros(self.experts)

    def _advice(self, x: Any) -> NDArray[np.bool_]:
        return self._class.split(x)[1].members if self._class else as_bits(x, self.experts)


class WeightedMajority(ExpertLearner):
    """Littlestone and Warmuth's vote, which multiplies a wrong expert's weight by ``beta``.

    Parameters
    ----------
    experts
        A number, and ``x`` lists their predictions; or a class, and ``x`` is one of its points.
    """

    def __init__(self, experts: int | FiniteClass, beta: float = 0.5) -> None:
        super().__init__(experts)
        if not 0 < beta < 1:
            raise ValueError(f"beta must lie strictly between 0 and 1, got {beta!r}.")
        self.beta = beta

    @property
    def mistake_bound(self) -> float:
        """The most mistakes so far, given those of the best expert."""
        return bounds.weighted_majority(int(self.losses.min()), self.experts, self.beta)

    def predict_one(self, x: Any) -> int:
        # Relative to the best expert the weights cannot all underflow; fsum keeps a tie a tie.
        weights = self.beta ** (self.losses - self.losses.min())
        return int(math.fsum(np.where(self._advice(x), weights, -weights).tolist()) >= 0)

    def update(self, x: Any, y: int) -> None:
        self.losses += self._advice(x) != y

    def bound_for(self, examples: Examples) -> Guarantee:
        reason = f"the best of {self.experts:,} experts made {int(self.losses.min()):,} mistakes"
        return Guarantee("mistakes", self.mistake_bound, reason)


class Hedge(ExpertLearner):
    """Freund and Schapire's Hedge: follows an expert drawn with weight exp(-eta * past loss).

    The bound is on the expected regret, against labels that do not see the draws.

    Parameters
    ----------
    experts
        A number, and ``x`` lists their predictions; or a class, and ``x`` is one of its points.
    rounds, eta
        Give the planned number of rounds, which sets the best ``eta``, or ``eta`` itself.
    """

    def __init__(
        self,
        experts: int | FiniteClass,
        rounds: int | None = None,
        *,
        eta: float | None = None,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(experts)
        if (rounds is None) == (eta is None):
            raise ValueError("Give Hedge either the planned number of rounds or eta.")
        if eta is None:
            # One expert needs no learning, but the bound needs some positive eta.
            eta = math.sqrt(8 * math.log(max(2, self.experts)) / whole_number(rounds, "rounds", 1))
        if not 0 < eta < math.inf:
            raise ValueError(f"eta must be a positive number, got {eta!r}.")
        self.eta, self.expected_loss = eta, 0.0
        self._generator = own_generator(random_state, _HEDGE_STREAM)

    @property
    def probabilities(self) -> NDArray[np.float64]:
        """The chance of following each expert in the next round."""
        weights = np.exp(-self.eta * (self.losses - self.losses.min()))
        return weights / weights.sum()

    @property
    def regret(self) -> float:
        """The expected loss so far, less that of the best expert."""
        return self.expected_loss - float(self.losses.min())

    @property
    def regret_bound(self) -> float:
        """ln(N) / eta + eta T / 8 after T rounds: sqrt(T ln(N) / 2) at the planned T."""
        return bounds.hedge(self.rounds, self.experts, self.eta) if self.rounds else 0.0

    def predict_one(self, x: Any) -> int:
        return int(self._generator.random() < self.probabilities @ self._advice(x))

    def learn_losses(self, losses: ArrayLike) -> None:
        """Play one round in which each expert has any loss from 0 to 1."""
        values = as_vector(losses, self.experts)
        if not ((values >= 0) & (values <= 1)).all():
            raise ValueError(f"Losses must lie from 0 to 1, got {losses!r}; rescale them.")
        self._add_losses(values)
        self.rounds += 1

    def update(self, x: Any, y: int) -> None:
        self._add_losses(self._advice(x) != y)

    def _add_losses(self, losses: NDArray[Any]) -> None:
        self.expected_loss += float(self.probabilities @ losses)
        self.losses += losses

    def bound_for(self, examples: Examples) -> Guarantee:
        reason = f"{self.experts:,} experts, {self.rounds:,} rounds and eta = {self.eta:.4g}"
        return Guarantee("regret", self.regret_bound, reason)
