"""Two ways to show a table to a user's estimator. Both are settled on the training rows."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta, timezone
from typing import Any, Literal, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_measures, as_text, spellings
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.columns.vectors import SPARSE, as_sparse
from riskcert.tabular.dates import as_moments
from riskcert.tabular.frames import select_columns

Shape = Literal["frame", "array", "column", "numbers"]

# Rarer levels of a column get no indicator, which keeps the matrix narrow.
_MOST_LEVELS = 64


class View(Protocol):
    """Shows a table in some ``shape``. Only that of "numbers" is one that any estimator takes."""

    shape: Shape

    def __call__(self, X: pd.DataFrame) -> Any: ...


@dataclass
class TypedView:
    """The table with its own names and order, numbers as floats, dates as dates, text as text.

    ``fills`` has the numeric columns, each with the value for a gap: NaN if the estimator met
    gaps there in training, and otherwise the median. Those in ``ids`` show that value alone.
    ``blanks`` says how each text column shows a blank. ``levels`` has the values of each column
    that was declared a category, commonest first, and ``orders`` their declared order, if any.
    ``kinds`` has the dtype of all other columns, and ``zones`` the time zone of dates.
    ``derived`` has the features that ``types`` derives from dates, each with its median for gaps.
    """

    names: list[str]
    shape: Shape
    fills: dict[str, float] = field(default_factory=dict)
    ids: list[str] = field(default_factory=list)
    blanks: dict[str, Any] = field(default_factory=dict)
    levels: dict[str, list[Any]] = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)
    orders: dict[str, list[Any]] = field(default_factory=dict)
    zones: dict[str, str | None] = field(default_factory=dict)
    derived: dict[str, float] = field(default_factory=dict)
    types: ColumnTypes = field(default_factory=ColumnTypes)

    @classmethod
    def infer(
        cls,
        X: pd.DataFrame,
        types: ColumnTypes,
        shape: Shape,
        *,
        hidden: Collection[str],
        texts: Collection[str] = (),
    ) -> Self:
        """Show ``hidden`` columns as 0, and ``texts`` as text whatever they hold."""
        view = cls(X.columns.tolist(), shape, types=types)
        numbers = _numbers(X, view.names)
        medians, counts = np.median(numbers, axis=0).tolist(), np.isfinite(numbers).sum(axis=0)
        for (name, dtype), median, count in zip(X.dtypes.items(), medians, counts, strict=True):
            if name in hidden:
                view.ids.append(name)
                view.fills[name] = 0.0
            elif name in texts:
                view._add_text(name, dtype, blank="")
            elif isinstance(dtype, pd.CategoricalDtype):
                view._add_category(name, X[name])
            elif dtype.kind == "M" or (name in types.dates and not types.by_first_rules):
                view.kinds[name], view.zones[name] = "datetime", _zone(dtype)
            elif (dtype.kind in "biuf" and count) or (
                (count or X[name].isna().all()) and types.holds_numbers(name, X[name])
            ):
                view.fills[name] = median
            else:
                is_blank = name in types.ids or (X[name] == "").any()
                view._add_text(name, dtype, blank="" if is_blank else np.nan)
        return view

    def add_derived(self, X: pd.DataFrame, names: Collection[str]) -> None:
        """Add these derived features after the table's own columns."""
        for name, values in zip(self.types.derived, self.types.derive(X).T, strict=True):
            if name in names:
                self.derived[name] = float(np.nanmedian(values))

    def _add_text(self, name: str, dtype: Any, blank: Any) -> None:
        self.kinds[name] = "str" if isinstance(dtype, pd.StringDtype) else "object"
        self.blanks[name] = blank

    def _add_category(self, name: str, column: pd.Series) -> None:
        found = column.astype(object).value_counts(sort=False, dropna=False)
        self.levels[name] = _storable(found.sort_values(ascending=False, kind="stable").index)
        if column.cat.ordered and not self.types.by_first_rules:
            self.orders[name] = _storable(column.cat.categories)

    def __call__(self, X: pd.DataFrame) -> pd.DataFrame | NDArray[Any]:
        numbers = _numbers(X, list(self.fills))
        unknown = np.isnan(numbers) | np.isin(list(self.fills), self.ids)
        numbers = np.where(unknown, list(self.fills.values()), numbers)
        others = {name: self._column(name, X[name]) for name in (*self.levels, *self.kinds)}
        if self.derived:
            features = dict(zip(self.types.derived, self.types.derive(X).T, strict=True))
            for name, median in self.derived.items():
                others[name] = np.nan_to_num(features[name], nan=median)
        if self.shape == "array" and not others:
            return numbers
        frame = pd.DataFrame(numbers, columns=list(self.fills))
        if others:
            frame = pd.concat([frame, pd.DataFrame(others)], axis="columns")
            frame = frame[[*self.names, *self.derived]]
        if self.shape == "column":
            return frame.iloc[:, 0]
        return frame if self.shape == "frame" else frame.to_numpy()

    def _column(self, name: str, column: pd.Series) -> Any:
        if name in self.levels:
            levels = self.levels[name]
            order = self.orders.get(name, [])
            categories = order or sorted((level for level in levels if pd.notna(level)), key=str)
            # A file spells a category as text, whatever its type was in training.
            known = dict(zip(as_text([*order, *levels]), [*order, *levels], strict=True))
            unseen = known.get("", levels[0])
            cells = [known.get(text, unseen) for text in as_text(column)]
            return pd.Categorical(cells, categories, ordered=bool(order))
        if self.kinds[name] == "datetime":
            moments = pd.DatetimeIndex(as_moments(column, self.types.dates.get(name)))
            # A view that was stored without zones shows each table in its own.
            zone = self.zones.get(name, _zone(column.dtype))
            return (moments.tz_localize("UTC").tz_convert(zone) if zone else moments).array
        codes, spelled = spellings(column)
        texts = np.array([text.strip() or self.blanks[name] for text in spelled], dtype=object)
        dtype = pd.StringDtype(na_value=np.nan) if self.kinds[name] == "str" else object
        return pd.Series(texts[codes], dtype=dtype)


def _storable(levels: pd.Index) -> list[Any]:
    """A model file cannot hold the intervals that ``pandas.cut`` makes, so they become text."""
    return [str(level) if isinstance(level, pd.Interval) else level for level in levels.tolist()]


def _zone(dtype: Any) -> str | None:
    if (zone := getattr(dtype, "tz", None)) is None:
        return None
    fixed = str(timezone(zone.utcoffset(None) or timedelta()))
    return getattr(zone, "key", None) or getattr(zone, "zone", None) or fixed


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
    shape: Shape = "numbers"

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


@dataclass
class SparseView:
    """The sparse matrix as it was given."""

    width: int
    shape: Shape = "numbers"

    def __call__(self, X: pd.DataFrame) -> Any:
        return as_sparse(X[SPARSE], self.width)


def _commonest(codes: NDArray[np.float64]) -> NDArray[np.intp]:
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    return np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS])
