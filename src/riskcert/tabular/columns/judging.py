"""Judging from a column's training cells what kind of column it is."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import are_words, as_measures, as_numbers, factorize, spellings
from riskcert.tabular.columns import date_features, meaning, vectors
from riskcert.tabular.columns.blocks import Blocks
from riskcert.tabular.columns.free_text import is_free_text
from riskcert.tabular.columns.identifiers import Subjects, is_counter, mostly_distinct
from riskcert.tabular.dates import (
    UNSETTLED,
    Moments,
    as_moments,
    find_dates,
    may_be_dates,
    number_layout,
    to_days,
)
from riskcert.tabular.names import ID_NAME

if TYPE_CHECKING:
    from riskcert.tabular.columns.column_types import ColumnTypes

# Trees work in single precision, which ends at 3e38.
LARGEST = 1e37
_LONG = 5_000
_QUANTITY = re.compile(r"[-+]?[0-9.]+ ?([^\W\d][^\d\s]{0,9}[23]?|°[CF]?)")


class Judge:
    """Fills in the types, a column at a time."""

    def __init__(
        self, types: "ColumnTypes", groups: Any, accept: Collection[str], texts: bool, vectors: bool
    ) -> None:
        self._types, self._blocks = types, Blocks()
        self._reads_texts, self._reads_vectors = texts, vectors
        self._accept, self._subjects = accept, Subjects(groups, accept)
        self._moments: dict[str, Moments] = {}
        self._counters: list[str] = []

    def judge(self, frame: pd.DataFrame) -> "ColumnTypes":
        types = self._types
        for name, column in frame.items():
            if not (shape := self._reads_vectors and vectors.shape_of(column)):
                self._add(name, column)
            elif vectors.varies(column):
                self._blocks.add_numbers(name, column, shape)
            else:
                types.constants.append(name)
        if self._blocks.names:
            types.blocks = self._blocks
            for name, entries in self._blocks.entries(frame).items():
                self._add_measure(name, entries.to_numpy())
        if not types.by_first_rules:
            self._add_derived(frame.columns)
        # With nothing else to learn from, evenly spaced integers are a grid, not a row number.
        if len(self._counters) < len(types.names) or types.blocks:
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
        is_numeric = not is_category or self._number_layout(name, as_numbers(column))
        if is_numeric and self._add_written_numbers(name, column):
            return None
        codes, texts = factorize(column)
        if self._add_dates(name, column, texts):
            return None
        if is_category or not self._add_quantities(name, column, texts):
            self._add_levels(name, codes, texts)
        return None

    def _add_written_numbers(self, name: str, column: pd.Series) -> bool:
        numbers = as_numbers(column)
        if words := count_words(column, numbers):
            numbers = as_measures(column)
            if not _is_measure(numbers, max(1, words := count_words(column, numbers))):
                return False
        self._add_numbers(name, numbers, words)
        if name in self._types.infinities and (sign := meaning.written_sign(column)):
            self._types.signs[name] = sign
        return True

    def _add_dates(self, name: str, column: pd.Series, some_texts: list[str]) -> bool:
        if self._types.by_first_rules and name not in self._accept:
            return False
        if not may_be_dates(some_texts) or (found := find_dates(column)) is None:
            return False
        layout, moments = found
        days = to_days(moments)
        words, present = count_words(column, days), days[~np.isnan(days)]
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
        suffixes = [match[1] for match in map(_QUANTITY.fullmatch, texts) if match]
        # Mixed suffixes, as kg and lb, would put numbers of different scales into one column.
        if len(suffixes) <= 10 or len(set(suffixes)) > 1:
            return False
        numbers = as_quantities(column, suffixes[0])
        if not _is_measure(numbers, words := count_words(column, numbers)):
            return False
        if not self._add_subject(name, numbers):
            self._add_measure(name, numbers, words)
            self._types.suffixes[name] = suffixes[0]
        return True

    def _add_numbers(self, name: str, numbers: NDArray[np.float64], words: int) -> None:
        types, present = self._types, numbers[np.isfinite(numbers)]
        layout = self._number_layout(name, present)
        whole = len(present) > 1 and bool((present == np.floor(present)).all())
        if layout and name in self._accept:
            types.accepted_dates.append(name)
            self._add_measure(name, numbers, words)
        elif layout:
            self._add_moments(name, layout, as_moments(numbers, layout), words)
        elif whole and ID_NAME.search(name) and mostly_distinct(len(np.unique(present)), present):
            types.ids.append(name)
        elif not self._add_subject(name, numbers):
            self._add_measure(name, numbers, words)
            if whole and len(present) == len(numbers) and is_counter(present):
                self._counters.append(name)

    def _number_layout(self, name: str, numbers: NDArray[np.float64]) -> str | None:
        if self._types.by_first_rules:
            return None
        return number_layout(name, numbers[np.isfinite(numbers)])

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
        finite = np.clip(values[np.isfinite(values)], -LARGEST, LARGEST)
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
        elif self._reads_texts and is_free_text(name, *_filled(codes, texts)):
            self._blocks.texts.append(name)
        elif self._add_subject(name, np.where(filled, codes, np.nan)):
            return
        elif is_distinct and (len(levels) >= 10 or ID_NAME.search(name)):
            types.ids.append(name)
            types.distinct_texts.append(name)
        else:
            types.names.append(name)
            types.levels[name] = levels


def _filled(codes: NDArray[np.intp], texts: list[str]) -> tuple[list[str], NDArray[np.intp]]:
    """The texts that are not blank, and the count of each."""
    counts = np.bincount(codes, minlength=len(texts))
    return list(filter(None, texts)), counts[[bool(text) for text in texts]]


def as_quantities(column: pd.Series, suffix: str) -> NDArray[np.float64]:
    codes, texts = factorize(column)
    return as_numbers([text.removesuffix(suffix) for text in texts])[codes]


def count_words(column: pd.Series, values: NDArray[np.float64]) -> int:
    return int(np.count_nonzero(are_words(column, values)))


def _is_measure(values: NDArray[np.float64], words: int) -> bool:
    """Allow notes such as "haemolysed" among many values, but take 1, 2, 3, "4+" as levels."""
    if not words:
        return True
    present = values[~np.isnan(values)]
    return len(present) >= words and len(np.unique(present)) > 10


def _varies(values: NDArray[np.float64]) -> bool:
    return not (np.isnan(values).all() or (values == values[0]).all())
