"""Fill a row's missing features from its other features."""

import numpy as np

from riskcert.training.learner._numeric import batches, row_product

_WIDEST = 300
_ROUNDS = 4


class Filling:
    """Replace missing values by their mean given the rest of the row, under a Gaussian model.

    The covariance is shrunk towards its diagonal, and fitted by expectation-maximisation. Wide
    tables get plain means.
    """

    def __init__(self, features: np.ndarray) -> None:
        rows, width = features.shape
        missing = np.isnan(features)
        self.mean = np.nansum(features, axis=0) / np.maximum((~missing).sum(axis=0), 1)
        self.precision: np.ndarray | None = None
        if width > _WIDEST:
            return
        shrinkage = min(1.0, 0.005 + width / (2 * rows))
        unexplained = np.zeros(width)
        for _ in range(_ROUNDS if missing.any() else 1):
            centred = self(features) - self.mean
            covariance = centred.T @ centred / rows + np.diag(unexplained)
            diagonal = np.diag(np.diag(covariance) + 1e-3)
            self.precision = np.linalg.inv((1 - shrinkage) * covariance + shrinkage * diagonal)
            unexplained = missing.mean(axis=0) / np.diag(self.precision)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        missing = np.isnan(features)
        if not missing.any():
            return features
        centred = np.where(missing, 0.0, features - self.mean)
        if self.precision is not None:
            _condition(centred, missing, self.precision)
        return np.where(missing, centred + self.mean, features)


def _condition(centred: np.ndarray, missing: np.ndarray, precision: np.ndarray) -> None:
    """Write the conditional means into the gaps, solving together rows with equally many."""
    pull = row_product(centred, precision)
    gaps = missing.sum(axis=1)
    for count in np.unique(gaps[gaps > 0]):
        alike = np.flatnonzero(gaps == count)
        for batch in batches(len(alike), 1 + 2**20 // count**2):
            rows = alike[batch, None]
            columns = np.nonzero(missing[alike[batch]])[1].reshape(-1, count)
            blocks = precision[columns[:, :, None], columns[:, None, :]]
            centred[rows, columns] = -np.linalg.solve(blocks, pull[rows, columns, None])[:, :, 0]
