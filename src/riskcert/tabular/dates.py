"""What a cell means as a date, and how the dates of a column are laid out."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from riskcert.tabular.cells import as_numbers, spellings
from riskcert.tabular.frames import as_series
from riskcert.tabular.names import is_date_name

Moments = NDArray[np.datetime64]

# A layout says what a cell cannot say itself. Stored models hold these names.
DAY_FIRST, MONTH_FIRST, DOTTED_MONTH_FIRST = "%d/%m/%Y", "%m/%d/%Y", "%m.%d.%Y"
UNSETTLED = "unsettled"
# Dates as runs of digits, by their length.
_DIGITS = {6: "%Y%m", 8: "%Y%m%d", 14: "%Y%m%d%H%M%S"}
_SECOND, _DAY = 10**6, 86_400 * 10**6
# Dates as counts: microseconds in a step, the count in 1970, and the range of plausible counts.
_COUNTS = {
    "spreadsheet days": (_DAY, 25_569, 10_000, 60_000),
    "seconds": (_SECOND, 0, 3e8, 4e9),
    "milliseconds": (1_000, 0, 3e11, 4e12),
}
NUMBER_LAYOUTS = (*_DIGITS.values(), *_COUNTS)

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    "sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DATE = (
    rf"^(?P<first>\d{{1,4}}|{_MONTH})(?P<mark>[-/. ])(?P<middle>\d\d?|{_MONTH})[-/. ]"
    r"(?P<last>\d{1,4})(?:[ t_:](?P<hour>\d\d?)(?::?(?P<minute>\d\d)"
    r"(?::?(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?)?(?: ?(?P<half>[ap])\.?m\.?)?"
    r"(?: ?(?:z|utc|gmt))?(?: ?(?P<sign>[-+])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?)?)?$"
)
# Rarer ways to write a date, as (pattern, usual form), applied in this order.
_RESPELL = (
    (r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", ""),
    (r"(?:,| at)?[\s\p{Zs}]+", " "),
    (r"(\d)(?:st|nd|rd|th) ", r"\1 "),
    (r"\. ", "."),
    (r"^(\d{4}) ?[年년] ?(\d+) ?[月월] ?(\d+) ?[日일]", r"\1-\2-\3"),
    (r"(\d \d\d?)[.h](\d\d)$", r"\1:\2"),
    # A name such as CST stands for several zones, so the clock time is all that is known.
    (r"(:\d\d(?: ?[ap]m)?) [a-z]{1,3}t$", r"\1"),
    (rf"^(\d\d?)({_MONTH})(\d)", r"\1 \2 \3"),
    (r"^(\d{4})(\d\d)(\d\d)t", r"\1-\2-\3t"),
    (r"^((?:19|20)\d\d)-(\d\d)$", r"\1-\2-01"),
    (rf"^({_MONTH})[- ](\d{{4}})$", r"1 \1 \2"),
)
_ROUGHLY_A_DATE = re.compile(
    rf"(?i)\s*(?:[a-z]{{3,9}},? )?(?:\d{{1,4}}[-/. 年년]+\d\d?[-/. 月월]+\d"
    rf"|\d{{4}}-\d\d\s*$|\d{{8}}t|[\d.\-/ ]*(?:(?:st|nd|rd|th) )?(?:{_MONTH})[-/., ]*\d)"
)
# The share of a column's dates that may be slips of the pen.
_SLIPS = 0.05
_NO_MOMENT = np.datetime64("NaT", "us")


def as_moments(values: Any, layout: str | None = None) -> Moments:
    """Read each cell as a moment in UTC, or NaT. A time without a zone is taken as UTC.

    ISO 8601 is always understood, and so are forms that leave no doubt, such as ``31.01.2024``,
    ``31/01/2024 9:30 PM`` and ``31 Jan 2024``. ``01/02/2024`` and numbers need a `layout`.
    """
    series = as_series(values)
    if series.dtype.kind == "M":
        return series.to_numpy(dtype="datetime64[us]", na_value=_NO_MOMENT)
    if layout in NUMBER_LAYOUTS:
        moments = _from_numbers(as_numbers(series), layout)
        if series.dtype.kind not in "biuf" and (unread := np.isnat(moments)).any():
            moments[unread] = as_moments(series[unread])
        return moments
    codes, spelled = spellings(series)
    return _Written(spelled).moments(layout)[codes]


def as_days(values: Any, layout: str | None = None) -> NDArray[np.float64]:
    """Give `as_moments` as days since 1970, or NaN."""
    return to_days(as_moments(values, layout))


def to_days(moments: Moments) -> NDArray[np.float64]:
    return np.where(np.isnat(moments), np.nan, moments.view(np.int64) / float(_DAY))


def may_be_dates(texts: Iterable[str]) -> bool:
    """A quick look that clears most columns of words."""
    return any(map(_ROUGHLY_A_DATE.match, texts))


def is_a_date_somehow(texts: list[str]) -> NDArray[np.bool_]:
    """Mark the texts that are dates under some order of day and month."""
    return _Written(texts).is_possible()


def find_dates(column: pd.Series) -> tuple[str | None, Moments] | None:
    """Give the layout and the moments of a column of written dates, or None for any other column.

    31/01 settles 01/02. If nothing does, or both orders occur, the layout is `UNSETTLED`.
    """
    codes, spelled = spellings(column)
    written, counts = _Written(spelled), np.bincount(codes, minlength=len(spelled))
    possible = written.is_possible()
    dates = counts[possible].sum()
    # Versions and codes with three parts are often no dates, or have a single digit for a day.
    if dates <= 3 * counts[written.has_shape & ~possible].sum() or written.is_terse[possible].all():
        return None
    readings = {
        layout: written.moments(layout)
        for layout in (None, DAY_FIRST, MONTH_FIRST, DOTTED_MONTH_FIRST)
    }
    read = {layout: counts[~np.isnat(moments)].sum() for layout, moments in readings.items()}
    best = max(read, key=read.__getitem__)
    is_tie = best in (DAY_FIRST, MONTH_FIRST) and read[DAY_FIRST] == read[MONTH_FIRST]
    best = None if is_tie else best
    if read[best] < (1 - _SLIPS) * dates or written.may_lead_with_year:
        return UNSETTLED, np.where(possible, np.datetime64(0, "us"), _NO_MOMENT)[codes]
    return best, readings[best][codes]


def number_layout(name: str, numbers: NDArray[np.float64]) -> str | None:
    """Give the layout of finite numbers that are evidently dates, such as 20240131."""
    if not len(numbers) or (high := numbers.max()) < 10_000:
        return None
    # Zero often stands for no date.
    numbers = numbers[numbers != 0]
    layout = _DIGITS.get(len(str(int(high))))
    if layout and np.isnat(_from_numbers(numbers, layout)).mean() <= _SLIPS:
        # A few codes can read as dates by chance, the shorter the likelier.
        is_evident = len(np.unique(numbers)) > (12 if layout == _DIGITS[6] else 3)
        return layout if is_evident or is_date_name(name) else None
    fitting = (key for key, (*_, least, most) in _COUNTS.items() if least <= high <= most)
    layout = next(fitting, None)
    is_date = layout and numbers.min() >= _COUNTS[layout][2] and is_date_name(name)
    return layout if is_date else None


class _Written:
    """Texts taken apart into the three fields of a date and a time of day."""

    def __init__(self, texts: list[str]) -> None:
        text = pc.ascii_lower(pc.utf8_trim_whitespace(pa.array(texts, pa.string())))
        parts = pc.extract_regex(text, _DATE)
        if pc.any(others := pc.and_(parts.is_null(), pc.not_equal(text, ""))).as_py():
            rare = text.filter(others)
            for pattern, usual in _RESPELL:
                rare = pc.replace_substring_regex(rare, pattern, usual)
            parts = pc.extract_regex(pc.replace_with_mask(text, others, rare), _DATE)
        self._parts = parts
        first, middle, last = map(self._number, ("first", "middle", "last"))
        first_size, middle_size, last_size = map(self._size, ("first", "middle", "last"))
        month_leads, month_follows = self._is("first", *_MONTHS), middle_size > 2
        year_leads = (first_size == 4) & ~month_leads
        is_numeric = ~(month_leads | month_follows)
        is_short = ~year_leads & (last_size == 2)
        self.has_shape = parts.is_valid().to_numpy(zero_copy_only=False)
        is_dotted = self._is("mark", ".")
        self.is_terse = is_short & is_dotted & (first_size + middle_size < 4)
        # In 24-01-31, 24-02-07 and so on, the last field varies as a day does, and the first less.
        leading, trailing = (np.unique(field[is_short & is_numeric]) for field in (first, last))
        self.may_lead_with_year = len(trailing) > max(15, len(leading)) and trailing[-1] <= 31
        is_whole = np.where(year_leads, last_size <= 2, np.isin(last_size, (2, 4)))
        is_whole &= ~(is_numeric & is_short & self._is("mark", " "))
        is_whole &= ~(month_leads & month_follows) & (month_leads | (first_size != 3))
        year = np.where(year_leads, first, last + is_short * np.where(last < 69, 2000, 1900))
        year, time = np.where(is_whole, year, 0), self._time()
        day = np.where(year_leads, last, np.where(month_leads, middle, first))
        self._usual = _moments(year, np.where(month_leads, first, middle), day, time)
        is_open = is_numeric & ~year_leads
        self._month_first = np.where(is_open, _moments(year, first, middle, time), self._usual)
        self._is_dotted = is_dotted

    def is_possible(self) -> NDArray[np.bool_]:
        return ~(np.isnat(self._usual) & np.isnat(self._month_first))

    def moments(self, layout: str | None) -> Moments:
        usual, swapped = self._usual, self._month_first
        if layout is None:
            agreed = np.where(np.isnat(swapped) | (usual == swapped), usual, _NO_MOMENT)
            undotted = np.where(np.isnat(usual), swapped, agreed)
        else:
            undotted = usual if layout.startswith("%d") else swapped
        dotted = swapped if layout == DOTTED_MONTH_FIRST else usual
        return np.where(self._is_dotted, dotted, undotted)

    def _time(self) -> NDArray[np.timedelta64]:
        hour, minute, second = map(self._number, ("hour", "minute", "second"))
        is_real = (hour < 24) & (minute < 60) & (second < 60)
        hour = np.where(self._size("half"), hour % 12 + 12 * self._is("half", "p"), hour)
        zone = 60 * self._number("zone_hour") + self._number("zone_minute")
        minutes = 60 * hour + minute - np.where(self._is("sign", "-"), -zone, zone)
        fraction = self._each("fraction", lambda text: int(text[:6].ljust(6, "0")))
        time = ((60 * minutes + second) * _SECOND + fraction).astype("timedelta64[us]")
        return np.where(is_real, time, np.timedelta64("NaT", "us"))

    def _number(self, field: str) -> NDArray[np.int64]:
        return self._each(
            field, lambda text: _MONTHS.index(text[:3]) + 1 if text.isalpha() else int(text or 0)
        )

    def _size(self, field: str) -> NDArray[np.int64]:
        return pc.binary_length(self._parts.field(field)).fill_null(0).to_numpy()

    def _is(self, field: str, *beginnings: str) -> NDArray[np.bool_]:
        return self._each(field, lambda text: text.startswith(beginnings)).astype(bool)

    def _each(self, field: str, read: Any) -> NDArray[np.int64]:
        """A field has few different values, so each is read once."""
        encoded = self._parts.field(field).fill_null("").dictionary_encode()
        values = np.array([read(text) for text in encoded.dictionary.to_pylist()], dtype=np.int64)
        return values[encoded.indices.to_numpy()]


def _moments(year: Any, month: Any, day: Any, time: Any) -> Moments:
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    is_real = (year > 0) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(is_real, days.astype("datetime64[us]") + time, _NO_MOMENT)


def _from_numbers(numbers: NDArray[np.float64], layout: str) -> Moments:
    if layout not in _COUNTS:
        whole = np.where(
            (numbers > 0) & (numbers < 1e14) & (numbers == np.floor(numbers)), numbers, 0
        )
        day, clock = whole.astype(np.int64), np.zeros(len(whole), np.int64)
        if layout == _DIGITS[6]:
            day = 100 * day + 1
        elif layout == _DIGITS[14]:
            day, clock = np.divmod(day, 10**6)
        day = np.where(((day > 1.9e7) & (day < 2.1e7)) | (day == 99_991_231), day, 0)
        seconds = 3600 * (clock // 10_000) + 60 * (clock // 100 % 100) + clock % 100
        return _moments(
            day // 10_000, day // 100 % 100, day % 100, seconds.astype("timedelta64[s]")
        )
    step, origin, _, most = _COUNTS[layout]
    is_date = (numbers > 0) & (numbers <= 2 * most)
    elapsed = np.round((np.where(is_date, numbers, origin) - origin) * step).astype(np.int64)
    return np.where(is_date, elapsed.astype("datetime64[us]"), _NO_MOMENT)
