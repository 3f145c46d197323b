"""scikit-learn's gradient boosting as a member, for tables long enough to place cuts exactly."""

from typing import Any

import numpy as np
from scipy.special import expit

from riskcert.training.learner.task import LARGE, Task
from riskcert.training.learner.trees import Grove, Tree

# The classes that a model met, and a grove for each of them, or one grove for two.
Booster = tuple[np.ndarray, list[Grove]]

_MOST_ROUNDS = 600
_PATIENCE = 20
# Work is counted in values visited, with a fixed charge for each tree.
_TREE_CHARGE = 200_000


def affordable_rounds(task: Task, width: int) -> int:
    """How many rounds each fold may take. Past two classes, a round is a tree for each."""
    values = task.rows * width
    work = max(1_500_000_000, 300 * values) if task.rows > LARGE else 400_000_000
    trees = len(task.folds) * (task.classes if task.classes > 2 else 1)
    return min(_MOST_ROUNDS, work // (trees * (values + _TREE_CHARGE)))


def schedule(task: Task) -> tuple[int, float]:
    """The most rounds, and a learning rate that suits so many."""
    rounds = max(1, affordable_rounds(task, task.width))
    return rounds, 0.1 if rounds >= 150 else 0.2


class HistogramBoosting:
    """The mean of one model for each fold, each stopped when it no longer gains on that fold."""

    name = "boosted trees"

    def tune(self, task: Task) -> np.ndarray:
        self.classes, (self.rounds, self.rate) = task.classes, schedule(task)
        self.boosters = [self._boost(task.take(~held), task.take(held)) for held in task.folds]
        scores = np.zeros((task.rows, task.classes))
        for held, booster in zip(task.folds, self.boosters, strict=True):
            scores[held] = self._logs(booster, task.features[held])
        self.rounds = round(np.mean([len(groves[0].ends) - 1 for _, groves in self.boosters]))
        if task.worth_refitting:
            self.fit(task)
        return scores[task.scored]

    def fit(self, task: Task) -> None:
        self.boosters = [self._boost(task, task.take(np.arange(0)))]

    def scores(self, features: np.ndarray) -> np.ndarray:
        total = np.sum([self._logs(booster, features) for booster in self.boosters], axis=0)
        return total / len(self.boosters)

    def _boost(self, task: Task, watched: Task) -> Booster:
        from sklearn.ensemble import HistGradientBoostingClassifier

        watched = watched.take(np.isin(watched.labels, task.labels))
        model = HistGradientBoostingClassifier(
            learning_rate=self.rate, max_iter=self.rounds, n_iter_no_change=_PATIENCE
        )
        return fit_booster(model, task, watched)

    def _logs(self, booster: Booster, features: np.ndarray) -> np.ndarray:
        """Round as scikit-learn does, since a stored threshold may equal one of these scores."""
        met, groves = booster
        totals = np.array([grove.total(features)[:, 0] for grove in groves])
        if len(groves) == 1:
            shares = np.vstack([1 - expit(totals), expit(totals)])
        else:
            shares = np.exp(totals - totals.max(axis=0))
            shares /= sum(shares)
        chances = np.zeros((len(features), self.classes))
        chances[:, met] = shares[: len(met)].T
        return np.log(chances + 1e-9)


def fit_booster(model: Any, task: Task, watched: Task) -> Booster:
    """Fit scikit-learn's histogram boosting, stopping by the ``watched`` rows if there are any."""
    model.set_params(l2_regularization=1.0, early_stopping=watched.rows > 0, random_state=task.seed)
    stopping = {"X_val": watched.features, "y_val": watched.labels} if watched.rows else {}
    model.fit(task.features, task.labels, **stopping)
    nodes = [[tree.nodes for tree in trees] for trees in model._predictors]
    # A model of a number has no classes.
    return export(getattr(model, "classes_", np.zeros(1)), model._baseline_prediction, nodes)


def export(classes: np.ndarray, baseline: np.ndarray, nodes: list[list[np.ndarray]]) -> Booster:
    """Convert the arrays of a fitted ``HistGradientBoostingClassifier`` that met no gaps or levels.

    They are its ``classes_``, its ``_baseline_prediction``, and the ``nodes`` of each of its
    ``_predictors``, by round and then by class.
    """
    groves = [
        Grove([_tree(first, start), *(_tree(each, 0.0) for each in later)])
        for start, (first, *later) in zip(baseline.ravel(), zip(*nodes, strict=True), strict=True)
    ]
    return classes, groves


def _tree(nodes: np.ndarray, offset: float) -> Tree:
    """Put each node's two children side by side, and add ``offset`` to the leaves."""
    inner = nodes["is_leaf"] == 0
    order = np.append(0, np.column_stack([nodes["left"], nodes["right"]])[inner])
    feature = np.where(inner, nodes["feature_idx"].astype(np.int32), -1)
    child = np.where(inner, 2 * inner.cumsum() - 1, (~inner).cumsum() - 1).astype(np.int32)
    leaves = nodes["value"][~inner, None] + offset
    return feature[order], nodes["num_threshold"][order], child[order], leaves
