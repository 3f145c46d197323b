"""A target that is a number: reading it, telling it from classes, and cutting it into bins."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import are_words, as_numbers
from riskcert.tabular.frames import as_series, listing

MOST_CLASSES = 1_000
# A target with more distinct values than this, most of them on one row, is not a class.
MANY_LABELS = 20
# Squares and sums of anything larger would overflow.
LARGEST = 1e100
# Classes recur, so fewer than this share of the rows have a value that no other row has.
_MOST_ALONE = 1 / 8
_MOST_CODES = 100
# Fewer different numbers never look like a quantity, even if no two rows share one.
FEWEST_NUMBERS = 8
# Between these correlations of neighbouring values' counts, the shape tells nothing.
_JAGGED, _SMOOTH = 0.45, 0.6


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


def blank_numbers(cells: pd.Series) -> NDArray[np.bool_]:
    """The cells of a column of numbers that are empty, or hold a mark such as NA."""
    numbers = as_numbers(cells)
    return np.isnan(numbers) & ~are_words(cells, numbers)


def is_measurement(numbers: NDArray[np.float64], part: float = 1.0) -> bool | None:
    """Whether a target looks like a quantity, and not like classes. None if it could be either.

    ``numbers`` come from this ``part`` of the labelled rows, and are NaN for a word.
    """
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    rows = len(numbers)
    if counts.sum() <= rows / 2:
        return False
    if len(values) <= MANY_LABELS:
        return part < 1 and len(values) >= max(FEWEST_NUMBERS, 0.9 * rows)
    if part == 1 and len(values) == rows and (np.diff(values) == 1).all():
        # A row number, which is refused as an id.
        return False
    # In a part of the rows, more of the values are seen only once.
    if len(values) > MOST_CLASSES or (counts == 1).sum() > rows * _MOST_ALONE**part:
        return True
    steps = np.diff(values[len(values) // 4 : -(len(values) // 4)])
    if steps.mean() > 3 * steps.min():
        return False if len(values) <= _MOST_CODES else None
    return True if (values % 1).any() else _is_hill(counts)


def _is_hill(counts: NDArray[np.intp]) -> bool | None:
    """A quantity's neighbouring values are about as common. Codes are even, or jump about."""
    if counts.var() <= counts.mean() / 2:
        return False
    ranks = pd.Series(counts).rank().to_numpy()
    ranks = ranks - ranks.mean()
    likeness = ranks[1:] @ ranks[:-1] / (ranks @ ranks)
    if likeness < _JAGGED:
        return False
    # Counts of events fall from the first value on, but so do classes numbered by their size.
    falls = np.corrcoef(ranks, np.arange(len(ranks)))[0, 1] < -0.9
    return None if likeness < _SMOOTH or falls else True


def binned(numbers: NDArray[np.float64], bins: int) -> NDArray[np.intp]:
    """Number about equally full bins from 0, in order of size. Equal numbers share a bin."""
    ordered = np.sort(numbers)
    middle = np.searchsorted(ordered, numbers) + np.searchsorted(ordered, numbers, "right")
    return pd.factorize(middle * bins // (2 * len(numbers)), sort=True)[0]
