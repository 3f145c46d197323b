"""The one compiled loop of an audit."""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray


@numba.njit(cache=True, nogil=True)
def add_by_cell(cell: NDArray[np.uint32], values: NDArray[Any], sums: NDArray[np.int64]) -> None:
    """Add ``values[line, row]`` to ``sums[line, cell[row]]``, exactly."""
    for line in range(values.shape[0]):
        source, target = values[line], sums[line]
        for row in range(len(cell)):
            target[cell[row]] += source[row]
