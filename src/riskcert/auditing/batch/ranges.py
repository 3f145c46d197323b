"""The range between cut points in which each cell of a slice column lies."""

import math
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_numbers, canonical, is_missing_mark
from riskcert.tabular.frames import listing
from riskcert.tabular.values import read_values

_ONE_SIDED = re.compile(r"([<>]=?)(.+)")
_BETWEEN = re.compile(r"(.+?) ?(?:-|\N{EN DASH}|to) ?(.+)")


def range_names(cuts: Sequence[float]) -> list[str]:
    marks = [canonical(repr(cut)) for cut in cuts]
    between = [f"[{low}, {high})" for low, high in pairwise(marks)]
    return [f"< {marks[0]}", *between, f">= {marks[-1]}"]


def read_ranges(
    cells: pd.Series, cuts: Sequence[float], place: Callable[[int], str]
) -> NDArray[np.intp]:
    """Each cell's position in `range_names`, or the one after the last if the cell is missing.

    A cell such as ``>89``, ``90+`` or ``40-49`` must lie wholly within one range.
    """
    numbers = as_numbers(cells)
    ranges = np.searchsorted(cuts, numbers, side="right")
    unread = np.flatnonzero(np.isnan(numbers))
    if not len(unread):
        return ranges
    codes, values = read_values(cells.iloc[unread])
    found = np.full(len(values), len(cuts) + 1)
    for code, value in enumerate(values):
        if is_missing_mark(value):
            continue
        low, high = _ends(value)
        found[code] = bisect_right(cuts, low)
        if not low <= high or found[code] != bisect_right(cuts, high):
            problem = (
                "lies on both sides of a cut point. Choose cut points outside it, or give none"
                if low <= high
                else "is not a number. Write one or leave the cell blank; a column with no numbers "
                "takes no cut points"
            )
            raise ValueError(
                f"The slice column {cells.name!r} has {listing([value])} at "
                f"{place(unread[np.argmax(codes == code)])}, which {problem}."
            )
    ranges[unread] = found[codes]
    return ranges


def _ends(value: str) -> tuple[float, float]:
    """The least and the greatest number that a cell may stand for. An unread end is NaN."""
    text = value.replace("≤", "<=").replace("≥", ">=")
    if one_sided := _ONE_SIDED.fullmatch(f">={text[:-1]}" if text.endswith("+") else text):
        sign, limit = one_sided[1], float(as_numbers([one_sided[2]])[0])
        if sign.startswith(">"):
            return limit, math.inf
        return -math.inf, limit if sign == "<=" else math.nextafter(limit, -math.inf)
    between = _BETWEEN.fullmatch(text)
    low, high = as_numbers(between.groups()) if between else (math.nan, math.nan)
    return low, high
