"""Columns that name each row's group, model or item.

Most names recur in many batches, so they are trimmed and compared once, after the last.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from riskcert.auditing.batch.rows import Batch
from riskcert.auditing.totals import Coded
from riskcert.tabular.cells import spellings
from riskcert.tabular.values import check_names, value_of


def read_names(batch: Batch, frame: pd.DataFrame, position: int) -> Coded:
    """The names as written. None may be blank."""
    column = frame.iloc[:, position]
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "i":
        codes, numbers = pd.factorize(column.to_numpy())
        return Coded(codes.astype(np.uint32), numbers)
    codes, texts = spellings(column, value_of)
    if not all(map(str.strip, texts)):
        row = np.argmax(np.array([not text.strip() for text in texts])[codes])
        raise ValueError(f"Column {column.name!r} is blank at {batch.place(row)}; fill it in.")
    return Coded(codes.astype(np.uint32), np.array(texts, dtype=object))


def tidy_names(names: Coded, column: str, accept: Collection[str]) -> Coded:
    """Merge the names that are one value, and refuse those that only look alike: 7 and 7.0."""
    if names.levels.dtype != object:
        return names
    tidy = Coded.of(names.codes, list(map(value_of, names.levels.tolist())))
    check_names(tidy.levels.tolist(), column, accept)
    return tidy
