"""The member of a blend that answers by the blocks' scores alone."""

import numpy as np

from riskcert.training.learner.task import Task


class BlockMember:
    """The last features are the scores, and a training row's come from fits without it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def tune(self, task: Task) -> np.ndarray:
        self.fit(task)
        return self.scores(task.features[task.scored])

    def fit(self, task: Task) -> None:
        self.classes = task.classes

    def scores(self, features: np.ndarray) -> np.ndarray:
        return features[:, -self.classes :]


def comparable(log_chances: np.ndarray) -> np.ndarray:
    """Scale the scores of the classes, so that together they weigh as a few columns do."""
    centred = log_chances - log_chances.mean(axis=1, keepdims=True)
    return centred / log_chances.shape[1] ** 0.25
