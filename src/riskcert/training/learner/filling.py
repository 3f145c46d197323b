"""Fill a row's missing features from its other features."""

import numpy as np

from riskcert.training.learner._numeric import batches, row_product

_WIDEST = 300
_ROUNDS = 4
_EXAMPLES = 1000
_NEIGHBOURS = 8


class Filling:
    """Replace missing values by their mean given the rest of the row, under a Gaussian model.

    The covariance is shrunk towards its diagonal, and fitted by expectation-maximisation. If the
    training rows have gaps, some are kept as examples, and a guess is corrected by how far the
    model is off on the nearest of them. Wide tables get plain means.
    """

    def __init__(self, features: np.ndarray) -> None:
        rows, width = features.shape
        missing = np.isnan(features)
        self.mean = np.nansum(features, axis=0) / np.maximum((~missing).sum(axis=0), 1)
        self.precision: np.ndarray | None = None
        self.examples, self.seen = np.empty((0, width)), np.empty((0, width), dtype=bool)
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
        if missing.any() and rows > 2 * _NEIGHBOURS:
            kept = slice(None, None, -(-rows // _EXAMPLES))
            self.examples, self.seen = self(features[kept]) - self.mean, ~missing[kept]

    def __call__(self, features: np.ndarray) -> np.ndarray:
        filled = features.copy()
        holed = np.flatnonzero(np.isnan(features).any(axis=1))
        for batch in batches(len(holed)):
            filled[holed[batch]] = self._fill(features[holed[batch]])
        return filled

    def _fill(self, features: np.ndarray) -> np.ndarray:
        missing = np.isnan(features)
        centred = np.where(missing, 0.0, features - self.mean)
        if self.precision is not None:
            pull = row_product(centred, self.precision)
            if len(self.examples):
                pull -= self._nearby_mean(centred, missing, self.examples @ self.precision)
            _condition(centred, missing, self.precision, pull)
        return np.where(missing, centred + self.mean, features)

    def _nearby_mean(
        self, centred: np.ndarray, missing: np.ndarray, values: np.ndarray
    ) -> np.ndarray:
        """Average each column of ``values`` over the nearest examples that have that feature."""
        terms = np.vstack([-2 * self.examples.T, self.examples.T**2])
        squares = row_product(np.hstack([centred, ~missing]), terms)
        squares += (centred * centred).sum(axis=1, keepdims=True)
        reach = np.partition(squares, _NEIGHBOURS, axis=1)[:, [_NEIGHBOURS]] + 1e-3
        weights = np.exp(-3 * np.minimum(squares / reach, 2)) * (squares <= 2 * reach)
        counts = row_product(weights, self.seen.astype(float))
        return row_product(weights, values * self.seen) / (counts + 0.1)


def _condition(
    centred: np.ndarray, missing: np.ndarray, precision: np.ndarray, pull: np.ndarray
) -> None:
    """Write the conditional means into the gaps, solving together rows with equally many."""
    gaps = missing.sum(axis=1)
    for count in np.unique(gaps):
        alike = np.flatnonzero(gaps == count)
        for batch in batches(len(alike), 1 + 2**20 // count**2):
            rows = alike[batch, None]
            columns = np.nonzero(missing[alike[batch]])[1].reshape(-1, count)
            blocks = precision[columns[:, :, None], columns[:, None, :]]
            centred[rows, columns] = -np.linalg.solve(blocks, pull[rows, columns, None])[:, :, 0]
