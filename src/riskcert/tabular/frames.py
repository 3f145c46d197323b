"""Arrays, lists and the frames of other libraries as pandas objects with named columns."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

# From here on, floats no longer tell neighbouring integers apart.
_EXACT_IN_FLOATS = 2**53


def as_frame(X: Any) -> pd.DataFrame:
    """Give `X` as a frame with distinct text column names and rows numbered from 0.

    Unnamed columns become x0, x1, ... The cells are not copied or converted.
    """
    frame = _to_pandas(X)
    if any(dtype.kind == "c" for dtype in set(frame.dtypes)):
        raise ValueError("Complex data not supported; give real and imaginary parts a column each.")
    names = [f"x{name}" if isinstance(name, int) else str(name) for name in frame.columns.tolist()]
    check_distinct(names)
    frame = frame.copy(deep=False)
    frame.columns, frame.index = pd.Index(names), pd.RangeIndex(len(frame))
    return frame


def as_series(values: Any) -> pd.Series:
    """Give one column of any kind as a pandas Series, keeping each cell as it is."""
    if isinstance(values, pd.Series):
        return values
    if isinstance(values, pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(values)
    if hasattr(values, "to_pandas"):
        return as_series(_from_other_library(values))
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        return values.iloc[:, 0]
    if np.ma.isMaskedArray(values) and values.shape[1:] in ((), (1,)):
        return _unmasked(values.ravel())
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"Expected one column of values, got an array of shape {array.shape}.")
    return pd.Series(array, dtype=object if array.dtype.kind in "OSU" else None, copy=False)


def select_columns(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Give the named columns in the order asked for, or say which are absent."""
    names = list(names)
    present = frame.columns.tolist()
    if names == present:
        return frame
    return frame[match_names(names, present)].set_axis(names, axis="columns")


def match_names(
    names: Iterable[str], present: Sequence[str], holder: str = "The table"
) -> list[str]:
    """Give the table's own spelling of each name, overlooking letter case if that is clear."""
    names, known = list(names), set(present)
    if not known.issuperset(names):
        alike: dict[str, list[str]] = {}
        # A column that is asked for by its exact name cannot also stand in for another.
        for name in known.difference(names):
            alike.setdefault(fold_name(name), []).append(name)
        unique = {key: found[0] for key, found in alike.items() if len(found) == 1}
        names = [name if name in known else unique.get(fold_name(name), name) for name in names]
        check_present(names, present, holder)
    return names


def check_present(names: Iterable[str], present: Sequence[str], holder: str = "The table") -> None:
    """Refuse names that are not among a table's columns, suggesting the nearest."""
    known = set(present)
    absent = [name for name in names if name not in known]
    if not absent:
        return
    folded = {fold_name(name): name for name in present}
    nearest = get_close_matches(fold_name(absent[0]), folded, n=1)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    noun = "column" if len(absent) == 1 else "columns"
    raise ValueError(
        f"{holder} has no {noun} {listing(absent)}.{hint} Its columns are {listing(present, 20)}."
    )


def check_distinct(names: Iterable[str], holder: str = "The table") -> None:
    """Refuse a repeated column name, since columns are matched by name."""
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ValueError(
            f"{holder} has more than one column named {listing(repeated)}; rename or remove one."
        )


def listing(values: Iterable[Any], most: int = 8) -> str:
    """Quote a few values for a message, with control characters escaped."""
    items = [value.item() if isinstance(value, np.generic) else value for value in values]
    quoted = [repr(item) for item in items[:most]]
    shown = ", ".join(text if len(text) <= 60 else f"{text[:57]}..." for text in quoted)
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def fold_name(name: Any) -> str:
    """Give the text on which two spellings of a column's name agree."""
    return normalize("NFC", " ".join(str(name).split())).casefold()


def _from_other_library(values: Any) -> Any:
    """Convert a polars or Arrow object, in which a null would round long integers to floats."""
    converted = values.to_pandas()
    if isinstance(converted, pd.Series):
        return pd.Series(pd.array(_cells(values))) if _may_be_rounded(converted) else converted
    if isinstance(converted, pd.DataFrame):
        for name, column in converted.select_dtypes(float).items():
            if _may_be_rounded(column):
                converted[name] = pd.array(_cells(values[name]))
    return converted


def _may_be_rounded(column: pd.Series) -> bool:
    if column.dtype != float:
        return False
    numbers = column.to_numpy()
    return bool(np.isnan(numbers).any() and (np.abs(numbers) >= _EXACT_IN_FLOATS).any())


def _cells(column: Any) -> list[Any]:
    return column.to_pylist() if hasattr(column, "to_pylist") else column.to_list()


def _unmasked(column: np.ma.MaskedArray) -> pd.Series:
    """Give the column with its masked cells missing."""
    series = pd.Series(column)
    return pd.Series(pd.array(column.tolist())) if _may_be_rounded(series) else series


def _to_pandas(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, pd.Series):
        return X.to_frame()
    if hasattr(X, "to_pandas"):
        return _to_pandas(_from_other_library(X))
    if np.ma.isMaskedArray(X) and X.ndim == 2:
        return pd.DataFrame(dict(enumerate(map(_unmasked, X.T))), index=range(len(X)))
    if hasattr(X, "toarray"):
        raise ValueError("A sparse matrix is not supported here; pass X.toarray().")
    is_list = isinstance(X, list | tuple)
    if isinstance(X, Mapping) or (is_list and X and isinstance(X[0], Mapping)):
        return pd.DataFrame(X)
    # As objects, so that one word in a list does not turn its numbers into words too.
    array = np.asarray(X, dtype=object if is_list else None)
    if array.dtype.names:
        return pd.DataFrame(array)
    if array.ndim == 1 and pd.api.types.infer_dtype(array) == "string":
        # A list of texts is one column, as scikit-learn's vectorisers take it.
        array = array[:, None]
    if array.ndim != 2:
        raise ValueError(
            f"Expected a 2D table with rows of equal length, got shape {array.shape}. "
            "Reshape your data with X.reshape(-1, 1) if it is a single column."
        )
    frame = pd.DataFrame(array, copy=False)
    return frame.infer_objects() if is_list else frame
