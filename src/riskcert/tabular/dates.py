"""What one cell means as a date."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.tabular.cells import spellings
from riskcert.tabular.frames import as_series

_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
LOCAL_DATE = re.compile(r"(\d{1,4}[-/. ]\w{1,9}[-/. ]|[A-Za-z]{3,9} \d{1,2}, )\d{1,4}")
# Layouts in which day and month cannot be taken for each other.
_CLEAR_LAYOUTS = (
    *("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%d %B %Y"),
    *("%b %d, %Y", "%B %d, %Y"),
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECONDS_A_DAY = 86_400e6


def as_days(values: Any, layout: str | None = None) -> NDArray[np.float64]:
    """Read each cell as days since 1970, or NaN if it is not a date.

    ISO 8601 is always understood, and so are forms that leave no doubt, such as
    ``31.01.2024`` and ``31 Jan 2024``. `layout` adds one ``strptime`` format.
    A time without a zone is taken as UTC.
    """
    series = as_series(values)
    if series.dtype.kind == "M":
        moments = series.to_numpy(dtype="datetime64[us]", na_value=np.datetime64("NaT", "us"))
        return np.where(np.isnat(moments), np.nan, moments.view(np.int64) / _MICROSECONDS_A_DAY)
    codes, spelled = spellings(series)
    return np.array([_days(text.strip(), layout) for text in spelled], dtype=np.float64)[codes]


def _days(text: str, layout: str | None) -> float:
    moment = _moment(text, layout)
    if moment is None:
        return np.nan
    elapsed = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
    return elapsed // timedelta(microseconds=1) / _MICROSECONDS_A_DAY


def _moment(text: str, layout: str | None) -> datetime | None:
    if _ISO_DATE.match(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    elif LOCAL_DATE.fullmatch(text):
        for form in filter(None, (layout, *_CLEAR_LAYOUTS)):
            with suppress(ValueError):
                return datetime.strptime(text, form)
    return None
