"""scikit-learn's gradient boosting as a member, for tables long enough to place cuts exactly."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from riskcert.training.learner.task import LARGE, Task

_MOST_ROUNDS = 600
_PATIENCE = 20
# Work is counted in cells visited, with a fixed charge for each tree.
_TREE_CHARGE = 200_000


def affordable_rounds(task: Task) -> int:
    """How many rounds each fold may take. Past two classes, a round is a tree for each."""
    cells = task.rows * task.width
    work = max(1_500_000_000, 300 * cells) if task.rows > LARGE else 400_000_000
    trees = len(task.folds) * (task.classes if task.classes > 2 else 1)
    return min(_MOST_ROUNDS, work // (trees * (cells + _TREE_CHARGE)))


class HistogramBoosting:
    """The mean of one model for each fold, each stopped when it no longer gains on that fold."""

    name = "boosted trees"

    def tune(self, task: Task) -> np.ndarray:
        self.classes, self.rounds = task.classes, affordable_rounds(task)
        self.rate = 0.1 if self.rounds >= 150 else 0.2
        scored = task.scored
        scores, self.models = np.zeros((scored.sum(), task.classes)), []
        for held in task.folds:
            self.models.append(self._boost(task.take(~held), task.take(held)))
            scores[held[scored]] = self._logs(self.models[-1], task.features[held])
        self.rounds = round(np.mean([model.n_iter_ for model in self.models]))
        if task.worth_refitting:
            self.fit(task)
        return scores

    def fit(self, task: Task) -> None:
        self.models = [self._boost(task, task.take(np.arange(0)))]

    def scores(self, features: np.ndarray) -> np.ndarray:
        total = np.sum([self._logs(model, features) for model in self.models], axis=0)
        return total / len(self.models)

    def _boost(self, task: Task, watched: Task) -> HistGradientBoostingClassifier:
        watched = watched.take(np.isin(watched.labels, task.labels))
        model = HistGradientBoostingClassifier(
            learning_rate=self.rate,
            max_iter=self.rounds,
            l2_regularization=1.0,
            early_stopping=watched.rows > 0,
            n_iter_no_change=_PATIENCE,
            random_state=task.seed,
        )
        stopping = {"X_val": watched.features, "y_val": watched.labels} if watched.rows else {}
        return model.fit(task.features, task.labels, **stopping)

    def _logs(self, model: HistGradientBoostingClassifier, features: np.ndarray) -> np.ndarray:
        chances = np.zeros((len(features), self.classes))
        chances[:, model.classes_] = model.predict_proba(features)[:, : len(model.classes_)]
        return np.log(chances + 1e-9)
