"""Sign vectors, random or enumerated, and their suprema on any number of workers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray

from riskcert._util.arguments import whole_number
from riskcert._util.parallel import parallel_map
from riskcert._util.streams import own_generator

LANES = 64  # sign vectors in a block: one random word gives a point its sign in each
MAX_ENUMERATED_POINTS = 20
MAX_DRAWS = 2**24
_TASKS_PER_WORKER = 8
_SIGN_STREAM = 0x5167_6E73

Draws = int | Literal["all"]
Supremum = Callable[[NDArray[np.int8]], NDArray[np.float64]]


@dataclass(frozen=True)
class Signs:
    """``count`` sign vectors over ``n`` points: seeded ones, or without a seed all ``2**n``."""

    n: int
    count: int
    seed: int | None

    @classmethod
    def plan(cls, n: int, draws: Draws, random_state: int) -> "Signs":
        """Check the user's arguments, and fix the vectors that they stand for."""
        if not (isinstance(draws, str) and draws == "all"):
            count = whole_number(draws, "draws", 1)
            if count > MAX_DRAWS:
                raise ValueError(f"draws is limited to {MAX_DRAWS:,}, got {count:,}.")
            return cls(n, count, whole_number(random_state, "random_state", 0))
        if n > MAX_ENUMERATED_POINTS:
            raise ValueError(
                f'draws="all" visits 2**n sign vectors and is limited to {MAX_ENUMERATED_POINTS} '
                f"points, got {n}; give a number of draws, such as 1024."
            )
        return cls(n, 2**n, None)

    def block(self, index: int) -> NDArray[np.int8]:
        """Up to ``LANES`` vectors from ``index * LANES`` on, as columns of -1 and +1."""
        if self.seed is None:
            codes = index * LANES + np.arange(LANES)
            bits = (codes >> np.arange(self.n)[:, None] & 1).astype(np.uint8)
        else:
            stream = own_generator(self.seed, _SIGN_STREAM, index).bit_generator
            words = stream.random_raw(self.n).astype("<u8", copy=False)
            bits = np.unpackbits(words.view(np.uint8)).reshape(self.n, LANES)
        return 2 * bits.view(np.int8)[:, : self.count - index * LANES] - 1

    def vector(self, draw: int) -> NDArray[np.int8]:
        """One of the vectors, as a block of one column."""
        return self.block(draw // LANES)[:, [draw % LANES]]

    def evaluate(self, supremum: Supremum, n_jobs: int | None) -> NDArray[np.float64]:
        """The supremum for every vector. A block depends on its index alone, not on its worker."""
        blocks = -(-self.count // LANES)
        return in_parallel(lambda index: supremum(self.block(index)), blocks, n_jobs)


def in_lanes(signs: NDArray[np.int8], flips: NDArray[np.int8]) -> NDArray[np.int8]:
    """The signs times each point's flip, padded with zeros to the width that kernels take."""
    lanes = np.zeros((len(signs), LANES), np.int8)
    np.multiply(signs, flips[:, None], out=lanes[:, : signs.shape[1]])
    return lanes


def in_parallel(work: Callable[[int], NDArray], count: int, n_jobs: int | None) -> NDArray:
    """Join ``work(0)``, ..., ``work(count - 1)``, computed on joblib's workers."""
    tasks = min(count, _TASKS_PER_WORKER * effective_n_jobs(n_jobs))
    shares = [share.tolist() for share in np.array_split(np.arange(count), tasks)]

    def joined(share: list[int]) -> NDArray:
        return np.concatenate([work(index) for index in share])

    return np.concatenate(parallel_map(joined, shares, "Drawing signs", n_jobs))
