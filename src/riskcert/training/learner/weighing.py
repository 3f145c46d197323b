"""Tune the members, and weigh them by their scores on rows that they did not learn from."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from riskcert._util.parallel import parallel_map
from riskcert.training.learner._numeric import best_factor, softmax
from riskcert.training.learner.blend import Blend, tuned_scores, vote
from riskcert.training.learner.task import Member, Task

# Precisions of Gaussian priors: weights are pulled towards equal, class offsets towards zero.
_WEIGHT_PRIOR = 20.0
_OFFSET_PRIOR = 3.0
# A mislabelled row can cost at most the logarithm of this.
_LABEL_NOISE = 0.01
_LEAST_SHARE = 0.03


class Tuned(NamedTuple):
    """A fitted member, the factor on its scores, and its votes on the rows held out from it."""

    member: Member
    factor: float
    votes: np.ndarray


def tune(members: list[Member], task: Task, n_jobs: int | None) -> list[Tuned]:
    """Tune and fit each member, leaving out those whose arithmetic fails."""
    done = parallel_map(partial(_tune, task=task), members, "Trying models", n_jobs)
    return [each for each in done if each is not None]


def weigh(tuned: list[Tuned], task: Task) -> Blend:
    """Blend the members that earn a say."""
    if not tuned:
        return Blend.constant(task.labels, task.classes)
    members, factors, votes = zip(*tuned, strict=True)
    labels, stacked = task.labels[task.scored], np.array(votes)
    weights, offsets = stack(stacked, labels)
    # Members with next to no say would only slow prediction down.
    kept = np.flatnonzero(weights >= _LEAST_SHARE * weights.sum())
    weights, offsets = stack(stacked[kept], labels)
    return Blend([members[place] for place in kept], np.array(factors)[kept], weights, offsets)


def _tune(member: Member, task: Task) -> Tuned | None:
    if (scores := tuned_scores(member, task)) is None:
        return None
    factor = best_factor(scores, task.labels[task.scored])[1]
    return Tuned(member, factor, vote(scores, factor))


def stack(votes: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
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
