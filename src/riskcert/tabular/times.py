"""A column of dates or numbers as the order of the rows in time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_numbers, spell
from riskcert.tabular.dates import UNSETTLED, as_moments, find_dates
from riskcert.tabular.frames import as_series, listing

# Moments, or plain numbers such as years.
Times = NDArray[Any]

# Databases write 0001-01-01 and 9999-12-31 for "no date".
_EARLIEST, _LATEST = np.datetime64("1000-01-01", "us"), np.datetime64("9000-01-01", "us")


def read_times(values: Any, name: str, where: Callable[[int], str] = "position {}".format) -> Times:
    """Give every row its time, or refuse. None is guessed, since it decides the row's role."""
    column = as_series(values)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    times = _read(column, name)
    is_dated = times.dtype.kind == "M"
    known = (times > _EARLIEST) & (times < _LATEST) if is_dated else np.isfinite(times)
    if len(rows := np.flatnonzero(~known)):
        cell = spell(column.iloc[rows[0]])
        what = listing([cell]) if cell.strip() else "a blank"
        others = f", and {len(rows) - 1:,} more rows have no readable time" * (len(rows) > 1)
        raise ValueError(
            f"The time column {name!r} has {what} at {where(int(rows[0]))}{others}. Give every "
            "row a date such as 2024-01-31, or every row a number such as the year."
        )
    return times


def spell_times(times: Times) -> list[str]:
    """Write times as briefly as keeps different ones apart: days, where days do."""
    if times.dtype.kind != "M":
        return [f"{time:.0f}" if time.is_integer() else repr(time) for time in times.tolist()]
    distinct = len(np.unique(times))
    units = (u for u in ("D", "s", "us") if len(np.unique(times.astype(f"M8[{u}]"))) == distinct)
    return [str(time).replace("T", " ") for time in times.astype(f"M8[{next(units)}]")]


def _read(column: pd.Series, name: str) -> Times:
    if column.dtype.kind == "M":
        return as_moments(column)
    numbers = as_numbers(column)
    # Dates such as 20240131, and seconds since 1970, are in order as they stand.
    if 2 * np.isfinite(numbers).sum() > len(column):
        return numbers
    layout, moments = find_dates(column) or (None, as_moments(column))
    if layout == UNSETTLED:
        raise ValueError(
            f"The time column {name!r} has dates such as {listing([spell(column.iloc[0])])}, and "
            "does not settle which part is the day, the month and the year. Write them as "
            "2024-01-31."
        )
    return moments
