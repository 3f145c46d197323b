"""The fitted model: members, and the say that each of them has."""

import copy
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from riskcert.training.learner._numeric import log_softmax, one_thread, softmax
from riskcert.training.learner.task import Member, Task

_CHECKED_ROWS = 8
_FAILURES = (np.linalg.LinAlgError, ArithmeticError)


@dataclass
class Blend:
    """A weighted sum of the members' log probabilities, plus an offset for each class."""

    members: list[Member]
    factors: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray

    @classmethod
    def constant(cls, labels: np.ndarray, classes: int) -> Self:
        """The blend of no members, which gives every row the shares of the classes."""
        return cls([], np.empty(0), np.empty(0), np.log(np.bincount(labels, None, classes) + 1e-99))

    def refit(self, task: Task) -> Self:
        """Fit copies of the members to new rows, with their settings and weights unchanged.

        The weight of a member that fails goes to the others.
        """
        members = [refitted(member, task) for member in self.members]
        kept = [place for place, member in enumerate(members) if member]
        if not kept:
            return self.constant(task.labels, task.classes)
        return type(self)(
            list(filter(None, members)),
            self.factors[kept],
            self.weights[kept] * (self.weights.sum() / self.weights[kept].sum()),
            np.pad(self.offsets, (0, task.classes - len(self.offsets))),
        )

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        total = np.tile(self.offsets, (len(features), 1))
        for member, factor, weight in zip(self.members, self.factors, self.weights, strict=True):
            total += weight * vote(member.scores(features), factor)
        return softmax(total)

    def describe(self) -> str:
        return describe_blend([member.name for member in self.members], self.weights)


def describe_blend(names: list[str], weights: np.ndarray) -> str:
    if len(names) < 2:
        return names[0] if names else "a constant guess"
    shares = weights / weights.sum()
    order = np.argsort(-shares, kind="stable")
    parts = [f"{names[place]} ({shares[place]:.0%})" for place in order]
    return f"a blend of {', '.join(parts[:-1])} and {parts[-1]}"


def tuned_scores(member: Member, task: Task) -> np.ndarray | None:
    """Tune and fit a member. Give its held-out scores, or None if its arithmetic fails."""
    with suppress(*_FAILURES), np.errstate(all="ignore"), one_thread():
        if np.isfinite(scores := member.tune(task)).all() and _is_sound(member, task):
            return scores
    return None


def refitted(member: Member, task: Task) -> Member | None:
    """A copy that is fitted to new rows, or None if its arithmetic fails."""
    with suppress(*_FAILURES), np.errstate(all="ignore"):
        (twin := copy.copy(member)).fit(task)
        if _is_sound(twin, task):
            return twin
    return None


def _is_sound(member: Member, task: Task) -> bool:
    return bool(np.isfinite(member.scores(task.features[:_CHECKED_ROWS])).all())


def vote(scores: np.ndarray, factor: float) -> np.ndarray:
    """Log probabilities, bent so that no member can veto a class, and with their order kept."""
    return 4 * np.arcsinh(log_softmax(factor * scores) / 4)
