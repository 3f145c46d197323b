"""The label column as class positions and row sets."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from riskcert.compression.rules import rowsets
from riskcert.tabular.frames import listing
from riskcert.tabular.labels import check_classes

MOST_CLASSES = 1_000


class Labels:
    """The sorted ``classes``, each row's position among them, and the ``rows`` of each class."""

    def __init__(
        self, y: Any, n: int, declared: Sequence[Any] | None, accept: Collection[str] = ()
    ) -> None:
        column = _as_column(y, n, accept)
        codes, found = pd.factorize(column, use_na_sentinel=False)
        if column.dtype.kind not in "biu":
            _check(column, found, accept)
        self.declared = declared is not None
        self.classes = _sorted_classes(found if declared is None else np.asarray(declared))
        places = {label: place for place, label in enumerate(self.classes.tolist())}
        if strangers := [label for label in found.tolist() if label not in places]:
            raise ValueError(
                f"y has the labels {listing(strangers)}, which are not among the declared classes "
                f"{listing(self.classes)}. Declare them too, or leave classes=None."
            )
        if column.dtype.kind == "U":
            self.classes = self.classes.astype(str)
        self.codes = np.array([places[label] for label in found.tolist()], np.int16)[codes]
        self.rows = [rowsets.from_mask(self.codes == place) for place in places.values()]

    def counts(self, among: rowsets.RowSet) -> list[int]:
        return [(rows & among).bit_count() for rows in self.rows]

    def commonest(self, among: rowsets.RowSet) -> int:
        counts = self.counts(among)
        return counts.index(max(counts))


def _as_column(y: Any, n: int, accept: Collection[str]) -> np.ndarray:
    if y is None:
        raise ValueError("A rule learner requires y to be passed, but the target y is None.")
    column = np.asarray(y)
    if np.ma.is_masked(y) or (isinstance(y, list | tuple) and column.dtype.kind == "U"):
        # NumPy has dropped the mask, or turned a NaN among words into the word "nan".
        check_classes(y, accept=accept)
    if column.ndim != 1:
        column = column_or_1d(column, warn=True)
    if len(column) != n:
        raise ValueError(f"X has {n:,} rows, but y has {len(column):,} labels; give one a row.")
    return column


def _check(column: np.ndarray, found: np.ndarray, accept: Collection[str]) -> None:
    """Look at the distinct labels, and at the whole column only to say where a fault is."""
    if column.dtype.kind == "c":
        raise ValueError("Complex data not supported; labels are words, integers or booleans.")
    whole = column.dtype.kind == "f" and np.isfinite(found).all() and (found % 1 == 0).all()
    if whole:
        return
    try:
        check_classes(found, accept=accept)
    except ValueError:
        check_classes(column, accept=accept)
    if column.dtype.kind == "f":
        raise ValueError(
            f"Unknown label type: continuous, such as {listing(found[:3])}. "
            "Rule learners need classes; cut the target into a few, or give it as text."
        )


def _sorted_classes(labels: np.ndarray) -> np.ndarray:
    if labels.ndim != 1 or not 0 < len(labels) <= MOST_CLASSES:
        raise ValueError(
            f"Rule learners take a list of 1 to {MOST_CLASSES:,} classes, got {labels.size:,}. "
            "Check that the target is not an id or a measurement."
        )
    try:
        return np.unique(labels)
    except TypeError:
        raise ValueError(
            f"The labels {listing(labels)} mix text and numbers; write them all one way."
        ) from None
