"""What a report says of a training table's rows. None of it shapes the model or a bound."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from riskcert.auditing.confusion import class_counts
from riskcert.certificate.records import Confusion, RowCounts
from riskcert.tabular.cells import MISSING_MARKS, as_numbers

_MOST_COLUMNS = 500
_CELLS_TRIED = 50
_BLANKS = ["", " "]
_MARKS = sorted({case(mark) for mark in MISSING_MARKS for case in (str, str.upper, str.title)})
_MARKS += ["NaN", " "]


def row_counts(X: pd.DataFrame, labels: Any, confusion: Sequence[Confusion] = ()) -> RowCounts:
    """``labels`` is None if the target is a number."""
    blanks = {str(name): _blanks(cells) for name, cells in X.iloc[:, :_MOST_COLUMNS].items()}
    return RowCounts(
        classes={} if labels is None else class_counts(labels),
        blanks={name: count for name, count in blanks.items() if count},
        unread_columns=max(X.shape[1] - _MOST_COLUMNS, 0),
        confusion=list(confusion),
    )


def _blanks(cells: pd.Series) -> int:
    """A mark such as NA is a blank among numbers, and a word among words."""
    absent = cells.isna().to_numpy()
    if pd.api.types.infer_dtype(cells, skipna=True) not in ("string", "categorical"):
        return int(absent.sum())
    marked = absent | cells.isin(_MARKS).to_numpy(bool)
    others = np.flatnonzero(~marked)[:_CELLS_TRIED]
    if marked.any() and np.isnan(as_numbers(cells.iloc[others])).any():
        marked = absent | cells.isin(_BLANKS).to_numpy(bool)
    return int(marked.sum())
