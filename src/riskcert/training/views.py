"""Two ways to show a table to a user's estimator. Both are settled on the training rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_numbers, spellings
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.frames import select_columns

# Rarer levels of a column get no indicator, which keeps the matrix narrow.
_MOST_LEVELS = 64


@dataclass
class TypedView:
    """The table with its own names and order, numbers as floats and text as text.

    ``fills`` has the numeric columns, each with the value for a gap: NaN if the estimator met
    gaps there in training, and otherwise the median. ``levels`` has each text column's values,
    commonest first. Once ``closed``, an unseen level is shown as the commonest.
    """

    names: list[str]
    fills: dict[str, float]
    levels: dict[str, list[Any]]
    declared: list[str]
    named: bool
    closed: bool = False

    @classmethod
    def infer(cls, X: pd.DataFrame, types: ColumnTypes, *, keep_ids: bool, named: bool) -> Self:
        dtypes = {n: dtype for n, dtype in X.dtypes.items() if keep_ids or n not in types.ids}
        declared = [n for n, dtype in dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
        undated = [name for name, dtype in dtypes.items() if dtype.kind != "M"]
        maybe_numeric = [
            name for name in undated if name not in types.levels and name not in declared
        ]
        numbers = _numbers(X, maybe_numeric)
        found = zip(
            maybe_numeric,
            np.median(numbers, axis=0).tolist(),
            np.isfinite(numbers).sum(axis=0),
            strict=True,
        )
        fills = {name: median for name, median, present in found if present}
        view = cls(list(dtypes), fills, levels={}, declared=declared, named=named)
        for name in undated:
            if name not in fills:
                counts = view._cells(name, X[name]).value_counts(sort=False, dropna=False)
                view.levels[name] = counts.sort_values(
                    ascending=False, kind="stable"
                ).index.tolist()
        return view

    def __call__(self, X: pd.DataFrame) -> pd.DataFrame | NDArray[Any]:
        numbers = _numbers(X, list(self.fills))
        numbers = np.where(np.isnan(numbers), list(self.fills.values()), numbers)
        others = {
            name: self._column(name, X[name]) for name in self.names if name not in self.fills
        }
        if not (others or self.named):
            return numbers
        frame = pd.DataFrame(numbers, columns=list(self.fills))
        if others:
            frame = pd.concat([frame, pd.DataFrame(others)], axis="columns")[self.names]
        return frame if self.named else frame.to_numpy()

    def _column(self, name: str, column: pd.Series) -> Any:
        if name not in self.levels:
            return pd.to_datetime(column, errors="coerce", format="ISO8601").array
        cells, levels = self._cells(name, column), self.levels[name]
        if self.closed:
            cells = cells.where(cells.isin(levels), levels[0])
        if name in self.declared:
            categories = sorted((level for level in levels if pd.notna(level)), key=str)
            return pd.Categorical(cells.where(cells.isin(categories)), categories)
        return cells

    def _cells(self, name: str, column: pd.Series) -> pd.Series:
        if name in self.declared:
            return pd.Series(column.to_numpy(dtype=object), dtype=object)
        codes, spelled = spellings(column)
        texts = np.array([text.strip() or np.nan for text in spelled], dtype=object)
        return pd.Series(texts[codes], dtype=object)


def _numbers(X: pd.DataFrame, names: list[str]) -> NDArray[np.float64]:
    """These columns as finite numbers or NaN, always laid out alike, so that sums round alike."""
    frame = select_columns(X, names)
    if all(dtype.kind in "biuf" for dtype in frame.dtypes):
        numbers = frame.to_numpy(dtype=np.float64, na_value=np.nan)
    else:
        numbers = np.column_stack([as_numbers(column) for _, column in frame.items()])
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
