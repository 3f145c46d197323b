"""Time Rademacher averages against the usual NumPy code: python benchmarks/rademacher.py

Both sides start from the same array, run on one thread and follow the same signs, so their
results must be equal. The run needs about 2 GB of memory.
"""

import numpy as np
from _measuring import timed
from threadpoolctl import threadpool_limits

from riskcert.classes import Stumps, rademacher
from riskcert.classes.complexity.signs import LANES, Signs

POINTS, DRAWS, REPEATS = 100_000, 128, 3
ROWS_AT_ONCE = 1000


def by_blas(matrix, signs):
    weights = signs.astype(np.float32)
    best = np.full(DRAWS, -np.inf)
    for first in range(0, len(matrix), ROWS_AT_ONCE):
        sums = matrix[first : first + ROWS_AT_ONCE].astype(np.float32) @ weights
        best = np.maximum(best, sums.max(axis=0))
    return (best - signs.sum(axis=0) / 2).mean() / POINTS


def by_cumulative_sums(X, signs):
    """Ties are ignored, which saves the peer time and is right for these rows."""
    half = signs.sum(axis=0) / 2
    best = np.abs(half)
    for column in X.T:
        below = signs[column.argsort()].cumsum(axis=0, dtype=np.int32)
        best = np.maximum.reduce([best, below.max(axis=0) - half, half - below.min(axis=0)])
    return best.mean() / POINTS


def report(name, peer_name, peer, ours):
    (expected, peer_time), (found, our_time) = timed(peer), timed(ours, repeats=REPEATS)
    if not np.isclose(found.estimate, expected, rtol=1e-12, atol=0):
        raise SystemExit(f"{name}: riskcert gives {found.estimate}, the peer {expected}.")
    cells = f"{peer_time:.2f} s | {our_time:.2f} s | {peer_time / our_time:.1f}x"
    print(f"| {name} | {peer_name} | {cells} |", flush=True)


def main():
    rng = np.random.default_rng(0)
    stream = Signs(POINTS, DRAWS, seed=0)
    signs = np.hstack([stream.block(index) for index in range(DRAWS // LANES)])
    print(f"| Work, with {DRAWS} draws | Peer | Peer's time | riskcert | Speed-up |")
    print("|---|---|---|---|---|")

    matrix = rng.integers(2, size=(10_000, POINTS), dtype=bool)
    report(
        "10,000 hypotheses x 100,000 points, from booleans",
        "float32 BLAS with conversion",
        lambda: by_blas(matrix, signs),
        lambda: rademacher(matrix, draws=DRAWS),
    )
    X = rng.normal(size=(POINTS, 100))
    report(
        "All stumps on 100,000 x 100 floats",
        "NumPy cumulative sums",
        lambda: by_cumulative_sums(X, signs),
        lambda: rademacher(Stumps(100), X, draws=DRAWS),
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
