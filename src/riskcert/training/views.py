"""Two ways to show a table to a user's estimator. Both are settled on the training rows."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_measures, as_text, spellings
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.frames import select_columns

Shape = Literal["frame", "array", "column"]

# Rarer levels of a column get no indicator, which keeps the matrix narrow.
_MOST_LEVELS = 64


@dataclass
class TypedView:
    """The table with its own names and order, numbers as floats and text as text.

    ``fills`` has the numeric columns, each with the value for a gap: NaN if the estimator met
    gaps there in training, and otherwise the median. Those in ``ids`` show that value alone.
    ``blanks`` says how each text column shows a blank. ``levels`` has the values of each column
    that was declared a category, commonest first. ``kinds`` has the dtype of all other columns.
    """

    names: list[str]
    shape: Shape
    fills: dict[str, float] = field(default_factory=dict)
    ids: list[str] = field(default_factory=list)
    blanks: dict[str, Any] = field(default_factory=dict)
    levels: dict[str, list[Any]] = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)

    @classmethod
    def infer(cls, X: pd.DataFrame, types: ColumnTypes, shape: Shape, *, keep_ids: bool) -> Self:
        view = cls(X.columns.tolist(), shape)
        numbers = _numbers(X, view.names)
        medians, counts = np.median(numbers, axis=0).tolist(), np.isfinite(numbers).sum(axis=0)
        for (name, dtype), median, count in zip(X.dtypes.items(), medians, counts, strict=True):
            is_id = name in types.ids
            if is_id and not keep_ids:
                view.ids.append(name)
                view.fills[name] = 0.0
            elif isinstance(dtype, pd.CategoricalDtype):
                found = X[name].astype(object).value_counts(sort=False, dropna=False)
                view.levels[name] = found.sort_values(ascending=False, kind="stable").index.tolist()
            elif dtype.kind == "M":
                view.kinds[name] = "datetime"
            elif name not in types.levels and (count or X[name].isna().all()):
                view.fills[name] = median
            else:
                view.kinds[name] = "str" if isinstance(dtype, pd.StringDtype) else "object"
                view.blanks[name] = "" if is_id or (X[name] == "").any() else np.nan
        return view

    def __call__(self, X: pd.DataFrame) -> pd.DataFrame | NDArray[Any]:
        numbers = _numbers(X, list(self.fills))
        unknown = np.isnan(numbers) | np.isin(list(self.fills), self.ids)
        numbers = np.where(unknown, list(self.fills.values()), numbers)
        others = {name: self._column(name, X[name]) for name in (*self.levels, *self.kinds)}
        if self.shape == "array" and not others:
            return numbers
        frame = pd.DataFrame(numbers, columns=list(self.fills))
        if others:
            frame = pd.concat([frame, pd.DataFrame(others)], axis="columns")[self.names]
        if self.shape == "column":
            return frame.iloc[:, 0]
        return frame if self.shape == "frame" else frame.to_numpy()

    def _column(self, name: str, column: pd.Series) -> Any:
        if name in self.levels:
            levels = self.levels[name]
            categories = sorted((level for level in levels if pd.notna(level)), key=str)
            # A file spells a category as text, whatever its type was in training.
            known = dict(zip(as_text(levels), levels, strict=True))
            unseen = known.get("", levels[0])
            return pd.Categorical([known.get(text, unseen) for text in as_text(column)], categories)
        if self.kinds[name] == "datetime":
            return pd.to_datetime(column, errors="coerce", format="ISO8601").array
        codes, spelled = spellings(column)
        texts = np.array([text.strip() or self.blanks[name] for text in spelled], dtype=object)
        dtype = pd.StringDtype(na_value=np.nan) if self.kinds[name] == "str" else object
        return pd.Series(texts[codes], dtype=dtype)


def _numbers(X: pd.DataFrame, names: list[str]) -> NDArray[np.float64]:
    """These columns as finite numbers or NaN, always laid out alike, so that sums round alike."""
    frame = select_columns(X, names)
    if all(dtype.kind in "biuf" for dtype in frame.dtypes):
        numbers = frame.to_numpy(dtype=np.float64, na_value=np.nan)
    else:
        numbers = np.column_stack([as_measures(column) for _, column in frame.items()])
    return np.ascontiguousarray(np.where(np.isfinite(numbers), numbers, np.nan))


@dataclass
class NumericView:
    """Numbers with medians for gaps, a mark for each column that had gaps, and one-hot levels."""

    types: ColumnTypes
    medians: NDArray[np.float64]
    gappy: NDArray[np.bool_]
    indicators: NDArray[np.intp]

    @classmethod
    def infer(cls, X: pd.DataFrame, types: ColumnTypes) -> Self:
        matrix = types.encode(X)
        numbers = matrix[:, ~types.categorical]
        indicators = [
            (column, code)
            for column in np.flatnonzero(types.categorical)
            for code in _commonest(matrix[:, column])
        ]
        return cls(
            types,
            medians=np.array([np.nanmedian(column) for column in numbers.T]),
            gappy=np.isnan(numbers).sum(axis=0) > 0,
            indicators=np.array(indicators, dtype=np.intp).reshape(-1, 2),
        )

    def __call__(self, X: pd.DataFrame) -> NDArray[np.float64]:
        if not self.types.names:
            return np.zeros((len(X), 1))
        matrix = self.types.encode(X)
        numbers = matrix[:, ~self.types.categorical]
        gaps = np.isnan(numbers)
        levels = matrix[:, self.indicators[:, 0]] == self.indicators[:, 1]
        return np.hstack([np.where(gaps, self.medians, numbers), gaps[:, self.gappy], levels])


def _commonest(codes: NDArray[np.float64]) -> NDArray[np.intp]:
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    return np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS])
