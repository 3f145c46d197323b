"""The members that predict a number, and the weights that give the least absolute error."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from riskcert.training.learner.blend import describe_blend, refitted, tuned_scores
from riskcert.training.learner.task import Member, Task
from riskcert.training.regression.learner.task import TargetScale, robust_weights

# A member with less say than this is not worth its time in predicting.
_LEAST_WEIGHT = 0.04


@dataclass
class NumberBlend:
    """A weighted mean of the members, each on its own scale of the target, plus an offset."""

    members: list[Member]
    scales: list[TargetScale]
    weights: np.ndarray
    offset: float

    # It reads features and no table, and is no estimator of a user's.
    columns_ = failure_ = wrapping = None

    @classmethod
    def constant(cls, y: np.ndarray) -> Self:
        return cls([], [], np.empty(0), float(np.median(y)))

    @classmethod
    def of(
        cls, candidates: list[tuple[Member, TargetScale]], task: Task, jobs: int | None
    ) -> tuple[Self, np.ndarray]:
        """Tune and weigh the candidates. Also predict ``task.scored`` without each row."""
        from riskcert._util.parallel import parallel_map

        def tune(candidate: tuple[Member, TargetScale]) -> tuple | None:
            member, scale = candidate
            scores = tuned_scores(member, scale.applied(task))
            return None if scores is None else (member, scale, scale.undo(scores[:, 0]))

        y = task.labels[task.scored]
        if not (tuned := list(filter(None, parallel_map(tune, candidates, "Trying models", jobs)))):
            return cls.constant(task.labels), np.full(len(y), np.median(task.labels))
        table = np.column_stack([predicted for *_, predicted in tuned])
        kept = np.flatnonzero((weights := _weights(table, y)) >= min(_LEAST_WEIGHT, weights.max()))
        weights = _weights(table[:, kept], y)
        offset = float(np.median(y - table[:, kept] @ weights))
        members, scales = ([tuned[place][part] for place in kept] for part in (0, 1))
        return cls(members, scales, weights, offset), table[:, kept] @ weights + offset

    def refit(self, task: Task) -> Self:
        """Fit copies of the members to new rows. One that fails stays as it was."""
        pairs = zip(self.members, self.scales, strict=True)
        members = [refitted(member, scale.applied(task)) or member for member, scale in pairs]
        return replace(self, members=members)

    def predict(self, features: np.ndarray) -> np.ndarray:
        total = np.full(len(features), self.offset)
        for member, scale, weight in zip(self.members, self.scales, self.weights, strict=True):
            total += weight * scale.undo(member.scores(features)[:, 0])
        return total

    def describe(self) -> str:
        names = [
            member.name + " on a bent scale" * bool(scale.bend)
            for member, scale in zip(self.members, self.scales, strict=True)
        ]
        return describe_blend(names, self.weights)


def _weights(table: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Weights that are not negative and add up to 1, by reweighted least squares."""
    from scipy.optimize import nnls

    errors, count = table - y[:, None], table.shape[1]
    errors = errors / (np.abs(errors).mean(axis=0).min() + 1e-12 * np.abs(errors).max() + 1e-300)
    weights = np.full(count, 1 / count)
    for _ in range(6):
        roots = np.sqrt(robust_weights(errors @ weights, 0.5))
        # The best weights of any sum point the same way as the best that add up to 1.
        system = np.vstack([errors * roots[:, None] / len(y) ** 0.5, np.ones(count)])
        weights = nnls(system, np.append(np.zeros(len(y)), 1.0))[0]
        weights /= weights.sum()
    return weights
