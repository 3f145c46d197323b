"""Numbers that a frame declares to be categories. A file loses that, so a certificate notes it."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

from riskcert.tabular.cells import as_numbers

# A column's place, and whether its categories are numbers, or digits in text.
Declared = tuple[int, Literal["numbers", "text"]]


def declared_categories(cells: Any) -> tuple[Declared, ...]:
    """The categorical columns that hold a number."""
    kinds = cells.dtypes if isinstance(cells, pd.DataFrame) else ()
    return tuple(
        (place, "numbers" if kind.categories.dtype.kind in "iuf" else "text")
        for place, kind in enumerate(kinds)
        if isinstance(kind, pd.CategoricalDtype)
        and not np.isnan(as_numbers(cells.iloc[:, place])).all()
    )


def with_categories(cells: Any, declared: Iterable[Declared]) -> Any:
    kinds = dict(declared)
    if not kinds or not isinstance(cells, pd.DataFrame):
        return cells
    cells = cells.copy(deep=False)
    for place, (name, column) in enumerate(cells.items()):
        if place in kinds and not isinstance(column.dtype, pd.CategoricalDtype):
            values = as_numbers(column) if kinds[place] == "numbers" else column
            cells[name] = pd.Categorical(values)
    return cells
