"""One view of an array, a sparse matrix or a frame, read a column at a time."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from riskcert.compression.rules import rowsets
from riskcert.compression.rules.model import ABOVE, AT_MOST, EQUALS, NO_NUMBER, ONE, Condition
from riskcert.compression.rules.rowsets import RowSet
from riskcert.tabular.cells import as_numbers, factorize
from riskcert.tabular.frames import as_frame, select_columns

_CACHED_CELLS = 30_000_000


class Table:
    """The user's cells, without a copy. Every reading depends on the cell alone.

    Attributes
    ----------
    cells
        A numeric array, a CSC matrix, or a frame for anything else.
    names
        The column names, or None if the input had none.
    """

    def __init__(self, X: Any) -> None:
        self.cells = _as_cells(X)
        self.n, self.p = self.cells.shape
        self.names = _given_names(X, self.cells)
        self.all_rows: RowSet = (1 << self.n) - 1
        self._numbers: dict[int, np.ndarray] = {}
        self._levels: dict[int, tuple[np.ndarray, list[str]]] = {}
        self._rows: dict[Condition, RowSet] = {}

    @cached_property
    def matrix(self) -> np.ndarray | None:
        """The cells as one dense array, if they are plain numbers."""
        if not isinstance(self.cells, pd.DataFrame):
            return self.cells if isinstance(self.cells, np.ndarray) else None
        dtypes = set(self.cells.dtypes)
        if not all(map(holds_plain_numbers, dtypes)):
            return None
        return self.cells.to_numpy(dtype=np.result_type(*dtypes))

    def name(self, column: int) -> str:
        return f"x{column}" if self.names is None else self.names[column]

    def condition(self, column: int, test: str, value: float | str | None = None) -> Condition:
        return Condition(column, self.name(column), test, value)

    def match(self, names: Sequence[str], optional: Sequence[str]) -> None:
        """Put named columns in the order of ``names``; the ``optional`` ones become blank."""
        if self.names is None or self.names == list(names):
            return
        needed = [name for name in names if name not in optional]
        self.cells = select_columns(self.cells, needed).reindex(columns=names)
        self.names, self.p = list(names), len(names)

    def column(self, column: int) -> Any:
        if isinstance(self.cells, pd.DataFrame):
            return self.cells.iloc[:, column]
        if isinstance(self.cells, np.ndarray):
            return self.cells[:, column]
        stored = slice(*self.cells.indptr[column : column + 2])
        dense = np.zeros(self.n, self.cells.dtype)
        dense[self.cells.indices[stored]] = self.cells.data[stored]
        return dense

    def frame(self, columns: Sequence[int]) -> pd.DataFrame:
        return pd.DataFrame({self.name(j): self.column(j) for j in columns}, copy=False)

    def is_category(self, column: int) -> bool:
        """Whether the user declared the column categorical."""
        return isinstance(self.column(column).dtype, pd.CategoricalDtype)

    def numbers(self, column: int) -> np.ndarray:
        if column not in self._numbers:
            if len(self._numbers) * self.n > _CACHED_CELLS:
                self._numbers.clear()
            cells = self.column(column)
            numbers = cells if isinstance(cells, np.ndarray) else as_numbers(cells)
            self._numbers[column] = np.ascontiguousarray(numbers, dtype=np.float64)
        return self._numbers[column]

    def levels(self, column: int) -> tuple[np.ndarray, list[str]]:
        """The cells as codes into their distinct texts."""
        if column not in self._levels:
            self._levels[column] = factorize(self.column(column))
        return self._levels[column]

    def holds(self, condition: Condition) -> np.ndarray:
        """Mark the rows on which the condition holds."""
        column, _, test, value, negated = condition
        if test == EQUALS:
            codes, texts = self.levels(column)
            mask = codes == (texts.index(str(value)) if value in texts else -1)
        elif test == NO_NUMBER:
            mask = np.isnan(self.numbers(column))
        elif test == AT_MOST:
            mask = self.numbers(column) <= value
        elif test == ABOVE:
            mask = self.numbers(column) > value
        else:
            mask = self.numbers(column) == (test == ONE)
        return ~mask if negated else mask

    def rows(self, condition: Condition) -> RowSet:
        """`holds` as a row set."""
        rows = self._rows.get(condition)
        if rows is None:
            if len(self._rows) * self.n > rowsets.REMEMBERED_BITS:
                self._rows.clear()
            rows = self._rows[condition] = rowsets.from_mask(self.holds(condition))
        return rows

    def cover(self, conditions: Sequence[Condition]) -> RowSet:
        """The rows on which all the conditions hold."""
        rows = self.all_rows
        for condition in conditions:
            rows &= self.rows(condition)
        return rows

    def rows_with_value(self, condition: Condition) -> RowSet:
        """The rows whose cell is the value that the condition compares with."""
        if condition.test == EQUALS:
            return self.rows(condition.with_sign(False))
        return rowsets.from_mask(self.numbers(condition.column) == condition.value)


def holds_plain_numbers(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _as_cells(X: Any) -> Any:
    if sparse.issparse(X):
        if X.ndim != 2 or X.dtype.kind == "c":
            raise ValueError(f"Expected a 2D table of real numbers, got {X.dtype} {X.shape}.")
        # A copy only where merging repeated entries would change the caller's matrix.
        columns = sparse.csc_array(X)
        if not columns.has_canonical_format:
            columns = columns.copy()
            columns.sum_duplicates()
        return columns
    if isinstance(X, np.ma.MaskedArray):
        return as_frame(X)
    if isinstance(X, np.ndarray) and X.ndim == 2 and holds_plain_numbers(X.dtype):
        return np.asarray(X)
    return as_frame(X)


def _given_names(X: Any, cells: Any) -> list[str] | None:
    if not isinstance(cells, pd.DataFrame):
        return None
    names = cells.columns.tolist()
    spelled_out = isinstance(next(iter(getattr(X, "columns", ())), None), str)
    return names if spelled_out or names != [f"x{j}" for j in range(len(names))] else None
