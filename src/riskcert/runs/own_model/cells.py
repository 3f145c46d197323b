"""A table's cells as a model's inputs. The model says what type a column has; no row does."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import are_words, as_numbers, is_missing_mark, spell, spellings
from riskcert.tabular.columns.vectors import as_vectors, misfit
from riskcert.tabular.values import value_of


class Cells:
    """Reads the columns of some rows for one model. ``where`` names a row's place."""

    def __init__(self, model: str, where: Callable[[int], str]) -> None:
        self._model, self._where = model, where
        self.blank_columns: set[str] = set()
        self._is_familiar: dict[str, bool] = {}

    @property
    def unfamiliar_columns(self) -> list[str]:
        """Those in which no cell was among the model's categories."""
        return [name for name, is_familiar in self._is_familiar.items() if not is_familiar]

    def numbers(self, column: pd.Series, dtype: Any = np.float64) -> NDArray[Any]:
        """A blank is NaN. A cell that the type cannot hold is refused, never rounded or guessed."""
        numbers = as_numbers(column)
        is_bad = np.isnan(numbers)
        if np.dtype(dtype).kind == "f":
            if is_bad.any():
                self.blank_columns.add(str(column.name))
            is_bad = are_words(column, numbers)
        with np.errstate(invalid="ignore", over="ignore"):
            cast = numbers.astype(dtype)
        if cast.dtype.kind != "f":
            # Past 2^53, reading through a float may have changed the last digits.
            is_bad |= (cast != numbers) | (np.abs(numbers) >= 2**53)
        if is_bad.any():
            row = int(is_bad.argmax())
            raise ValueError(
                f"Column {column.name!r} has {spell(column.iloc[row])[:60]!r} at "
                f"{self._where(int(column.index[row]))}, where {self._model} takes a number "
                f"({cast.dtype}). Correct the cell, or say which columns the model takes with "
                "--feature, or predict in your own code and give --prediction."
            )
        return cast

    def vectors(self, column: pd.Series, width: int, dtype: Any) -> NDArray[Any]:
        found = misfit(column, width)
        vectors = as_vectors(column, width)
        if found or (np.dtype(dtype).kind != "f" and np.isnan(vectors).any()):
            raise ValueError(
                f"{self._model} takes {width:,} numbers for a row, and column {column.name!r} has "
                f"{found or 'a blank'}. Name {width:,} columns with --feature."
            )
        return vectors.astype(dtype)

    def texts(self, column: pd.Series, categories: Collection[Any] = ()) -> NDArray[np.object_]:
        """Cells as written. Among ``categories``, a mark such as NA is missing unless it is one."""
        codes, texts = spellings(column, value_of)
        if any(not text.strip() for text in texts):
            self.blank_columns.add(str(column.name))
        if not categories:
            return np.array(texts, dtype=object)[codes]
        known = {value_of(each): each for each in categories} | {each: each for each in categories}
        missing = None if None in known else np.nan
        cells = [
            known.get(text, known.get(value_of(text), missing if is_missing_mark(text) else text))
            for text in texts
        ]
        name = str(column.name)
        is_familiar = any(isinstance(cell, str) and cell in known for cell in cells)
        self._is_familiar[name] = is_familiar or self._is_familiar.get(name, False)
        return np.array(cells, dtype=object)[codes]
