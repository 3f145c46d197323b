"""Columns that hold many numbers in each cell: vectors, and the rows of a sparse matrix."""

import hashlib
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_numbers, spell
from riskcert.tabular.frames import as_frame

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

# The one column of the frame that stands for a sparse matrix.
SPARSE = "sparse matrix"
DIGEST = "\1"
# Rows with fewer entries than this are often equal by chance.
_FEWEST_TO_TELL_APART = 20


class SparseRow:
    """One row of a sparse matrix as a cell, so that it can be shuffled and split like any other."""

    __slots__ = ("indices", "values", "width")

    def __init__(self, indices: NDArray[Any], values: NDArray[Any], width: int) -> None:
        self.indices, self.values, self.width = indices, values, width

    def __str__(self) -> str:
        return _digest(self.indices.astype(np.int64), self.values)


class Shape(NamedTuple):
    width: int
    is_sparse: bool


def is_sparse(X: Any) -> bool:
    return hasattr(X, "tocsr")


def as_features(X: Any) -> pd.DataFrame:
    """As `as_frame`, but a sparse matrix becomes the one column `SPARSE`."""
    return as_sparse_rows(X) if is_sparse(X) else as_frame(X)


def as_sparse_rows(X: Any) -> pd.DataFrame:
    """Give a sparse matrix, or a table of numbers, as the column `SPARSE`. Blanks count as 0."""
    from scipy.sparse import csr_matrix

    if not is_sparse(X):
        X = np.column_stack([as_numbers(column) for _, column in as_frame(X).items()])
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise ValueError(f"Expected a 2D matrix of real numbers, got {X.dtype} of shape {X.shape}.")
    matrix = csr_matrix(X, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.data[~np.isfinite(matrix.data)] = 0
    matrix.eliminate_zeros()
    cells = np.empty(matrix.shape[0], dtype=object)
    for row, (start, stop) in enumerate(zip(matrix.indptr, matrix.indptr[1:], strict=False)):
        cells[row] = SparseRow(matrix.indices[start:stop], matrix.data[start:stop], X.shape[1])
    return pd.DataFrame({SPARSE: cells})


def width_of(frame: pd.DataFrame) -> int:
    """The number of columns of the table, or of the sparse matrix that it stands for."""
    shape = shape_of(frame[SPARSE]) if frame.columns.tolist() == [SPARSE] else None
    return shape.width if shape and shape.is_sparse else frame.shape[1]


def shape_of(column: pd.Series) -> Shape | None:
    """The shape that all cells share, blanks aside, if they are vectors or sparse rows."""
    if column.dtype != object and "list" not in str(column.dtype):
        return None
    shape = None
    for cell in column:
        if isinstance(cell, SparseRow):
            return Shape(cell.width, True)
        if (vector := _vector(cell)) is not None and shape in (None, (len(vector), False)):
            shape = Shape(len(vector), False)
        elif not _is_blank(cell):
            return None
    return shape


def shapes_in(frame: pd.DataFrame) -> dict[str, Shape]:
    """The columns of vectors and of sparse rows."""
    names = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    return {name: shape for name in names if (shape := shape_of(frame[name]))}


def varies(column: pd.Series) -> bool:
    first = spell(column.iloc[0])
    return any(spell(cell) != first for cell in column)


def as_vectors(column: pd.Series, width: int) -> NDArray[np.float64]:
    """Give a row for each cell, of NaN if the cell is not a vector of this width."""
    matrix = np.full((len(column), width), np.nan)
    for row, vector in enumerate(map(_vector, column)):
        if vector is not None and len(vector) == width:
            matrix[row] = vector
    return matrix


def misfit(column: pd.Series, width: int) -> str | None:
    """Describe the first cell that is neither blank nor a vector of this width."""
    for cell in column:
        if (vector := _vector(cell)) is None and not _is_blank(cell):
            return "a cell that is no vector"
        if vector is not None and len(vector) != width:
            return f"a vector of {len(vector):,} numbers"
    return None


def as_sparse(column: pd.Series, kept: NDArray[np.int64] | int) -> "csr_matrix":
    """Give the sparse rows as a matrix of this width, or of just these rising positions."""
    from scipy.sparse import csr_matrix

    blank = SparseRow(np.empty(0, np.int32), np.empty(0), 0)
    rows = [blank, *(cell if isinstance(cell, SparseRow) else blank for cell in column)]
    indices = np.concatenate([row.indices for row in rows])
    values = np.concatenate([row.values for row in rows])
    ends = np.cumsum([len(row.indices) for row in rows])
    if isinstance(kept, int):
        return csr_matrix((values, indices, ends), shape=(len(column), kept))
    places = np.searchsorted(kept, indices)
    found = np.append(kept, -1)[places] == indices
    ends = np.append(0, found.cumsum())[ends]
    return csr_matrix((values[found], places[found], ends), shape=(len(column), len(kept)))


def commonest_entries(column: pd.Series, most: int, fewest_rows: float) -> NDArray[np.int64]:
    """The rising positions at which sparse rows are most often filled."""
    filled = np.concatenate([cell.indices for cell in column])
    positions, counts = np.unique(filled, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:most]
    return np.sort(positions[order[counts[order] >= fewest_rows]]).astype(np.int64)


def with_digests(frame: pd.DataFrame) -> pd.DataFrame:
    """Put short texts, equal where the cells are equal, in place of vectors and sparse rows."""
    digests = {name: list(map(_telling, frame[name])) for name in shapes_in(frame)}
    return frame.assign(**digests) if digests else frame


def _telling(cell: Any) -> str:
    values = cell.values if isinstance(cell, SparseRow) else _vector(cell)
    if values is None or np.count_nonzero(values) < _FEWEST_TO_TELL_APART:
        return ""
    return str(cell) if isinstance(cell, SparseRow) else _digest(values)


def _digest(*arrays: NDArray[Any]) -> str:
    return DIGEST + hashlib.sha256(b"".join(map(np.ndarray.tobytes, arrays))).hexdigest()[:20]


def _vector(cell: Any) -> NDArray[np.float64] | None:
    if not isinstance(cell, list | tuple | np.ndarray):
        return None
    try:
        array = np.asarray(cell)
        if array.dtype == object:
            array = np.array([np.nan if entry is None else entry for entry in cell])
    except (ValueError, TypeError):
        return None
    is_vector = array.ndim == 1 and len(array) and array.dtype.kind in "biuf"
    return array.astype(np.float64) if is_vector else None


def _is_blank(cell: Any) -> bool:
    if isinstance(cell, np.ndarray):
        return not cell.size
    return not (cell if isinstance(cell, list | tuple) else spell(cell))
