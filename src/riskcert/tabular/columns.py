"""Which columns are numbers, dates, categories or ids, judged on training rows alone."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular import date_features, meaning
from riskcert.tabular.cells import as_measures, as_numbers, factorize, is_missing_mark, spellings
from riskcert.tabular.dates import (
    UNSETTLED,
    Moments,
    as_days,
    as_moments,
    find_dates,
    may_be_dates,
    number_layout,
    to_days,
)
from riskcert.tabular.frames import as_frame, listing, select_columns
from riskcert.tabular.identifiers import Subjects, is_counter, mostly_distinct
from riskcert.tabular.names import ID_NAME

# Trees work in single precision, which ends at 3e38.
_LARGEST = 1e37
_FEWEST_TO_LOOK_BLANK = 20
_LONG = 5_000
_QUANTITY = re.compile(r"[-+]?[0-9.]+ ?([^\W\d][^\d\s]{0,9}[23]?|°[CF]?)")


class FirstRules(tuple[str, ...]):
    """As ``accept``: judge columns as version 0.1.0 did, with just these ones as dates.

    The replay of a compression run trains again, and must arrive at the stored model.
    """


@dataclass
class ColumnTypes:
    """How to turn a table into a matrix of numbers.

    The same training rows give the same result whatever dtype other rows forced on a column.
    A pandas Categorical is taken as a category, but its list of categories is not read.

    Attributes
    ----------
    names : list of str
        The usable columns and then the derived features, in the order of the matrix.
    levels : dict
        The sorted levels of each categorical column. A level's code is its position.
    dates : dict
        For each date column that is read, the layout that orders day and month, or None.
    accepted_dates, hidden_dates : list of str
        The calendar dates that are features, as days, and those that are not.
    unsettled_dates : list of str
        The hidden dates that give no feature at all, as their day and month cannot be told apart.
    derived : dict
        The recipe of each month, weekday, hour and gap between dates.
    units, signs : dict
        The unit of a column of quantities such as "70 kg", and the sign of one such as "45%".
    infinities : dict
        For each numeric or date column, the finite stand-ins for minus and plus infinity.
    ids, constants : list of str
        The columns left out, because they name rows or subjects, or never vary.
    distinct_texts : list of str
        The ids that are only text that is nearly all different. They may be free text.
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
    accepted_dates: list[str] = field(default_factory=list)
    hidden_dates: list[str] = field(default_factory=list)
    unsettled_dates: list[str] = field(default_factory=list)
    derived: dict[str, date_features.Recipe] = field(default_factory=dict)
    signs: dict[str, str] = field(default_factory=dict)
    distinct_texts: list[str] = field(default_factory=list)
    by_first_rules: bool = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        first = {"by_first_rules": True, "accepted_dates": list(state["dates"])}
        vars(self).update(vars(ColumnTypes()) | first | state)

    @staticmethod
    def infer(frame: Any, groups: Any = None, accept: Collection[str] = ()) -> "ColumnTypes":
        """Judge each column from the given rows, which must be training rows.

        ``groups`` has a code for each row. A calendar date is a feature only if it is in
        ``accept``, and a subject's id never is.
        """
        return _Judge(groups, accept).judge(as_frame(frame))

    @property
    def categorical(self) -> NDArray[np.bool_]:
        """Which columns of the matrix hold level codes."""
        return np.array([name in self.levels for name in self.names], dtype=bool)

    def encode(self, frame: Any) -> NDArray[np.float64]:
        """Give finite numbers and level codes, with NaN for missing cells and unseen levels."""
        given, plain = as_frame(frame), self._plain_names()
        frame = select_columns(given, plain)
        matrix = np.empty((len(frame), len(self.names)), dtype=np.float64)
        ready = has_number_dtype(frame) & ~self.categorical[: len(plain)]
        ready &= np.array([name not in self.dates for name in plain], dtype=bool)
        if ready.all():
            matrix[:, : len(plain)] = frame.to_numpy(dtype=np.float64, na_value=np.nan)
        else:
            numbers = frame.loc[:, ready].to_numpy(dtype=np.float64, na_value=np.nan)
            matrix[:, np.flatnonzero(ready)] = numbers
        for index in np.flatnonzero(~ready):
            name = self.names[index]
            matrix[:, index] = self._read(name, frame[name])
        matrix[:, len(plain) :] = self.derive(given)
        for index in np.flatnonzero(np.isinf(matrix).any(axis=0)):
            low, high = self.infinities[self.names[index]]
            matrix[:, index] = np.nan_to_num(matrix[:, index], nan=np.nan, neginf=low, posinf=high)
        return np.clip(matrix, -_LARGEST, _LARGEST, out=matrix)

    def derive(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        """Give the derived features alone."""
        features = np.empty((len(frame), len(self.derived)))
        if self.derived:
            columns = select_columns(frame, list(self.dates)).items()
            dates = {name: as_moments(column, self.dates[name]) for name, column in columns}
            for index, recipe in enumerate(self.derived.values()):
                features[:, index] = date_features.derive(recipe, dates)
        return features

    def notes(self) -> list[str]:
        """Say in sentences which columns and cells were not taken as they stand."""
        notes = []
        if self.ids:
            notes.append(f"Taken for ids, and not used as features: {listing(self.ids)}.")
        if reduced := [name for name in self.hidden_dates if name not in self.unsettled_dates]:
            notes.append(
                f"Calendar dates are not used as features, since new rows come later: "
                f"{listing(reduced)}. Only their month, weekday and hour, and the gaps between "
                "them, can be. --accept (accept= in Python) uses a date itself."
            )
        if self.unsettled_dates:
            notes.append(
                "Not used, as the training rows do not show whether the day or the month comes "
                f"first: {listing(self.unsettled_dates)}. Write dates as 2024-01-31."
            )
        if self.stray:
            notes.append(
                f"Words among the numbers of {listing(self.stray)} were read as missing: "
                f"{sum(self.stray.values()):,} cells of the training rows."
            )
        return notes

    def check_same_meaning(self, frame: Any) -> None:
        """Refuse a new table whose cells cannot mean what they meant in training.

        Never call it on certifying rows: they are scored however they are written.
        """
        frame = select_columns(as_frame(frame), self._read_names())
        for name, dtype in frame.dtypes.items():
            is_plain = dtype.kind in "biuf" and name not in self.dates and name not in self.signs
            if is_plain or name in self.levels:
                continue
            column, had_words = frame[name], name in self.stray
            values = self._read(name, column)
            if name in self.dates:
                meaning.check_dates(name, column, values, self.dates[name], had_words)
                continue
            meaning.check_numbers(name, column, values, self.units.get(name, ""), had_words)
            if not self.by_first_rules:
                sign = self.signs.get(name, "")
                meaning.check_sign(name, column, values, sign, self.infinities[name])

    def unfamiliar(self, frame: Any) -> dict[str, int]:
        """Count each column's cells that are unlike the training rows'.

        These are new levels, words among numbers, values far outside the range, and all cells of
        a column that has gone blank.
        """
        counts = {}
        for name, cells in select_columns(as_frame(frame), self._read_names()).items():
            values = self._read(name, cells)
            low, high = self.infinities.get(name, (-np.inf, np.inf))
            words = 0 if name in self.stray else _count_words(cells, values)
            is_blank = len(values) >= _FEWEST_TO_LOOK_BLANK and np.isnan(values).all()
            far = int(np.count_nonzero((values < low) | (values > high)))
            counts[name] = len(values) if is_blank else words + far
        return {name: count for name, count in counts.items() if count}

    def holds_numbers(self, name: str, column: pd.Series) -> bool:
        """Tell whether a training column is plain numbers, even if it is left out."""
        if name in self.levels or name in self.units or name in self.dates:
            return False
        return name in self.infinities or not _count_words(column, as_numbers(column))

    def _plain_names(self) -> list[str]:
        return self.names[: len(self.names) - len(self.derived)]

    def _read_names(self) -> list[str]:
        return list(dict.fromkeys([*self._plain_names(), *self.dates]))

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


class _Judge:
    """Fills in the types, a column at a time."""

    def __init__(self, groups: Any, accept: Collection[str]) -> None:
        self._types = ColumnTypes(by_first_rules=isinstance(accept, FirstRules))
        self._accept, self._subjects = accept, Subjects(groups, accept)
        self._moments: dict[str, Moments] = {}
        self._counters: list[str] = []

    def judge(self, frame: pd.DataFrame) -> ColumnTypes:
        types = self._types
        for name, column in frame.items():
            self._add(name, column)
        if not types.by_first_rules:
            self._add_derived(frame.columns)
        # With nothing else to learn from, evenly spaced integers are a grid, not a row number.
        if len(self._counters) < len(types.names):
            for name in self._counters:
                types.names.remove(name)
                types.ids.append(name)
                del types.infinities[name]
        return types

    def _add(self, name: str, column: pd.Series) -> None:
        if column.dtype.kind in "biuf":
            return self._add_numbers(name, as_numbers(column), 0)
        if column.dtype.kind == "M":
            return self._add_moments(name, None, as_moments(column), 0)
        # Trying many dates as numbers would take longer than reading them.
        if len(column) > _LONG and self._add_dates(name, column, spellings(column.iloc[:20])[1]):
            return None
        is_category = isinstance(column.dtype, pd.CategoricalDtype)
        if not is_category and self._add_written_numbers(name, column):
            return None
        codes, texts = factorize(column)
        if self._add_dates(name, column, texts):
            return None
        if is_category or not self._add_quantities(name, column, texts):
            self._add_levels(name, codes, texts)
        return None

    def _add_written_numbers(self, name: str, column: pd.Series) -> bool:
        numbers = as_numbers(column)
        if words := _count_words(column, numbers):
            numbers = as_measures(column)
            if not _is_measure(numbers, max(1, words := _count_words(column, numbers))):
                return False
        self._add_numbers(name, numbers, words)
        if name in self._types.infinities and (sign := meaning.unit_sign(column)):
            self._types.signs[name] = sign
        return True

    def _add_dates(self, name: str, column: pd.Series, some_texts: list[str]) -> bool:
        if self._types.by_first_rules and name not in self._accept:
            return False
        if not may_be_dates(some_texts) or (found := find_dates(column)) is None:
            return False
        layout, moments = found
        days = to_days(moments)
        words, present = _count_words(column, days), days[~np.isnan(days)]
        # A word such as "never" may fill most rows of a date column.
        if len(present) < words:
            others = len(spellings(column[np.isnan(days)])[1])
            if len(np.unique(present)) <= max(10, others):
                return False
        self._add_moments(name, layout, moments, words)
        return True

    def _add_moments(self, name: str, layout: str | None, moments: Moments, words: int) -> None:
        types = self._types
        if layout == UNSETTLED:
            types.hidden_dates.append(name)
            types.unsettled_dates.append(name)
            return
        if name in self._accept or types.by_first_rules:
            types.accepted_dates.append(name)
            if not self._add_measure(name, to_days(moments)):
                return
        else:
            types.hidden_dates.append(name)
        types.dates[name], self._moments[name] = layout, moments
        if words:
            types.stray[name] = words

    def _add_derived(self, taken: Collection[str]) -> None:
        types = self._types
        for name, recipe in date_features.recipes(self._moments, taken):
            values = date_features.derive(recipe, self._moments)
            # Midnight in every row is no time of day.
            is_idle = recipe[0] == "hour" and not (values > 0).any()
            if _varies(values) and not is_idle:
                self._add_measure(name, values)
                types.derived[name] = recipe
        read = {name for _, *names in types.derived.values() for name in names}
        for name in set(types.hidden_dates) - read:
            types.dates.pop(name, None)

    def _add_quantities(self, name: str, column: pd.Series, texts: list[str]) -> bool:
        units = [match[1] for match in map(_QUANTITY.fullmatch, texts) if match]
        # Mixed units would put numbers of different scales into one column.
        if len(units) <= 10 or len(set(units)) > 1:
            return False
        numbers = _quantities(column, units[0])
        if not _is_measure(numbers, words := _count_words(column, numbers)):
            return False
        if not self._add_subject(name, numbers):
            self._add_measure(name, numbers, words)
            self._types.units[name] = units[0]
        return True

    def _add_numbers(self, name: str, numbers: NDArray[np.float64], words: int) -> None:
        types, present = self._types, numbers[np.isfinite(numbers)]
        if not types.by_first_rules and (layout := number_layout(name, present)):
            if name not in self._accept:
                return self._add_moments(name, layout, as_moments(numbers, layout), words)
            types.accepted_dates.append(name)
            self._add_measure(name, numbers, words)
            return None
        whole = len(present) > 1 and bool((present == np.floor(present)).all())
        if whole and ID_NAME.search(name) and mostly_distinct(len(np.unique(present)), present):
            types.ids.append(name)
        elif not self._add_subject(name, numbers):
            self._add_measure(name, numbers, words)
            if whole and len(present) == len(numbers) and is_counter(present):
                self._counters.append(name)
        return None

    def _add_subject(self, name: str, values: NDArray[np.float64]) -> bool:
        is_subject = not self._types.by_first_rules and self._subjects.are_named_by(name, values)
        if is_subject:
            self._types.ids.append(name)
        return is_subject

    def _add_measure(self, name: str, values: NDArray[np.float64], words: int = 0) -> bool:
        """Record a numeric column, and tell whether it varies."""
        types = self._types
        if not _varies(values):
            types.constants.append(name)
            return False
        finite = np.clip(values[np.isfinite(values)], -_LARGEST, _LARGEST)
        low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
        margin = (high - low) or 1.0
        types.names.append(name)
        types.infinities[name] = [low - margin, high + margin]
        if words:
            types.stray[name] = words
        return True

    def _add_levels(self, name: str, codes: NDArray[np.intp], texts: list[str]) -> None:
        types, levels = self._types, sorted(text for text in texts if text)
        filled = codes != (texts.index("") if "" in texts else -1)
        is_distinct = mostly_distinct(len(levels), codes[filled])
        if len(texts) < 2:
            types.constants.append(name)
        elif self._add_subject(name, np.where(filled, codes, np.nan)):
            return
        elif is_distinct and (len(levels) >= 10 or ID_NAME.search(name)):
            types.ids.append(name)
            types.distinct_texts.append(name)
        else:
            types.names.append(name)
            types.levels[name] = levels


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


def _varies(values: NDArray[np.float64]) -> bool:
    return not (np.isnan(values).all() or (values == values[0]).all())
