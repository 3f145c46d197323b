"""The one compiled loop of an audit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert._util.compiling import compiled


@compiled(nogil=True)
def add_by_bucket(
    bucket: NDArray[np.uint32], values: NDArray[Any], sums: NDArray[np.int64]
) -> None:
    """Add ``values[line, row]`` to ``sums[line, bucket[row]]``, exactly."""
    for line in range(values.shape[0]):
        source, target = values[line], sums[line]
        for row in range(len(bucket)):
            target[bucket[row]] += source[row]
