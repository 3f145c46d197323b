"""A target that is a number: reading it, telling it from classes, and cutting it into bins."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_numbers
from riskcert.tabular.frames import as_series, listing

MOST_CLASSES = 1_000
# A target with more distinct values than this, most of them on one row, is not a class.
MANY_LABELS = 20
# Squares and sums of anything larger would overflow.
LARGEST = 1e100


def has_too_many_classes(distinct: int, rows: int) -> bool:
    return distinct > min(MOST_CLASSES, max(MANY_LABELS, rows / 2))


def read_numbers(
    values: Any, column: str, where: Callable[[int], str] = "position {}".format
) -> NDArray[np.float64]:
    """Read each cell as a finite number, or stop at the first that is none."""
    numbers = as_numbers(values)
    if len(odd := np.flatnonzero(~(np.abs(numbers) <= LARGEST))):
        cell = listing([as_series(values).iloc[odd[0]]])
        more = f" and {len(odd) - 1:,} more" if len(odd) > 1 else ""
        raise ValueError(
            f"Column {column!r} must hold finite numbers of at most {LARGEST:g} in size, but has "
            f"{cell} at {where(int(odd[0]))}{more}. Correct such cells, or blank them."
        )
    return np.array(numbers)


def counts_rows(numbers: NDArray[np.float64]) -> bool:
    """Whether these are consecutive whole numbers, each on one row, as an id is."""
    return bool(not (numbers % 1).any() and (np.diff(np.sort(numbers)) == 1).all())


def binned(numbers: NDArray[np.float64], bins: int) -> NDArray[np.intp]:
    """Number about equally full bins from 0, in order of size. Equal numbers share a bin."""
    ordered = np.sort(numbers)
    middle = np.searchsorted(ordered, numbers) + np.searchsorted(ordered, numbers, "right")
    return pd.factorize(middle * bins // (2 * len(numbers)), sort=True)[0]
