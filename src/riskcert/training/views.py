"""Two ways to show a table to a user's estimator. Both are settled on the training rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_numbers, spellings
from riskcert.tabular.columns import ColumnTypes

# Rarer levels of a column get no indicator, which keeps the matrix narrow.
_MOST_LEVELS = 64


@dataclass
class TypedView:
    """The table with its own names and order, numbers as floats and text as text.

    ``fills`` has the numeric columns, each with the value for a gap: NaN if the estimator met
    gaps there in training, and otherwise the median. ``levels`` has each text column's levels,
    commonest first.
    """

    names: list[str]
    fills: dict[str, float]
    levels: dict[str, list[Any]]
    declared: list[str]
    named: bool
    closed: bool = False

    @classmethod
    def infer(cls, X: pd.DataFrame, types: ColumnTypes, *, keep_ids: bool, named: bool) -> Self:
        names = [name for name in X.columns if keep_ids or name not in types.ids]
        view = cls(names, fills={}, levels={}, declared=[], named=named)
        for name in names:
            column = X[name]
            if column.dtype.kind == "M":
                continue
            if isinstance(column.dtype, pd.CategoricalDtype):
                view.declared.append(name)
            elif name not in types.levels and not np.isnan(numbers := as_numbers(column)).all():
                view.fills[name] = float(np.median(numbers))
                continue
            counts = pd.Series(view._cells(name, column)).value_counts(sort=False)
            view.levels[name] = counts.sort_values(ascending=False, kind="stable").index.tolist()
        return view

    def close_levels(self) -> None:
        """From now on show an unseen level as the commonest, for an estimator that refuses them."""
        self.closed = True

    def __call__(self, X: pd.DataFrame) -> pd.DataFrame | NDArray[Any]:
        frame = pd.DataFrame({name: self._column(name, X[name]) for name in self.names})
        return frame if self.named else frame.to_numpy()

    def _column(self, name: str, column: pd.Series) -> Any:
        if name in self.fills:
            numbers = as_numbers(column)
            return np.where(np.isfinite(numbers), numbers, self.fills[name])
        if name not in self.levels:
            return pd.to_datetime(column, errors="coerce", format="ISO8601").array
        cells, levels = pd.Series(self._cells(name, column), dtype=object), self.levels[name]
        if self.closed and levels:
            cells = cells.where(cells.isin(levels), levels[0])
        if name in self.declared:
            return pd.Categorical(cells.where(cells.isin(levels)), sorted(levels, key=str))
        return cells

    def _cells(self, name: str, column: pd.Series) -> NDArray[np.object_]:
        if name in self.declared:
            return column.to_numpy(dtype=object)
        codes, spelled = spellings(column)
        return np.array([text.strip() or np.nan for text in spelled], dtype=object)[codes]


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
            gappy=np.isnan(numbers).any(axis=0),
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
