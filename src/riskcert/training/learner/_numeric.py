"""Array helpers that the members share."""

from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

# A multiple of the tile heights that BLAS libraries use, so that no row falls in an edge tile.
_BLOCK = 48


def row_product(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Return ``rows @ matrix``, each row rounded the same whatever rows come with it.

    BLAS picks its order of summation by shape. Equal rows must get equal scores in any batch, or
    a threshold set on one of them would split the tie, so every product has one shape.
    """
    count, width = rows.shape
    blocks = -(-count // _BLOCK)
    padded = np.zeros((blocks * _BLOCK, width))
    padded[:count] = rows
    product = padded.reshape(blocks, _BLOCK, width) @ np.ascontiguousarray(matrix)
    return product.reshape(blocks * _BLOCK, matrix.shape[1])[:count]


def log_softmax(scores: np.ndarray) -> np.ndarray:
    """Turn each row of scores into log probabilities, without SciPy's cost per call."""
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def softmax(scores: np.ndarray) -> np.ndarray:
    """Turn each row of scores into probabilities."""
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def squared_distances(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Give the squared Euclidean distance from each row to each centre."""
    squares = row_product(rows, -2 * centres.T)
    squares += (rows * rows).sum(axis=1)[:, None]
    squares += (centres * centres).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def inverse_root(matrix: np.ndarray) -> np.ndarray:
    """Give the triangular R with ``R.T @ R`` the inverse of a positive definite matrix.

    The matrix is overwritten.
    """
    from scipy.linalg import get_lapack_funcs

    factorise, invert = get_lapack_funcs(("potrf", "trtri"), (matrix,))
    lower, failed = factorise(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return invert(lower, lower=True, overwrite_c=True)[0]


def best_factor(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Give the least Brier score of ``softmax(factor * scores)``, and the factor that has it."""
    spread = float(np.ptp(scores, axis=1).mean()) + 1e-9
    factors = np.geomspace(0.25, 32, 15) / spread
    # Classes run down the first axis, where NumPy reduces fastest.
    gaps = np.ascontiguousarray((scores - scores.max(axis=1, keepdims=True)).T)
    losses = []
    for factor in factors:
        chances = np.exp(factor * gaps)
        chances /= chances.sum(axis=0)
        chances[labels, np.arange(len(labels))] -= 1
        losses.append(float(np.vdot(chances, chances)) / len(labels))
    return min(losses), float(factors[np.argmin(losses)])


def batches(count: int, size: int = 50 * _BLOCK) -> list[slice]:
    """Cut ``count`` rows into runs of at most ``size``."""
    return [slice(start, start + size) for start in range(0, count, size)]


def one_thread(fitting: bool = True) -> AbstractContextManager[object]:
    """Hold BLAS and OpenMP to one thread, since their sums depend on the number of threads."""
    return _thread_pools(fitting).limit(limits=1)


@cache
def _thread_pools(fitting: bool) -> ThreadpoolController:
    # A controller knows only the libraries that were loaded before it.
    if fitting:
        import sklearn.ensemble  # noqa: F401
    return ThreadpoolController()


class Momentum:
    """An array that descends by steps of about ``rate``, as in Adam (Kingma and Ba, 2015).

    ``pooling`` is how far its entries share one step size, which keeps entries with weak
    gradients near their start.
    """

    def __init__(self, value: np.ndarray, rate: float, pooling: float, memory: float = 0.7) -> None:
        self.value, self.rate, self.pooling, self.memory = value, rate, pooling, memory
        self.mean, self.square, self.steps = np.zeros_like(value), np.zeros_like(value), 0

    def step(self, slope: np.ndarray, damping: float = 1.0) -> None:
        self.steps += 1
        self.mean += (1 - self.memory) * (slope - self.mean)
        self.square += 0.1 * (slope * slope - self.square)
        square = self.square.mean()
        if self.pooling < 1:
            square = self.pooling * square + (1 - self.pooling) * self.square
        size = np.sqrt(square / (1 - 0.9**self.steps)) + 1e-6
        self.value -= self.mean * (damping * self.rate / (1 - self.memory**self.steps) / size)
