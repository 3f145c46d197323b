"""Numbers that a frame declares to be categories. A file loses that, so a certificate notes it."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from riskcert.tabular.cells import as_numbers


def declared_categories(cells: Any) -> tuple[int, ...]:
    """The places of the categorical columns that hold a number."""
    kinds = cells.dtypes if isinstance(cells, pd.DataFrame) else ()
    declared = [place for place, kind in enumerate(kinds) if isinstance(kind, pd.CategoricalDtype)]
    return tuple(at for at in declared if not np.isnan(as_numbers(cells.iloc[:, at])).all())


def with_categories(cells: Any, places: Collection[int]) -> Any:
    if not places or not isinstance(cells, pd.DataFrame):
        return cells
    return cells.astype({name: "category" for place, name in enumerate(cells) if place in places})
