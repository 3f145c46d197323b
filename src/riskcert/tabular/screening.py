"""Signs that a table will give a bound that misleads. They read all rows, and only ever warn."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_measures, factorize, is_missing_mark
from riskcert.tabular.columns import ID_NAME, has_number_dtype
from riskcert.tabular.frames import as_frame, listing

_SCREENING_ROWS = 64
_UNIT_NAME = re.compile(r"(?i)(patient|subject|participant|user|customer)([\W_]*(no|number|name))?")
# A column is scored alone on this many rows, in tables up to this width.
_SCORED_ROWS, _SCORED_COLUMNS = 5_000, 300
_TOO_GOOD = 0.97
_FEWEST_OF_A_CLASS, _MOST_LEVELS = 20, 12


def cautions(X: pd.DataFrame, y: Any, *, grouped: bool = False) -> list[str]:
    """Say in sentences what a reader of a certificate on this table must know."""
    notes = []
    if not grouped and (repeating := _repeating_ids(X)):
        notes.append(
            f"Possibly related rows: values of {listing(repeating)} repeat. If rows with one value "
            "belong together, the bound does not hold until you name that column as the group "
            "(--group)."
        )
    if leaking := leaks(X, y):
        notes.append(leak_note(leaking))
    if telling := [name for name in _telling_columns(X, y) if name not in leaking]:
        notes.append(
            f"Possible leak: {listing(telling)} alone gets nearly every label right. Check that "
            "it is known when a prediction is needed."
        )
    if odd := _odd_labels(y):
        notes.append(
            f"Each of these labels counts as a class of its own: {listing(odd)}. Correct them if "
            "they are misspelled, or blank them if they mean no label."
        )
    return notes


def leak_note(names: list[str]) -> str:
    return (
        f"Possible leak: {listing(names)} repeats the target. Drop any column that is not known "
        "when a prediction is needed, or the bound says nothing about real use."
    )


def leaks(frame: Any, y: Any) -> list[str]:
    """Name the columns that repeat the target on these rows, perhaps under other names.

    Such a column has one value for each label and one label for each value; it may also
    have some blanks. With fewer than ten rows, or three a label, that proves nothing.
    """
    frame = as_frame(frame)
    target, labels = factorize(y)
    if len(labels) < 2 or len(frame) < max(10, 3 * len(labels)):
        return []
    suspects = frame.columns[~_varies_within_a_label(frame, target)]
    return [name for name in suspects if _recodes(frame[name], target)]


def _varies_within_a_label(frame: pd.DataFrame, target: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Clear most numeric columns of a wide table at once, on its first rows."""
    numeric = has_number_dtype(frame)
    head = frame.iloc[:_SCREENING_ROWS].loc[:, numeric].to_numpy(dtype=np.float64, na_value=np.nan)
    _, first, label = np.unique(target[:_SCREENING_ROWS], return_index=True, return_inverse=True)
    usual = head[first[label]]
    varies = np.zeros(frame.shape[1], dtype=bool)
    varies[numeric] = ((head < usual) | (head > usual)).any(axis=0)
    return varies


def _recodes(column: pd.Series, target: NDArray[np.intp]) -> bool:
    label_count = target.max() + 1
    if len(factorize(column.iloc[:_SCREENING_ROWS])[1]) > label_count + 1:
        return False
    codes, texts = factorize(column)
    filled = np.array([bool(text) for text in texts])[codes]
    for rows in (np.ones_like(filled), filled):
        pairs = len(pd.unique(codes[rows] * label_count + target[rows]))
        sizes = {pairs, len(pd.unique(codes[rows])), len(pd.unique(target[rows]))}
        if sizes == {label_count} and rows.mean() >= 0.5:
            return True
    return False


def _repeating_ids(X: pd.DataFrame) -> list[str]:
    """Columns that are named like an id, with many values, some of them on several rows."""
    repeating = []
    for name in X.columns:
        if ID_NAME.search(name) or _UNIT_NAME.fullmatch(name):
            codes, texts = factorize(X[name])
            counts = np.bincount(codes)[[not is_missing_mark(text) for text in texts]]
            if len(counts) >= 10 and counts.max() > 1:
                repeating.append(name)
    return repeating


def _odd_labels(y: Any) -> list[str]:
    """Labels that look like a missing value, or that one or two rows have among common ones."""
    codes, labels = factorize(y)
    counts = np.bincount(codes)
    stray = (counts <= 2) & (np.count_nonzero(counts >= _FEWEST_OF_A_CLASS) >= 2)
    marks = (label for label in labels if is_missing_mark(label) and label.lower() != "none")
    return sorted({*np.array(labels)[stray].tolist(), *marks})


def _telling_columns(X: pd.DataFrame, y: Any) -> list[str]:
    """Columns that alone all but separate the two commonest classes, where those are most rows."""
    step = -(-len(X) // _SCORED_ROWS)
    codes = factorize(y)[0][::step]
    counts = np.bincount(codes, minlength=2)
    second, first = np.argsort(counts, kind="stable")[-2:]
    is_pair = (codes == first) | (codes == second)
    if X.shape[1] > _SCORED_COLUMNS or counts[second] < _FEWEST_OF_A_CLASS or is_pair.mean() < 0.9:
        return []
    rows, is_second = X.iloc[::step][is_pair], codes[is_pair] == second
    return [name for name in X.columns if _best_cut(rows[name], is_second) >= _TOO_GOOD]


def _best_cut(column: pd.Series, is_second: NDArray[np.bool_]) -> float:
    """The best balanced accuracy of a cut-off on the column, or of a choice of its levels."""
    numbers = as_measures(column)
    is_text = np.isnan(numbers).mean() > 0.5
    codes = factorize(column)[0] if is_text else np.unique(numbers, return_inverse=True)[1]
    gaps = np.bincount(codes, is_second / is_second.sum() - ~is_second / (~is_second).sum())
    if len(gaps) <= _MOST_LEVELS:
        return 0.5 + float(gaps[gaps > 0].sum()) / 2
    return 0.5 if is_text else 0.5 + float(np.abs(gaps.cumsum()).max()) / 2
