"""Columns that name each row's group, model or item.

Most names recur in many batches, so their spellings are reconciled once, after the last.
"""

import numpy as np
import pandas as pd

from riskcert.auditing.batch import Batch
from riskcert.auditing.cells import Coded
from riskcert.tabular.cells import canonical, spellings


def read_names(batch: Batch, frame: pd.DataFrame, position: int) -> Coded:
    """The names as written. None may be blank."""
    column = frame.iloc[:, position]
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "i":
        codes, numbers = pd.factorize(column.to_numpy())
        return Coded(codes.astype(np.uint32), numbers)
    codes, texts = spellings(column)
    if not all(map(str.strip, texts)):
        row = np.argmax(np.array([not text.strip() for text in texts])[codes])
        raise ValueError(f"Column {column.name!r} is blank at {batch.place(row)}; fill it in.")
    return Coded(codes.astype(np.uint32), np.array(texts, dtype=object))


def tidy_names(names: Coded) -> Coded:
    """Merge the names that differ only in spelling, such as 7 and 7.0."""
    if names.levels.dtype != object:
        return names
    return Coded.of(names.codes, [canonical(str(name)) for name in names.levels])
