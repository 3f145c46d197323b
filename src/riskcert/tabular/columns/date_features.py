"""What may be learned from dates: the parts that come round again, and the gaps between them."""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from riskcert.tabular.dates import Moments

# A recipe is a part and its date column, or "gap" and two date columns.
Recipe = list[str]

# The step of each part, the length of its cycle, and its value at the start of 1970.
_PARTS = {"month": ("M", 12, 0), "weekday": ("D", 7, 3), "hour": ("h", 24, 0)}
# With more dates than this, only neighbouring columns are compared.
_MOST_PAIRED = 8
# Databases write 9999-12-31 for "no end".
_NEVER = np.datetime64("9000-01-01", "us")


def recipes(dates: Mapping[str, Moments], taken: Collection[str]) -> Iterator[tuple[str, Recipe]]:
    """Name the features that these columns offer, avoiding the names that are ``taken``."""
    offered = {f"{name} ({part})": [part, name] for name in dates for part in _PARTS}
    moving = [name for name, moments in dates.items() if _moves(moments)]
    pairs = combinations(moving, 2) if len(moving) <= _MOST_PAIRED else pairwise(moving)
    offered |= {f"{start} to {end} (days)": ["gap", start, end] for start, end in pairs}
    for name, recipe in offered.items():
        while name in taken:
            name += "'"
        yield name, recipe


def derive(recipe: Recipe, dates: Mapping[str, Moments]) -> NDArray[np.float64]:
    """Give one feature. Months count from 1, and weekdays from 1 on Monday."""
    part, *columns = recipe
    if part == "gap":
        start, end = (dates[name] for name in columns)
        days = (end - start) / np.timedelta64(1, "D")
        return np.where((start < _NEVER) & (end < _NEVER), days, np.nan)
    moments, (step, cycle, first) = dates[columns[0]], _PARTS[part]
    count = moments.astype(f"datetime64[{step}]").view(np.int64)
    return np.where(np.isnat(moments), np.nan, (count + first) % cycle + (part != "hour"))


def _moves(moments: Moments) -> bool:
    """The gap to a fixed day, such as that of an export, would be the calendar date again."""
    counts = np.unique(moments[moments < _NEVER], return_counts=True)[1]
    return len(counts) > 1 and 2 * counts.max() <= counts.sum()
