"""Columns that give the label away."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.checks.agreement import Codes
from riskcert.tabular.checks.coding import Coding
from riskcert.tabular.columns import has_number_dtype

# With fewer rows than these, in all or on either side, a perfect match may be luck.
FEWEST_ROWS, _FEWEST_A_SIDE, _FEWEST_FOR_A_CUT = 50, 8, 30
# Several levels for each class can match by luck where real exceptions are merely rare.
_FEWEST_FOR_MANY_LEVELS = 200
_SLIPS, _BLANK_SLIPS = 0.01, 0.03
_MOST_LEVELS, _MOST_GRADES = 12, 6
_TOO_GOOD, _FEWEST_OF_A_CLASS = 0.97, 20
# A wider table has this many columns looked at closely: those that tell most about the label.
_MOST_COLUMNS = 100


def suspects(frame: pd.DataFrame, labels: Codes) -> Sequence[str]:
    if frame.shape[1] <= _MOST_COLUMNS:
        return frame.columns.tolist()
    numeric = has_number_dtype(frame)
    numbers = frame.loc[:, numeric].to_numpy(float, na_value=np.nan)
    is_common = labels == np.bincount(labels).argmax()
    # In one class, a column that gives it away hardly varies, or is blank.
    spreads = [
        np.nan_to_num(numbers[rows].clip(-1e100, 1e100)).var(axis=0)
        for rows in (is_common, ~is_common, slice(None))
    ]
    least = np.minimum(spreads[0], spreads[1]) + spreads[0] + spreads[1]
    odds = np.divide(least, spreads[2], out=np.full(len(least), np.inf), where=spreads[2] > 0)
    chosen = frame.columns[numeric][np.argsort(odds, kind="stable")[:_MOST_COLUMNS]]
    return [*frame.columns[~numeric], *chosen]


def restatement(column: Coding, labels: Codes) -> str | None:
    """Say how the column restates the label, if it does."""
    classes, values = labels.max() + 1, column.codes + 1
    if classes < 2 or len(labels) < 3 * classes:
        return None
    sizes = np.bincount(labels)
    if _marks_a_class(values == 0, labels, sizes, _BLANK_SLIPS):
        return "is blank for one class and filled for the others"
    if classes == 2 and any(
        _marks_a_class(values == np.bincount(values[labels == label]).argmax(), labels, sizes)
        for label in range(2)
    ):
        return "has one value for one class, and never for the other"
    filled = values > 0
    if column.count > max(_MOST_LEVELS, 2 * classes) or filled.mean() < 0.5:
        return None
    counts = np.bincount(values * classes + labels, minlength=(column.count + 1) * classes)
    counts = counts.reshape(-1, classes)[1:]
    implied = counts.argmax(axis=1)
    right = np.bincount(implied, counts.max(axis=1), minlength=classes)
    if not right.all():
        return None
    if np.count_nonzero(counts.sum(axis=1) > _SLIPS * sizes.min()) <= classes:
        is_match = (right >= (1 - _SLIPS) * counts.sum(axis=0)).all()
        has_both_sides = right.sum() - right.max() >= _FEWEST_A_SIDE
        return "has a value for each class" if is_match and has_both_sides else None
    is_grade = column.is_ordered and column.count <= _MOST_GRADES * (classes - 1)
    is_cut = is_grade and np.count_nonzero(np.diff(implied)) < classes
    fewest = _FEWEST_FOR_A_CUT if is_cut else _FEWEST_FOR_MANY_LEVELS
    is_exact = right.sum() == filled.sum() and right.sum() - right.max() >= fewest
    return "has values that each occur in one class only" if is_exact else None


def _marks_a_class(
    marked: NDArray[np.bool_], labels: Codes, sizes: Codes, allowed: float = _SLIPS
) -> bool:
    counts = np.bincount(labels[marked], minlength=len(sizes))
    label = counts.argmax()
    inside, outside = sizes[label], len(labels) - sizes[label]
    slips = inside - counts[label] + counts.sum() - counts[label]
    return bool(min(inside, outside) >= _FEWEST_A_SIDE and slips <= allowed * min(inside, outside))


def is_telling(column: Coding, labels: Codes) -> bool:
    """Whether a cut-off, or a choice of levels, all but parts two classes that are most rows."""
    counts = np.bincount(labels, minlength=2)
    second, first = np.argsort(counts, kind="stable")[-2:]
    if counts[second] < _FEWEST_OF_A_CLASS or counts[first] + counts[second] < 0.9 * len(labels):
        return False
    weights = (labels == second) / counts[second] - (labels == first) / counts[first]
    gaps = np.bincount(column.codes + 1, weights)
    # One value, or the blank, against all the others.
    if 1 + np.abs(gaps).max() >= 2 * _TOO_GOOD:
        return True
    if column.count <= _MOST_LEVELS:
        return bool(1 + gaps[gaps > 0].sum() >= 2 * _TOO_GOOD)
    return column.is_ordered and bool(1 + np.abs(gaps.cumsum()).max() >= 2 * _TOO_GOOD)
