"""A target that is a number: reading it, telling it from classes, and cutting it into bins."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_numbers, factorize, is_missing_mark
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


def blank_numbers(cells: pd.Series) -> NDArray[np.bool_]:
    """The cells of a column of numbers that are empty, or hold a mark such as NA."""
    blank = np.isnan(as_numbers(cells))
    codes, texts = factorize(cells[blank])
    blank[blank] = np.array([is_missing_mark(text) for text in texts], dtype=bool)[codes]
    return blank


def is_measurement(cells: pd.Series, is_accepted: bool) -> bool:
    """Whether a target holds too many different numbers to be taken for classes, and is no id.

    Such a target would be refused as classes, so no classifier is ever passed over for it.
    """
    numbers = as_numbers(cells)
    distinct = np.unique(numbers[np.isfinite(numbers)])
    if len(distinct) <= MANY_LABELS:
        return False
    is_word = np.isnan(numbers[~blank_numbers(cells)])
    # Beside words, or in an accepted column, a mark such as NA may be a class.
    rows = len(cells) if is_accepted or is_word.any() else len(is_word)
    counts_rows = len(distinct) == len(numbers) and (np.diff(distinct) == 1).all()
    return has_too_many_classes(len(distinct), rows) and is_word.mean() < 0.5 and not counts_rows


def binned(numbers: NDArray[np.float64], bins: int) -> NDArray[np.intp]:
    """Number about equally full bins from 0, in order of size. Equal numbers share a bin."""
    ordered = np.sort(numbers)
    middle = np.searchsorted(ordered, numbers) + np.searchsorted(ordered, numbers, "right")
    return pd.factorize(middle * bins // (2 * len(numbers)), sort=True)[0]
