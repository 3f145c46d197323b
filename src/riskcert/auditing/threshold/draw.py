"""A rank needs independent scores, so each group is represented by one of its rows."""

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.intp]

# Keeps this random stream apart from any other that starts from the same seed.
_DRAW_STREAM = 0x91C4


def one_row_per_group(rows: Positions, groups: NDArray[np.intp] | None, seed: int) -> Positions:
    """Draw one of these rows from each group that has one; without groups, keep them all."""
    if groups is None:
        return rows
    # RandomState keeps its stream in every NumPy release, so a replay draws the same rows.
    shuffled = np.random.RandomState([_DRAW_STREAM, seed]).permutation(rows)
    return shuffled[np.unique(groups[shuffled], return_index=True)[1]]
