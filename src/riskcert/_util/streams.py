"""Random streams of our own."""

import numpy as np


def own_generator(seed: int | None, *stream: int) -> np.random.Generator:
    """Draws that are unrelated to any rows that a user made or split with the same seed."""
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=stream)))
