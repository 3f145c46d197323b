"""Whether a column names rows or subjects, and so is no feature."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.names import is_subject_name

_LEVELS_UNDER_A_NAME, _LEVELS_IF_ACCEPTED = 10, 15


class Subjects:
    """Recognises the id of a subject, which may have several rows."""

    def __init__(self, groups: Any, accept: Collection[str]) -> None:
        self._accept = accept
        self._groups = None
        if groups is not None:
            codes = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
            # Any measurement would tell apart two groups, or groups of one row.
            if 2 < codes.max(initial=0) + 1 < len(codes):
                self._groups = codes

    def are_named_by(self, name: str, values: NDArray[np.float64]) -> bool:
        """Judge a column of numbers or level codes, with NaN for blanks."""
        is_named, is_accepted = is_subject_name(name), name in self._accept
        if not (is_named or is_accepted or self._groups is not None):
            return False
        filled = ~np.isnan(values)
        present = values[filled]
        # A measurement taken once, such as an exact age, also differs from subject to subject.
        is_whole = bool((present == np.floor(present)).all())
        if not (is_whole or is_named):
            return False
        levels, is_full = len(pd.unique(present)), len(present) >= 0.9 * len(values)
        if self._groups is not None and is_full and _same_parts(present, self._groups[filled]):
            return True
        if is_named:
            return is_whole and levels >= _LEVELS_UNDER_A_NAME
        has_small_levels = not mostly_distinct(levels, present) and len(present) <= 2 * levels**2
        return is_accepted and is_full and levels >= _LEVELS_IF_ACCEPTED and has_small_levels


def mostly_distinct(distinct: int, present: NDArray[Any]) -> bool:
    return distinct > 0.9 * len(present)


def is_counter(integers: NDArray[np.float64]) -> bool:
    """Tell whether integers are too crowded to be all different by chance.

    Among m independent measurements over a span of s values, at least m (m - 1) / 2s pairs
    are expected to be equal. With seven expected, none turns up once in a thousand times.
    """
    count, span = len(integers), float(integers.max()) - float(integers.min()) + 1
    return count <= span <= count * (count - 1) / 14 and len(np.unique(integers)) == count


def _same_parts(values: NDArray[np.float64], groups: NDArray[np.intp]) -> bool:
    of_group = np.full(groups.max() + 1, np.nan)
    of_group[groups] = values
    named = of_group[~np.isnan(of_group)]
    return bool((of_group[groups] == values).all()) and len(np.unique(named)) == len(named)
