"""Learn the distance under which a kernel machine predicts best.

A metric is a vector of scales, one per feature, or a matrix that maps features to new ones.
"""

from collections.abc import Sequence

import numpy as np

from riskcert.training.learner._numeric import (
    Momentum,
    inverse_root,
    row_product,
    softmax,
    squared_distances,
)
from riskcert.training.learner.task import Task

_STEPS = 20
_BATCH = 400
# Precisions of Gaussian priors that pull the metric towards treating all columns alike.
_SCALE_PRIOR = 3.0
_TURN_PRIOR = 10.0
_SHARED_PRIOR = 0.5
# Past this squared length, single precision can err by more than the ridge in the distance between
# close points, and their Gram matrix is then not positive definite.
_LONGEST_SINGLE = 100.0


def stretch(features: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """Move rows to the space in which the metric is Euclidean."""
    return features * metric if metric.ndim == 1 else row_product(features, metric)


def mean_metric(metrics: Sequence[np.ndarray]) -> np.ndarray:
    """Give the metric whose squared distances are the mean of those given."""
    if metrics[0].ndim == 1:
        return np.sqrt(np.mean(np.square(metrics), axis=0))
    values, vectors = np.linalg.eigh(np.mean([each @ each.T for each in metrics], axis=0))
    return vectors * np.sqrt(np.maximum(values, 0))


def matern(squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the Matern 3/2 kernel of squared distances, and its decay factor.

    The kernel's derivative by the squared distance is -1.5 times that factor.
    """
    reach = np.sqrt(3 * squares)
    decay = np.exp(-np.minimum(reach, 25))
    reach += 1
    reach *= decay
    return reach, decay


def learn_metric(task: Task, rotate: bool) -> tuple[np.ndarray, float]:
    """Give a metric and a ridge for the Matern kernel, after a few steps of gradient descent.

    Scales alone follow the leave-one-out log loss. A full matrix would overfit that, and follows
    the marginal likelihood of a Gaussian process (Rasmussen and Williams, 2006, chapter 5).
    """
    rng = np.random.default_rng(task.seed)
    features, targets = task.features.astype(np.float32), task.targets.astype(np.float32)
    start = 1 / np.sqrt(2 * features.var(axis=0).sum() + 1e-6)
    # A batch sees only part of the evidence, so the priors count for as much less.
    share = min(1.0, _BATCH / task.rows)
    scales = Momentum(np.zeros(task.sources.max() + 1), rate=0.2, pooling=0.5)
    turn = Momentum(
        np.zeros((task.width,) * 2 if rotate else 1, np.float32), 0.03 / task.width**0.5, 1
    )
    # The logarithms of the overall scale, of the noise, and of the factor on the scores.
    shared = Momentum(np.zeros(3), rate=0.2, pooling=0.0)

    def current() -> tuple[np.ndarray, float]:
        stretches = start * np.exp(scales.value[task.sources] + shared.value[0])
        return stretches, 0.1 * float(np.exp(2 * shared.value[1])) + 2e-3

    for _ in range(min(task.rows // 4, round(_STEPS / max(share, 0.02) ** 0.4))):
        rows = draw_batch(task, rng)
        stretches, ridge = current()
        scaled = features[rows] * stretches.astype(np.float32)
        points = scaled + scaled @ turn.value if rotate else scaled
        factor = None if rotate else 4 * float(np.exp(shared.value[2]))
        by_point, by_ridge, by_factor = _slopes(points, targets[rows], ridge, factor)
        by_scaled = by_point + by_point @ turn.value.T if rotate else by_point
        by_scale = np.bincount(task.sources, (by_scaled * scaled).sum(axis=0))
        scales.step(by_scale + share * _SCALE_PRIOR * scales.value)
        by_shared = np.array([by_scale.sum(), 2 * ridge * by_ridge, by_factor])
        shared.step(by_shared + _SHARED_PRIOR * shared.value)
        if rotate:
            turn.step(scaled.T @ by_point + share * _TURN_PRIOR * turn.value)
    stretches, ridge = current()
    return (stretches[:, None] * (np.eye(task.width) + turn.value) if rotate else stretches), ridge


def draw_batch(task: Task, rng: np.random.Generator) -> np.ndarray:
    """Draw rows, from different units if those are enough: twins would teach a metric to match."""
    order = rng.permutation(task.rows)
    firsts = np.sort(np.unique(task.units[order], return_index=True)[1])
    return (order[firsts] if len(firsts) >= 40 else order)[:_BATCH]


def matern_inverse(squares: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
    """Give the inverse of the penalised Gram matrix, and the kernel's decay factor."""
    gram, decay = matern(squares)
    gram.flat[:: len(gram) + 1] = 1 + ridge
    root = inverse_root(gram)
    return root.T @ root, decay


def slope_by_point(points: np.ndarray, by_gram: np.ndarray, decay: np.ndarray) -> np.ndarray:
    """From a loss's slope by the Gram matrix, give that by the points."""
    by_square = by_gram * decay
    return -6 * (by_square.sum(axis=1)[:, None] * points - by_square @ points)


def _squares(points: np.ndarray) -> np.ndarray:
    """Give the squared distances between the points, in the points' own precision."""
    lengths = (points * points).sum(axis=1)
    if lengths.max() > _LONGEST_SINGLE:
        return squared_distances(*[points.astype(float)] * 2).astype(points.dtype)
    return np.maximum(lengths[:, None] + lengths - 2 * (points @ points.T), 0)


def _slopes(
    points: np.ndarray, targets: np.ndarray, ridge: float, factor: float | None
) -> tuple[np.ndarray, float, float]:
    """Differentiate the loss by the points, the ridge and the logarithm of the factor.

    With a factor on the scores, the loss is the leave-one-out log loss. With None it is the
    negative log marginal likelihood.
    """
    inverse, decay = matern_inverse(_squares(points), ridge)
    centred = targets - targets.mean(axis=0)
    coefficients = inverse @ centred
    by_factor = 0.0
    if factor is None:
        precision = len(points) / (float((coefficients * centred).sum()) + 1e-6)
        weight = max(1, int(targets.any(axis=0).sum()) - 1) ** 0.5 / 2
        by_gram = weight * (inverse - precision * (coefficients @ coefficients.T))
    else:
        diagonal = np.diag(inverse)[:, None]
        scores = targets - coefficients / diagonal
        misses = factor * (softmax(factor * scores) - targets)
        by_factor = float((misses * scores).sum())
        misses /= diagonal
        cross = (inverse @ misses) @ coefficients.T
        curvature = (misses * coefficients / diagonal).sum(axis=1)
        by_gram = (cross + cross.T) / 2 - (inverse * curvature) @ inverse
    return slope_by_point(points, by_gram, decay), float(np.trace(by_gram)), by_factor
