"""Columns that name each row's group, model or item.

Most names recur in many batches, so they are trimmed and compared once, after the last.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from riskcert.auditing.batch.rows import Batch
from riskcert.auditing.totals import Coded
from riskcert.tabular.cells import spellings
from riskcert.tabular.values import check_names, value_of

_TEXT = "string[pyarrow]"
# A name with no padding, that is no number and not true or false, can equal no other.
_PLAIN = r"[!-~]*[b-dg-km-qv-z_B-DG-KM-QV-Z][!-~]*|[A-Za-z]+[-0-9]+"


def read_names(batch: Batch, frame: pd.DataFrame, position: int) -> Coded:
    """The names as written. None may be blank."""
    column = frame.iloc[:, position]
    rows: NDArray[np.integer] = np.arange(len(frame), dtype=np.uint32)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "i":
        return Coded.of(rows, column.to_numpy())
    if isinstance(column.dtype, pd.StringDtype):
        texts = column.astype(_TEXT).fillna("")
    else:
        rows, spelled = spellings(column, value_of)
        texts = pd.Series(spelled, dtype=_TEXT)
    if (blank := (texts.str.strip() == "").to_numpy(dtype=bool)).any():
        place = batch.place(np.argmax(blank[rows]))
        raise ValueError(f"Column {column.name!r} is blank at {place}; fill it in.")
    return Coded.of(rows, _as_integers(texts))


def tidy_names(names: Coded, column: str, accept: Collection[str]) -> Coded:
    """Merge the names that are one value, and refuse those that only look alike: 7 and 7.0."""
    if isinstance(names.levels, np.ndarray) and names.levels.dtype != object:
        return names
    texts = pd.Series(names.levels, dtype=_TEXT, copy=True)
    unusual = ~texts.str.fullmatch(f"(?:{_PLAIN})").to_numpy(dtype=bool)
    if not unusual.any():
        return names
    values = list(map(value_of, texts[unusual].tolist()))
    texts[unusual] = np.array(values, dtype=object)
    check_names(values, column, accept)
    return Coded.of(names.codes, texts.array)


def _as_integers(texts: pd.Series) -> object:
    """Integers are quicker, if they would be written back just so."""
    cells = pa.array(texts)
    is_padded = pc.and_(pc.starts_with(cells, "0"), pc.not_equal(cells, "0"))
    is_integer = pc.all(pc.and_not(pc.ascii_is_decimal(cells), is_padded)).as_py()
    if is_integer and pc.max(pc.binary_length(cells)).as_py() <= 18:
        return np.asarray(cells.cast(pa.int64()))
    return texts.array
