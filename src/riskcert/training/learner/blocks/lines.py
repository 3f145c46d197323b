"""Linear models of a sparse matrix. Targets are a 0/1 column for each class, or one of numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from riskcert._util.streams import own_generator

_ORDER_STREAM = 0x7E87
# Few rows get many passes, which cost little. Many rows need few.
_VISITS, _FEWEST_PASSES, _MOST_PASSES = 40_000, 4, 10
# How many rows' worth of evidence it takes to believe that a feature tells something.
_PRIOR_ROWS, _BAYES_PRIOR = 2.0, 0.15
_SHRINKAGE = 0.7


@dataclass
class Line:
    """With ``scales``, each row is first divided by its length, as measured with those scales."""

    slopes: np.ndarray
    offsets: np.ndarray
    scales: np.ndarray | None

    def scores(self, matrix: Any) -> np.ndarray:
        sums = (matrix @ self.slopes).astype(np.float64)
        return sums / _lengths(matrix, self.scales)[:, None] + self.offsets


def weighted_machine(matrix: Any, targets: np.ndarray, ridge: float) -> Line:
    """A machine on rows of length 1, in which a feature counts by how much it tells."""
    if targets.shape[1] == 1:
        scales = _rarity(matrix)
    else:
        counts = _with_values(matrix, np.ones_like(matrix.data)).T @ targets.astype(np.float32)
        usual = (counts.sum(axis=0) + 0.5) / (counts.sum() + 0.5 * counts.shape[1])
        shares = (counts + _PRIOR_ROWS * usual) / (counts.sum(axis=1)[:, None] + _PRIOR_ROWS)
        scales = np.sqrt(np.maximum((shares * np.log(shares / usual)).sum(axis=1), 0))
    return Line(*_solve(matrix, targets, ridge, scales, _lengths(matrix, scales)), scales)


def plain_machine(matrix: Any, targets: np.ndarray, ridge: float) -> Line:
    """A linear support vector machine, or for numbers ridge regression."""
    usual = np.sqrt(np.square(matrix.data).sum(dtype=np.float64) / len(targets)) or 1.0
    scales = np.full(matrix.shape[1], 1 / usual, np.float32)
    return Line(*_solve(matrix, targets, ridge, scales, _lengths(matrix, None)), None)


def naive_bayes(matrix: Any, targets: np.ndarray, ridge: float) -> Line:
    """Each feature gives its own shrunk evidence: log odds of each class, or a mean target."""
    scales = _rarity(matrix)
    weights = (targets / _lengths(matrix, scales)[:, None]).astype(np.float32)
    totals = (matrix.T @ weights) * scales[:, None]
    if targets.shape[1] == 1:
        evidence = totals / (_mass(matrix, scales)[:, None] + _PRIOR_ROWS * _BAYES_PRIOR)
    else:
        totals = np.maximum(totals, 0)
        usual = (totals.sum(axis=0) + 0.5) / (totals.sum() + 0.5 * totals.shape[1])
        overall = totals.sum(axis=1)[:, None] + _BAYES_PRIOR
        evidence = np.log((totals / usual + _BAYES_PRIOR) / overall)
    return Line((evidence * scales[:, None]).astype(np.float32), np.zeros(targets.shape[1]), scales)


def discriminant(matrix: Any, targets: np.ndarray, ridge: float) -> Line:
    """Gaussian classes with one covariance, shrunk towards a sphere. The rows must be narrow."""
    points, counts = matrix.toarray(), targets.sum(axis=0) + 0.5
    means = (matrix.T @ targets).T / counts[:, None]
    points -= means.astype(np.float32)[targets.argmax(axis=1)]
    covariance = (points.T @ points).astype(np.float64) / len(points)
    shrinkage = _SHRINKAGE * min(1, len(covariance) / len(points)) ** 0.5
    sphere = (np.trace(covariance) / len(covariance) + 1e-9) * np.eye(len(covariance))
    slopes = np.linalg.solve((1 - shrinkage) * covariance + shrinkage * sphere, means.T)
    offsets = np.log(counts) - (means.T * slopes).sum(axis=0) / 2
    return Line(slopes.astype(np.float32), offsets, None)


def _solve(
    matrix: Any, targets: np.ndarray, ridge: float, scales: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    from riskcert.training.learner.blocks._descent import descend

    rows, is_classes = len(targets), targets.shape[1] > 1
    generator = own_generator(0, _ORDER_STREAM)
    passes = int(np.clip(_VISITS // rows, _FEWEST_PASSES, _MOST_PASSES))
    order = np.concatenate([generator.permutation(rows) for _ in range(passes)])
    wanted = 2 * targets - 1 if is_classes else targets
    # Of two classes, one has the other's scores with the sign changed.
    is_pair = targets.shape[1] == 2
    wanted = np.ascontiguousarray(wanted[:, :1] if is_pair else wanted, np.float32)
    slopes = descend(
        *(matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data),
        *(lengths, scales.astype(np.float32)),
        *(wanted, order, ridge, is_classes),
    )
    slopes = np.hstack([slopes, -slopes]) if is_pair else slopes
    return slopes[:-1], slopes[-1].astype(np.float64)


def _rarity(matrix: Any) -> np.ndarray:
    """The inverse document frequency, and 0 for a feature that these rows lack."""
    rows = matrix.getnnz(axis=0)
    return ((np.log((1 + matrix.shape[0]) / (1 + rows)) + 1) * (rows > 0)).astype(np.float32)


def _mass(matrix: Any, scales: np.ndarray) -> np.ndarray:
    return (abs(matrix).T @ (1 / _lengths(matrix, scales)).astype(np.float32)) * scales


def _lengths(matrix: Any, scales: np.ndarray | None) -> np.ndarray:
    if scales is None:
        return np.ones(matrix.shape[0])
    squares = _with_values(matrix, np.square(matrix.data)) @ np.square(scales)
    return np.sqrt(squares, dtype=np.float64) + 1e-6


def _with_values(matrix: Any, values: np.ndarray) -> Any:
    return type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)
