"""The columns that give many features each: free text, vectors and sparse rows."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import spell
from riskcert.tabular.columns import vectors
from riskcert.tabular.columns.vectors import Shape
from riskcert.tabular.frames import listing, select_columns

# A sparse matrix's entries that are filled this often also serve as ordinary columns.
_COMMON, _MOST_COMMON = 0.1, 50


@dataclass
class Blocks:
    """``vectors`` has each such column's width, and ``sparse`` the entries that are common."""

    texts: list[str] = field(default_factory=list)
    vectors: dict[str, int] = field(default_factory=dict)
    sparse: dict[str, NDArray[np.int64]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*self.texts, *self.vectors, *self.sparse]

    def add_numbers(self, name: str, column: pd.Series, shape: Shape) -> None:
        if shape.is_sparse:
            fewest = _COMMON * len(column)
            self.sparse[name] = vectors.commonest_entries(column, _MOST_COMMON, fewest)
        else:
            self.vectors[name] = shape.width

    def entries(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Give the entries of vectors, and the common ones of sparse rows, a column each."""
        parts = [pd.DataFrame(index=frame.index)]
        for name, column in select_columns(frame, [*self.vectors, *self.sparse]).items():
            if name in self.vectors:
                matrix = vectors.as_vectors(column, self.vectors[name])
            else:
                matrix = vectors.as_sparse(column, self.sparse[name]).toarray()
            # The null character keeps these names apart from those of the table.
            names = [f"{name}\0{place}" for place in range(matrix.shape[1])]
            parts.append(pd.DataFrame(matrix, frame.index, names, copy=False))
        return pd.concat(parts, axis="columns")

    def blank(self, frame: pd.DataFrame) -> list[str]:
        """The columns that have nothing in any row."""
        columns = select_columns(frame, self.names).items()
        return [name for name, column in columns if not any(map(spell, column))]

    def check_same_meaning(self, frame: pd.DataFrame) -> None:
        for name, column in select_columns(frame, list(self.vectors)).items():
            if found := vectors.misfit(column, self.vectors[name]):
                raise ValueError(
                    f"The column {listing([name])} has {found}, where the training rows had "
                    f"vectors of {self.vectors[name]:,}. Give vectors that were made in the same "
                    "way, as a Parquet column of lists."
                )
