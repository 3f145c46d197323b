"""Members that read only the few features most tied to the label, for wide tables."""

import copy
from dataclasses import replace
from itertools import product

import numpy as np

from riskcert.training.learner._numeric import best_factor
from riskcert.training.learner.kernels import Kernel
from riskcert.training.learner.task import Member, Task, some_rows

MOST_SCREENED = 40
_COUNTS = (3, 5, 8, 12, 18, 27, MOST_SCREENED)
_LEADERS = 8
_RANKED_ROWS = 3000
_TRIAL_ROWS = 500
# A tie through spread, or through a leader, counts from this many standard errors up.
_INDIRECT = 2.0


class Screened:
    """A member on chosen features. Each fold is scored on features chosen without its rows."""

    def __init__(self, member: Member, chosen: np.ndarray, by_fold: list[np.ndarray]) -> None:
        self.name = f"{member.name} on {len(chosen)} features"
        self.member, self.chosen, self.by_fold = member, chosen, by_fold

    def tune(self, task: Task) -> np.ndarray:
        self.member.tune(_narrow(task, self.chosen))
        return _held_out(self.member, task, vars(self).pop("by_fold"), task.rows)

    def fit(self, task: Task) -> None:
        self.member = copy.copy(self.member)
        self.member.fit(_narrow(task, self.chosen))

    def scores(self, features: np.ndarray) -> np.ndarray:
        return self.member.scores(features.take(self.chosen, axis=1))


def screened(trees: Member, task: Task) -> list[Member]:
    """Give the trees on the strongest features, and a kernel machine on as many as suit it best."""
    by_fold = [_rankings(task, ~held) for held in task.folds]
    whole = _rankings(task, np.ones(task.rows, bool))

    def on(member: Member, way: int, count: int) -> Screened:
        return Screened(member, whole[way, :count].copy(), [each[way, :count] for each in by_fold])

    def loss(choice: tuple[int, int]) -> float:
        trial = Kernel()
        trial.sharpness, trial.ridge = 0.5 / choice[1], 0.4
        scores = _held_out(trial, task, on(trial, *choice).by_fold, _TRIAL_ROWS)
        return best_factor(scores, task.labels[task.scored])[0]

    best = min(product(range(len(whole)), _COUNTS), key=loss)
    return [on(trees, 0, MOST_SCREENED), on(Kernel(), *best)]


def association(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Say by how many standard errors each column's class means differ more than by chance."""
    centred = values - values.mean(axis=0)
    counts = np.bincount(labels)
    sums = np.array([centred[labels == label].sum(axis=0) for label in range(len(counts))])
    between = (sums**2 / np.maximum(counts, 1)[:, None]).sum(axis=0)
    statistic = between / (centred.var(axis=0) + 1e-30)
    freedom = max(1, int(np.count_nonzero(counts)) - 1)
    return (statistic - freedom) / np.sqrt(2 * freedom)


def _rankings(task: Task, allowed: np.ndarray) -> np.ndarray:
    """Rank the features by how their mean or spread differs by class, and again with their
    correlation to the leaders of that ranking added.

    A feature that goes with a leader can cancel its noise, while telling nothing alone.
    """
    rows = np.flatnonzero(allowed)
    rows = rows[some_rows(len(rows), _RANKED_ROWS, task.seed)]
    scaled, labels = task.features[rows].astype(np.float32), task.labels[rows]
    scaled -= scaled.mean(axis=0)
    scaled /= scaled.std(axis=0) + 1e-6
    own = np.maximum(association(scaled, labels), association(np.abs(scaled), labels) - _INDIRECT)
    leaders = np.argsort(-own, kind="stable")[:_LEADERS]
    excess = (scaled.T @ scaled[:, leaders]) ** 2 / len(rows) - 1
    excess[leaders, np.arange(len(leaders))] = 0
    shared = np.maximum(excess.sum(axis=1) / np.sqrt(2 * len(leaders)) - _INDIRECT, 0)
    return np.argsort([-own, -np.maximum(own, 0) - 3 * shared], kind="stable")


def _held_out(member: Member, task: Task, by_fold: list[np.ndarray], most_rows: int) -> np.ndarray:
    """Score each fold by a copy of the member, fitted without it on that fold's features."""
    scored = task.scored
    scores = np.zeros((scored.sum(), task.classes))
    for held, chosen in zip(task.folds, by_fold, strict=True):
        narrow, twin = _narrow(task, chosen), copy.copy(member)
        twin.fit(narrow.take(~held).thin(most_rows))
        scores[held[scored]] = twin.scores(narrow.features[held])
    return scores


def _narrow(task: Task, chosen: np.ndarray) -> Task:
    return replace(task, features=task.features.take(chosen, axis=1), sources=task.sources[chosen])
