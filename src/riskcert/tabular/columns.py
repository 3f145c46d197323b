"""Which columns are numbers, dates, categories or ids, judged on training rows alone."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import (
    as_measures,
    as_numbers,
    factorize,
    is_missing_mark,
)
from riskcert.tabular.dates import LOCAL_DATE, as_days
from riskcert.tabular.frames import as_frame, select_columns

# Trees work in single precision, which ends at 3e38.
_LARGEST = 1e37
ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uid|uuid|mrn)($|[\W_])|^(index|idx|row|key|#|no\.?|unnamed\W+\d+)$)"
    r"|[a-z](Id|ID)$"
)
_DOUBTFUL_LAYOUTS = ("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y")
_FEWEST_TO_LOOK_BLANK = 20
_QUANTITY = re.compile(r"[-+]?[0-9.]+ ?([^\W\d][^\d\s]{0,9}[23]?|°[CF]?)")


@dataclass
class ColumnTypes:
    """How to turn a table into a matrix of numbers.

    The same training rows give the same result whatever dtype other rows forced on a column.
    A pandas Categorical is taken as a category, but its list of categories is not read.

    Attributes
    ----------
    names : list of str
        The usable columns, in the order of the matrix.
    levels : dict
        The sorted levels of each categorical column. A level's code is its position.
    dates : dict
        For each date column, the layout that orders day and month, or None. Dates become days.
    units : dict
        For a column of quantities such as "70 kg", the unit that follows its numbers.
    infinities : dict
        For each numeric or date column, the finite stand-ins for minus and plus infinity.
    ids, constants : list of str
        The columns left out, because they name rows or never vary.
    stray : dict
        How many cells of a numeric or date column held other text, and were read as missing.
    """

    names: list[str] = field(default_factory=list)
    levels: dict[str, list[str]] = field(default_factory=dict)
    dates: dict[str, str | None] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    infinities: dict[str, list[float]] = field(default_factory=dict)
    ids: list[str] = field(default_factory=list)
    constants: list[str] = field(default_factory=list)
    stray: dict[str, int] = field(default_factory=dict)

    @classmethod
    def infer(cls, frame: Any, groups: Any = None, accept: Collection[str] = ()) -> Self:
        """Judge each column from the given rows, which must be training rows."""
        frame = as_frame(frame)
        types = cls()
        counters = [name for name, column in frame.items() if types._add(name, column)]
        # With nothing else to learn from, evenly spaced integers are a grid, not a row number.
        if len(counters) < len(types.names):
            for name in counters:
                types.names.remove(name)
                types.ids.append(name)
                del types.infinities[name]
        return types

    @property
    def categorical(self) -> NDArray[np.bool_]:
        """Which columns of the matrix hold level codes."""
        return np.array([name in self.levels for name in self.names], dtype=bool)

    def encode(self, frame: Any) -> NDArray[np.float64]:
        """Give finite numbers and level codes, with NaN for missing cells and unseen levels."""
        frame = select_columns(as_frame(frame), self.names)
        matrix = np.empty(frame.shape, dtype=np.float64)
        ready = has_number_dtype(frame) & ~self.categorical
        ready &= np.array([name not in self.dates for name in self.names], dtype=bool)
        if ready.all():
            matrix[:] = frame.to_numpy(dtype=np.float64, na_value=np.nan)
        else:
            matrix[:, ready] = frame.loc[:, ready].to_numpy(dtype=np.float64, na_value=np.nan)
        for index in np.flatnonzero(~ready):
            name = self.names[index]
            matrix[:, index] = self._read(name, frame[name])
        for index in np.flatnonzero(np.isinf(matrix).any(axis=0)):
            low, high = self.infinities[self.names[index]]
            matrix[:, index] = np.nan_to_num(matrix[:, index], nan=np.nan, neginf=low, posinf=high)
        return np.clip(matrix, -_LARGEST, _LARGEST, out=matrix)

    def unfamiliar(self, frame: Any) -> dict[str, int]:
        """Count each column's cells that are unlike the training rows'.

        These are new levels, words among numbers, values far outside the range, and all cells of
        a column that has gone blank.
        """
        counts = {}
        for name, cells in select_columns(as_frame(frame), self.names).items():
            values = self._read(name, cells)
            low, high = self.infinities.get(name, (-np.inf, np.inf))
            words = 0 if name in self.stray else _count_words(cells, values)
            is_blank = len(values) >= _FEWEST_TO_LOOK_BLANK and np.isnan(values).all()
            far = int(np.count_nonzero((values < low) | (values > high)))
            counts[name] = len(values) if is_blank else words + far
        return {name: count for name, count in counts.items() if count}

    def _read(self, name: str, column: pd.Series) -> NDArray[np.float64]:
        if name in self.dates:
            return as_days(column, self.dates[name])
        if name in self.units:
            return _quantities(column, self.units[name])
        if name not in self.levels:
            return as_measures(column)
        codes, texts = factorize(column)
        numbering = {level: code for code, level in enumerate(self.levels[name])}
        return np.array([numbering.get(text, np.nan) for text in texts], dtype=np.float64)[codes]

    def _add(self, name: str, column: pd.Series) -> bool:
        """Record one column, and tell whether it looks like a row counter."""
        if isinstance(column.dtype, pd.CategoricalDtype):
            self._add_levels(name, *factorize(column))
            return False
        if column.dtype.kind == "M":
            if self._add_measure(name, as_days(column)):
                self.dates[name] = None
            return False
        numbers = as_numbers(column)
        words = 0 if column.dtype.kind in "biuf" else _count_words(column, numbers)
        if not words:
            return self._add_numbers(name, numbers, words)
        measures = as_measures(column)
        if _is_measure(measures, max(1, words := _count_words(column, measures))):
            return self._add_numbers(name, measures, words)
        codes, texts = factorize(column)
        if not (self._add_dates(name, column, texts) or self._add_quantities(name, column, texts)):
            self._add_levels(name, codes, texts)
        return False

    def _add_dates(self, name: str, column: pd.Series, texts: list[str]) -> bool:
        layout = _date_layout(texts)
        if np.isnan(as_days(texts, layout)).all():
            return False
        days = as_days(column, layout)
        if not _is_measure(days, words := _count_words(column, days)):
            return False
        if self._add_measure(name, days, words):
            self.dates[name] = layout
        return True

    def _add_quantities(self, name: str, column: pd.Series, texts: list[str]) -> bool:
        units = [match[1] for match in map(_QUANTITY.fullmatch, texts) if match]
        # Mixed units would put numbers of different scales into one column.
        if len(units) <= 10 or len(set(units)) > 1:
            return False
        numbers = _quantities(column, units[0])
        if not _is_measure(numbers, words := _count_words(column, numbers)):
            return False
        self._add_measure(name, numbers, words)
        self.units[name] = units[0]
        return True

    def _add_numbers(self, name: str, numbers: NDArray[np.float64], words: int) -> bool:
        present = numbers[np.isfinite(numbers)]
        whole = len(present) > 1 and bool((present == np.floor(present)).all())
        if whole and ID_NAME.search(name) and _mostly_distinct(len(np.unique(present)), present):
            self.ids.append(name)
            return False
        self._add_measure(name, numbers, words)
        return whole and len(present) == len(numbers) and _is_counter(present)

    def _add_measure(self, name: str, values: NDArray[np.float64], words: int = 0) -> bool:
        """Record a numeric column, and tell whether it varies."""
        if np.isnan(values).all() or (values == values[0]).all():
            self.constants.append(name)
            return False
        finite = np.clip(values[np.isfinite(values)], -_LARGEST, _LARGEST)
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
        margin = (high - low) or 1.0
        self.names.append(name)
        self.infinities[name] = [low - margin, high + margin]
        if words:
            self.stray[name] = words
        return True

    def _add_levels(self, name: str, codes: NDArray[np.intp], texts: list[str]) -> None:
        levels = sorted(text for text in texts if text)
        present = codes[codes != texts.index("")] if "" in texts else codes
        if len(texts) < 2:
            self.constants.append(name)
        elif _mostly_distinct(len(levels), present) and (len(levels) >= 10 or ID_NAME.search(name)):
            self.ids.append(name)
        else:
            self.names.append(name)
            self.levels[name] = levels


def has_number_dtype(frame: pd.DataFrame) -> NDArray[np.bool_]:
    return np.array([dtype.kind in "biuf" for dtype in frame.dtypes], dtype=bool)


def _quantities(column: pd.Series, unit: str) -> NDArray[np.float64]:
    codes, texts = factorize(column)
    return as_numbers([text.removesuffix(unit) for text in texts])[codes]


def _count_words(column: pd.Series, values: NDArray[np.float64]) -> int:
    """Count the cells that gave no value and are not marks for a missing one."""
    unread = np.isnan(values)
    if not unread.any():
        return 0
    codes, texts = factorize(column[unread])
    return int(np.array([not is_missing_mark(text) for text in texts])[codes].sum())


def _is_measure(values: NDArray[np.float64], words: int) -> bool:
    """Allow notes such as "haemolysed" among many values, but take 1, 2, 3, "4+" as levels."""
    if not words:
        return True
    present = values[~np.isnan(values)]
    return len(present) >= words and len(np.unique(present)) > 10


def _mostly_distinct(distinct: int, present: NDArray[Any]) -> bool:
    return distinct > 0.9 * len(present)


def _is_counter(integers: NDArray[np.float64]) -> bool:
    """Tell whether integers are too crowded to be all different by chance.

    Among m independent measurements over a span of s values, at least m (m - 1) / 2s pairs
    are expected to be equal. With seven expected, none turns up once in a thousand times.
    """
    count, span = len(integers), float(integers.max()) - float(integers.min()) + 1
    return count <= span <= count * (count - 1) / 14 and len(np.unique(integers)) == count


def _date_layout(texts: list[str]) -> str | None:
    """Give the layout that reads more of these dates than any other: 31/01 settles 01/02."""
    dated = sorted(filter(LOCAL_DATE.fullmatch, texts))
    sample = dated[:: max(1, len(dated) // 200)]
    read = {form: np.isfinite(as_days(sample, form)).sum() for form in _DOUBTFUL_LAYOUTS if sample}
    best = [form for form, count in read.items() if count == max(read.values())]
    return best[0] if len(best) == 1 else None
