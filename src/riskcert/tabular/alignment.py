"""How the inputs of one call line up, row for row."""

from collections.abc import Mapping, Sized
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd


def check_aligned(inputs: Mapping[str, Any]) -> None:
    """Refuse inputs of different lengths, and pandas indexes that would pair other rows.

    Rows are matched by position. An input may be None, or a mapping of columns.
    """
    for name, values in inputs.items():
        _check_is_data(name, values)
    parts = {
        name if key is None else f"{name}[{key!r}]": part
        for name, values in inputs.items()
        for key, part in (values.items() if isinstance(values, Mapping) else [(None, values)])
    }
    _check_lengths(parts)
    indexes: dict[str, pd.Index] = {}
    for name, part in parts.items():
        is_pandas = isinstance(part, pd.Series | pd.DataFrame)
        if is_pandas and not any(map(part.index.equals, indexes.values())):
            indexes[name] = part.index
    for (name, index), (other, its_index) in combinations(indexes.items(), 2):
        if _pairs_other_rows(index, its_index, "groups" in (name, other)):
            raise ValueError(
                f"The index of {other} holds labels of {name}'s in another order, and rows are "
                "matched by position. Put them in one order with .loc or .sort_index(). If the "
                "positions already match, pass .to_numpy() or .reset_index(drop=True)."
            )


def _check_is_data(name: str, values: Any) -> None:
    """Refuse the stand-ins for a column that other libraries accept: its name, or a query."""
    if isinstance(values, str):
        raise ValueError(f"{name} takes a column, not its name: pass frame[{values!r:.60}].")
    if hasattr(type(values), "collect"):
        raise ValueError(f"{name} is a {type(values).__name__}; call .collect() on it first.")


def _check_lengths(parts: Mapping[str, Any]) -> None:
    lengths = {name: rows for name, part in parts.items() if (rows := _length(part)) is not None}
    if len(set(lengths.values())) <= 1:
        return
    # One input of each length is enough, as a mapping may have thousands of columns.
    named = {rows: name for name, rows in reversed(lengths.items())}
    sizes = ", ".join(f"{name} has {n:,}" for name, n in lengths.items() if named[n] == name)
    message = f"All inputs need the same number of rows, but {sizes}."
    match parts[shortest := named[min(named)]]:
        case [str(), *_] as names if len(names) <= 20:
            message += f" Pass columns, not their names: {shortest}=frame[{list(names)!r:.60}]."
    raise ValueError(message)


def _length(values: Any) -> int | None:
    if (shape := getattr(values, "shape", None)) is not None:
        return shape[0] if len(shape) else None
    return len(values) if isinstance(values, Sized) and not isinstance(values, str) else None


def _pairs_other_rows(index: pd.Index, other: pd.Index, is_strict: bool) -> bool:
    """Tell whether two unequal indexes name some of the same rows."""
    if index.nlevels != other.nlevels:
        return False
    # Two runs of row numbers may just start from different places, such as 0 and 1.
    if _counts_rows(index) and _counts_rows(other):
        return False
    # A reset index shares numbers with any other by chance, and predictions often have one. So
    # only a shuffle of nearly all its numbers tells, except for groups, which no model makes.
    for reset, kept in ((index, other), (other, index)):
        if reset.equals(pd.RangeIndex(len(reset))):
            shared = reset.isin(kept).mean()
            is_shuffled = kept.dtype.kind in "iu" and not kept.is_monotonic_increasing
            return bool(shared == 1 or (is_shuffled and shared >= (0.01 if is_strict else 0.9)))
    labels = np.concatenate([index.to_numpy(object), other.to_numpy(object)])
    codes, its_codes = np.split(pd.factorize(labels)[0], 2)
    return bool((np.isin(codes, its_codes) & (codes != its_codes)).any())


def _counts_rows(index: pd.Index) -> bool:
    return index.dtype.kind in "iu" and not index.hasnans and bool((np.diff(index) == 1).all())
