"""A member that stored models may hold. New blends do not try it, as it gains them little."""

import numpy as np

from riskcert.training.learner._numeric import batches, squared_distances
from riskcert.training.learner.task import LARGE, Task

_NEIGHBOURS = 12
_STIFFNESS = 0.3


class Neighbours:
    """Score a class by the row's distance to the flat through its nearest rows of that class.

    This is the local hyperplane rule of Vincent and Bengio (2002), with a penalty on weights
    given to far neighbours.
    """

    name = "nearest neighbours"

    def fit(self, task: Task) -> None:
        task = task.thin(LARGE)
        self.points, self.labels, self.classes = task.features, task.labels, task.classes

    def scores(self, features: np.ndarray) -> np.ndarray:
        distances = squared_distances(features, self.points)
        squares = np.full((len(features), self.classes), np.inf)
        size = 1 + 2**20 // (_NEIGHBOURS * features.shape[1])
        for label in np.unique(self.labels):
            members = np.flatnonzero(self.labels == label)
            count = min(_NEIGHBOURS, len(members))
            for batch in batches(len(features), size):
                nearest = members[np.argpartition(distances[batch, members], count - 1)[:, :count]]
                offsets = self.points[nearest] - features[batch, None]
                squares[batch, label] = _distance_to_flat(offsets)
        logs = np.log(np.minimum(squares, 1e6) + 0.01)
        return np.maximum(logs.min(axis=1, keepdims=True) - logs, -4.0)


def _distance_to_flat(offsets: np.ndarray) -> np.ndarray:
    """Minimise the penalised squared length of a mix of offsets whose weights sum to one."""
    gram = offsets @ offsets.transpose(0, 2, 1)
    diagonal = np.einsum("nii->ni", gram)
    diagonal += _STIFFNESS * diagonal + 1e-3
    return 1 / np.linalg.solve(gram, np.ones((*diagonal.shape, 1))).sum(axis=(1, 2))
