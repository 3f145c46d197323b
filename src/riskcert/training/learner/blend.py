"""Weigh the members by their scores on rows that they did not learn from."""

import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from scipy.optimize import minimize

from riskcert._util.progress import track
from riskcert.training.learner._numeric import best_factor, log_softmax, one_thread, softmax
from riskcert.training.learner.task import Member, Task

# Precisions of Gaussian priors: weights are pulled towards equal, class offsets towards zero.
_WEIGHT_PRIOR = 20.0
_OFFSET_PRIOR = 3.0
# A mislabelled row can cost at most the logarithm of this.
_LABEL_NOISE = 0.01
_LEAST_SHARE = 0.03


@dataclass
class Blend:
    """A weighted sum of the members' log probabilities, plus an offset for each class."""

    members: list[Member]
    factors: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray

    @classmethod
    def constant(cls, labels: np.ndarray) -> Self:
        """The blend of no members, which gives every row the shares of the classes."""
        return cls([], np.empty(0), np.empty(0), np.log(np.bincount(labels)))

    @classmethod
    def tune(cls, members: list[Member], task: Task, n_jobs: int | None) -> Self:
        """Tune and fit each member, and weigh them by their held-out scores."""
        pool = Parallel(n_jobs=n_jobs, prefer="threads", return_as=_result_style())
        done = pool(delayed(_tune)(member, task) for member in members)
        tuned, factors, votes = zip(*track(done, "Trying models", len(members)), strict=True)
        labels, stack = task.labels[task.scored], np.array(votes)
        weights, offsets = _stack(stack, labels)
        # Members with next to no say would only slow prediction down.
        kept = np.flatnonzero(weights >= _LEAST_SHARE * weights.sum())
        weights, offsets = _stack(stack[kept], labels)
        return cls([tuned[place] for place in kept], np.array(factors)[kept], weights, offsets)

    def refit(self, task: Task) -> Self:
        """Fit copies of the members to new rows, with their settings and weights unchanged."""
        members = [copy.copy(member) for member in self.members]
        for member in members:
            member.fit(task)
        offsets = np.pad(self.offsets, (0, task.classes - len(self.offsets)))
        return replace(self, members=members, offsets=offsets)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        total = np.tile(self.offsets, (len(features), 1))
        for member, factor, weight in zip(self.members, self.factors, self.weights, strict=True):
            total += weight * _vote(member.scores(features), factor)
        return softmax(total)

    def describe(self) -> str:
        if len(self.members) < 2:
            return self.members[0].name if self.members else "a constant guess"
        shares = self.weights / self.weights.sum()
        order = np.argsort(-shares, kind="stable")
        parts = [f"{self.members[place].name} ({shares[place]:.0%})" for place in order]
        if len(parts) > 3:
            parts[3:] = [f"{len(parts) - 3} more"]
        return f"a blend of {', '.join(parts[:-1])} and {parts[-1]}"


def _result_style() -> str:
    """Results come one by one, for the progress display, from backends that can do that."""
    return "generator" if get_active_backend()[0].supports_return_generator else "list"


def _tune(member: Member, task: Task) -> tuple[Member, float, np.ndarray]:
    with one_thread():
        scores = member.tune(task)
    factor = best_factor(scores, task.labels[task.scored])[1]
    return member, factor, _vote(scores, factor)


def _vote(scores: np.ndarray, factor: float) -> np.ndarray:
    """Log probabilities, bent so that no member can veto a class, and with their order kept."""
    return 4 * np.arcsinh(log_softmax(factor * scores) / 4)


def _stack(votes: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find positive weights and class offsets of least penalised log loss."""
    count, rows, classes = votes.shape
    truth = (np.arange(rows), labels)
    centre = np.append(np.full(count, 1 / count), np.zeros(classes))
    prior = np.append(np.full(count, _WEIGHT_PRIOR), np.full(classes, _OFFSET_PRIOR))

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        misses = softmax(np.tensordot(point[:count], votes, 1) + point[count:])
        right = misses[truth]
        misses[truth] -= 1
        misses *= (right / (right + _LABEL_NOISE))[:, None]
        pull = prior * (point - centre)
        slope = np.append(np.tensordot(votes, misses, 2), misses.sum(axis=0)) + pull
        return pull @ (point - centre) / 2 - np.log(right + _LABEL_NOISE).sum(), slope

    limits = [(1e-6, None)] * count + [(None, None)] * classes
    point = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=limits, tol=1e-6).x
    return point[:count], point[count:]
