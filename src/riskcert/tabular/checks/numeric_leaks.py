"""Columns that give a numeric target away."""

import numpy as np
from numpy.typing import NDArray

from riskcert.tabular.checks.coding import Coding
from riskcert.tabular.targets import MANY_LABELS

_TOO_GOOD = 0.999
# The share of the rows that may be out of order in a column that restates the target.
_SLIPS = 0.01


def restatement(column: Coding, numbers: NDArray[np.float64]) -> str | None:
    """Say how the column restates the target, if it does, as in other units or as a logarithm."""
    codes, numbers = _pairs(column, numbers)
    if len(np.unique(codes)) < max(MANY_LABELS // 4, len(np.unique(numbers)) / 2):
        return None
    for rising in (numbers, -numbers):
        # Among rows with one target, the column may not vary either.
        order = np.lexsort((-codes, rising))
        if np.mean(np.diff(codes[order]) < 0) <= _SLIPS:
            return "puts the rows in the same order as the target does, or in the opposite one"
    return None


def is_telling(column: Coding, numbers: NDArray[np.float64]) -> bool:
    """Whether the column's order is all but the target's."""
    codes, numbers = _pairs(column, numbers)
    if len(np.unique(codes)) <= MANY_LABELS:
        return False
    ranks = [np.searchsorted(np.sort(values), values) for values in (codes, numbers)]
    return bool(np.abs(np.corrcoef(ranks)).min() >= _TOO_GOOD)


def _pairs(
    column: Coding, numbers: NDArray[np.float64]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The rows that have a size in the column; none if they are few, or share one target."""
    filled = column.codes >= 0
    filled &= column.is_ordered and filled.mean() > 0.5 and np.ptp(numbers[filled]) > 0
    return column.codes[filled], numbers[filled]
