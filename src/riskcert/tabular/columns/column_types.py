"""Which columns are numbers, dates, categories or ids, judged on training rows alone."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_measures, as_numbers, factorize
from riskcert.tabular.columns import date_features, meaning
from riskcert.tabular.columns.blocks import Blocks
from riskcert.tabular.columns.judging import LARGEST, Judge, as_quantities, count_words
from riskcert.tabular.dates import as_days, as_moments
from riskcert.tabular.frames import as_frame, listing, select_columns

_FEWEST_TO_LOOK_BLANK = 20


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
    suffixes, signs : dict
        What follows the number in a column such as "70 kg", and the sign of one such as "45%".
    infinities : dict
        For each numeric or date column, the finite stand-ins for minus and plus infinity.
    ids, constants : list of str
        The columns left out, because they name rows or subjects, or never vary.
    distinct_texts : list of str
        The ids that are only text that is nearly all different. They may be free text.
    stray : dict
        How many cells of a numeric or date column held other text, and were read as missing.
    blocks : Blocks or None
        The columns of free text, vectors and sparse rows. Of these, ``names`` has only entries.
    """

    names: list[str] = field(default_factory=list)
    levels: dict[str, list[str]] = field(default_factory=dict)
    dates: dict[str, str | None] = field(default_factory=dict)
    suffixes: dict[str, str] = field(default_factory=dict)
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
    blocks: Blocks | None = None

    @staticmethod
    def infer(
        frame: Any,
        groups: Any = None,
        accept: Collection[str] = (),
        *,
        texts: bool = False,
        vectors: bool = False,
    ) -> "ColumnTypes":
        """Judge each column from the given rows, which must be training rows.

        ``groups`` has a code for each row. A calendar date is a feature only if it is in
        ``accept``, and a subject's id never is. ``texts`` and ``vectors`` say whether the
        learner can read such columns.
        """
        types = ColumnTypes(by_first_rules=isinstance(accept, FirstRules))
        if types.by_first_rules:
            texts = vectors = False
        return Judge(types, groups, accept, texts, vectors).judge(as_frame(frame))

    @property
    def are_usable(self) -> bool:
        """Whether there is anything to learn from."""
        return bool(self.names or self.blocks)

    @property
    def categorical(self) -> NDArray[np.bool_]:
        """Which columns of the matrix hold level codes."""
        return np.array([name in self.levels for name in self.names], dtype=bool)

    def encode(self, frame: Any) -> NDArray[np.float64]:
        """Give finite numbers and level codes, with NaN for missing cells and unseen levels."""
        given, plain = self._with_entries(frame), self._plain_names()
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
        return np.clip(matrix, -LARGEST, LARGEST, out=matrix)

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
        if self.blocks:
            self.blocks.check_same_meaning(as_frame(frame))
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
            meaning.check_numbers(name, column, values, self.suffixes.get(name, ""), had_words)
            if not self.by_first_rules:
                sign = self.signs.get(name, "")
                meaning.check_sign(name, column, values, sign, self.infinities[name])

    def unfamiliar(self, frame: Any) -> dict[str, int]:
        """Count each column's cells that are unlike the training rows'.

        These are new levels, words among numbers, values far outside the range, and all cells of
        a column that has gone blank.
        """
        counts = {}
        if self.blocks and len(frame) >= _FEWEST_TO_LOOK_BLANK:
            counts = dict.fromkeys(self.blocks.blank(as_frame(frame)), len(frame))
        for name, cells in select_columns(as_frame(frame), self._read_names()).items():
            values = self._read(name, cells)
            low, high = self.infinities.get(name, (-np.inf, np.inf))
            words = 0 if name in self.stray else count_words(cells, values)
            is_blank = len(values) >= _FEWEST_TO_LOOK_BLANK and np.isnan(values).all()
            far = int(np.count_nonzero((values < low) | (values > high)))
            counts[name] = len(values) if is_blank else words + far
        return {name: count for name, count in counts.items() if count}

    def holds_numbers(self, name: str, column: pd.Series) -> bool:
        """Tell whether a training column is plain numbers, even if it is left out."""
        if name in self.levels or name in self.suffixes or name in self.dates:
            return False
        return name in self.infinities or not count_words(column, as_numbers(column))

    def _plain_names(self) -> list[str]:
        return self.names[: len(self.names) - len(self.derived)]

    def _read_names(self) -> list[str]:
        """The table's own columns that are read cell by cell."""
        own = [name for name in self._plain_names() if not (self.blocks and "\0" in name)]
        return list(dict.fromkeys([*own, *self.dates]))

    def _with_entries(self, frame: Any) -> pd.DataFrame:
        frame = as_frame(frame)
        if self.blocks is None:
            return frame
        return pd.concat([frame, self.blocks.entries(frame)], axis="columns")

    def _read(self, name: str, column: pd.Series) -> NDArray[np.float64]:
        if name in self.dates:
            return as_days(column, self.dates[name])
        if name in self.suffixes:
            return as_quantities(column, self.suffixes[name])
        if name not in self.levels:
            return as_measures(column)
        codes, texts = factorize(column)
        numbering = {level: code for code, level in enumerate(self.levels[name])}
        return np.array([numbering.get(text, np.nan) for text in texts], dtype=np.float64)[codes]


def has_number_dtype(frame: pd.DataFrame) -> NDArray[np.bool_]:
    return np.array([dtype.kind in "biuf" for dtype in frame.dtypes], dtype=bool)
