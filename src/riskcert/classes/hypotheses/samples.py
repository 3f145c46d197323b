"""A user's rows and labels, checked and put in the form that a class of hypotheses reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.bool_]

_CODINGS = ((0, 1), (-1, 1))


def unmasked(values: Any) -> Any:
    """NaN in place of masked values, which ``np.asarray`` would take for real ones."""
    hidden = isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values)
    return values.astype(object).filled(np.nan) if hidden else values


def is_missing(value: Any) -> bool:
    """Whether this is None, NaN or the like, which names no point."""
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)


def column_names(X: Any) -> tuple[str, ...] | None:
    """The names of a frame's columns, by which later rows are matched."""
    names = tuple(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def real_rows(
    X: Any, features: int | None = None, columns: Sequence[str] | None = None
) -> NDArray[np.float64]:
    """Finite numbers, one row for each point. A flat list is one feature."""
    if columns is not None and column_names(X) is not None:
        from riskcert.tabular.frames import as_frame, select_columns

        X = select_columns(as_frame(X), columns)
    if X is None:
        raise ValueError("This class needs the sample's rows: pass X.")
    X = unmasked(X)
    try:
        rows = np.asarray(X).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        rows = _cell_by_cell(X)
    shape = rows.shape
    if rows.ndim == 1:
        rows = rows[:, None]
    if rows.ndim != 2 or rows.shape[1] != (features or rows.shape[1] or 1):
        wanted = f"{features} column(s)" if features else "at least one column"
        raise ValueError(f"X must be a table with {wanted}, got the shape {shape}.")
    if not np.isfinite(rows).all():
        row, column = np.argwhere(~np.isfinite(rows))[0]
        raise ValueError(
            f"Row {row}, column {column} of X is not a finite number. Fill such cells with a "
            "constant chosen beforehand: a value taken from the sample would void a bound."
        )
    return rows


def _cell_by_cell(X: Any) -> NDArray[np.float64]:
    """Mixed columns as numbers, with NaN wherever a cell is something else."""
    from riskcert.tabular.cells import as_numbers

    if hasattr(X, "toarray"):
        raise ValueError("A sparse matrix is not supported here; pass X.toarray().")
    cells = np.asarray(X, dtype=object)
    return as_numbers(cells.ravel()).reshape(cells.shape)


def point_positions(X: Any, points: int) -> NDArray[np.intp]:
    """A sample from the domain of a finite class, as column positions. Repeats are welcome."""
    positions = np.asarray(unmasked(X))
    if positions.ndim == 2 and positions.shape[1] == 1:
        positions = positions[:, 0]
    wanted = f"X must list column positions of the class, from 0 to {points - 1}"
    if positions.ndim != 1 or (positions.size and positions.dtype.kind not in "iu"):
        raise ValueError(f"{wanted}; got {positions.dtype} values of shape {positions.shape}.")
    outside = np.flatnonzero((positions < 0) | (positions >= points))
    if len(outside):
        raise ValueError(f"{wanted}; row {outside[0]} holds {positions[outside[0]]}.")
    return positions.astype(np.intp)


def label_column(X: Any, y: Any, n: int) -> NDArray:
    """One label for each of the ``n`` rows of ``X``, none of them missing."""
    from riskcert.tabular.alignment import check_aligned
    from riskcert.tabular.labels import check_classes

    labels = np.asarray(y)
    if labels.shape not in {(n,), (n, 1)}:
        raise ValueError(
            f"y must hold one label for each of the {n} rows, got the shape {labels.shape}."
        )
    check_aligned({"X": X, "y": y})
    check_classes(y)
    return labels.reshape(n)


def two_labels(X: Any, y: Any, n: int) -> tuple[Labels, NDArray]:
    """Which rows have the positive label, and the negative and positive labels themselves.

    The positive label is 1 or True, or else the later of the two in sorted order.
    """
    labels = label_column(X, y, n)
    seen = set(labels.tolist())
    pair = next((coding for coding in _CODINGS if seen <= set(coding)), None)
    if pair is None and (len(seen) != 2 or len({isinstance(label, str) for label in seen}) != 1):
        from riskcert.tabular.frames import listing

        raise ValueError(
            f"This class tells two labels of one type apart, but y holds "
            f"{listing(sorted(seen, key=str))}. Recode y as 0 and 1."
        )
    names = np.array(pair or sorted(seen)).astype(labels.dtype)
    return labels == names[1], names
