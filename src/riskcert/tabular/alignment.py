"""How the inputs of one call line up, row for row."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import pandas as pd


def check_aligned(inputs: Mapping[str, Any]) -> None:
    """A pandas user expects rows to be matched by their index, which would give other pairs."""
    indexes: dict[str, pd.Index] = {}
    for name, values in inputs.items():
        parts = values.items() if isinstance(values, Mapping) else [(None, values)]
        for key, part in parts:
            is_pandas = isinstance(part, pd.Series | pd.DataFrame)
            if is_pandas and not any(map(part.index.equals, indexes.values())):
                indexes[name if key is None else f"{name}[{key!r}]"] = part.index
    for (name, index), (other, its_index) in combinations(indexes.items(), 2):
        if len(index) == len(its_index) and set(index) == set(its_index):
            raise ValueError(
                f"The index of {other} holds the labels of {name}'s in another order, and rows are "
                "matched by position. Put them in one order with .loc or .sort_index(). If the "
                "positions already match, pass .to_numpy() or .reset_index(drop=True)."
            )
