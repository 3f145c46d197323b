"""A finite hypothesis class: a table of labels, one row a hypothesis and one column a point."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskcert.classes.hypotheses.infinite import InfiniteClass
from riskcert.classes.hypotheses.samples import unmasked

if TYPE_CHECKING:
    from riskcert.tabular.files.options import ReadOptions


class FiniteClass:
    """Binary functions on a finite list of points.

    Parameters
    ----------
    matrix
        One row for each hypothesis and one column for each point, holding 0/1, booleans
        or -1/+1. A pandas frame also gives the names. Rows may repeat.
    points, hypotheses
        Names for the columns and the rows; by default their positions. Learners and
        witnesses always refer to a point by its position.

    Attributes
    ----------
    shape
        Rows and columns as given. ``len()`` counts the distinct functions instead.
    packed
        The rows as 64-bit words: point ``j`` is bit ``j % 64`` of word ``j // 64``.

    Examples
    --------
    >>> len(FiniteClass([[0, 0], [0, 1], [0, 1]]))
    2
    """

    def __init__(
        self,
        matrix: ArrayLike,
        *,
        points: Iterable[Any] | None = None,
        hypotheses: Iterable[Any] | None = None,
    ) -> None:
        labels = _as_booleans(matrix)
        self.shape: tuple[int, int] = (labels.shape[0], labels.shape[1])
        self.packed = pack_rows(labels)
        self.packed.flags.writeable = False
        if points is None:
            points = getattr(matrix, "columns", None)
        if hypotheses is None and hasattr(matrix, "iloc"):
            hypotheses = getattr(matrix, "index", None)
        self.points = _names(points, self.shape[1], "points")
        self.hypotheses = _names(hypotheses, self.shape[0], "hypotheses")

    @classmethod
    def from_functions(
        cls,
        functions: Mapping[Any, Callable[[Any], Any]] | Iterable[Callable[[Any], Any]],
        points: Iterable[Any],
    ) -> "FiniteClass":
        """Tabulate functions over the points. The keys of a mapping name the hypotheses."""
        points = list(points)
        named = functions if isinstance(functions, Mapping) else dict(enumerate(functions))
        rows = [[function(point) for point in points] for function in named.values()]
        return cls(rows or np.empty((0, len(points))), points=points, hypotheses=named)

    @staticmethod
    def from_file(path: str | PathLike[str], options: "ReadOptions | None" = None) -> "FiniteClass":
        """Read a table with one row for each hypothesis and one column for each point.

        Labels are 0/1, -1/+1, -/+, true/false or yes/no; a row may also be one word, such as
        ``0110``. A first row or column names the points or hypotheses if it holds no label, or
        three or more rising numbers. A blank corner means that both do.
        """
        from riskcert.classes.hypotheses.files import read_labels  # pandas is slow to load

        labels, points, hypotheses = read_labels(path, options)
        return FiniteClass(labels, points=points, hypotheses=hypotheses)

    @cached_property
    def matrix(self) -> NDArray[np.bool_]:
        """The labels as read-only booleans, with the rows as given."""
        labels = unpack_rows(self.packed, self.shape[1])
        labels.flags.writeable = False
        return labels

    @cached_property
    def distinct(self) -> NDArray[np.intp]:
        """The position of the first row of each distinct function, in order."""
        return _first_occurrences(self.packed)

    @cached_property
    def packed_columns(self) -> NDArray[np.uint64]:
        """For each point, the labels that the distinct functions give it, packed like a row."""
        return pack_columns(self.matrix, self.distinct)

    @cached_property
    def informative(self) -> NDArray[np.intp]:
        """The points that are not constant, nor equal or opposite to an earlier point."""
        columns, all_ones = self.packed_columns, pack_rows(np.ones((1, len(self)), bool))
        plain = columns ^ (all_ones * (columns[:, :1] & np.uint64(1)))
        points = _first_occurrences(plain)
        return points[plain[points].any(axis=1)]

    def position(self, x: Any) -> int:
        """Check that ``x`` is the position of a point, and return it as an ``int``."""
        if not isinstance(x, Integral) or not 0 <= int(x) < self.shape[1]:
            raise ValueError(
                f"A point is a column position from 0 to {self.shape[1] - 1}, got {x!r}; "
                "points.index(name) gives the position of a named point."
            )
        return int(x)

    def name_of(self, row: int) -> str:
        """What to call a hypothesis in a sentence or a picture."""
        return f"row {row}" if isinstance(self.hypotheses, range) else str(self.hypotheses[row])

    def __deepcopy__(self, _: object) -> "FiniteClass":
        # A class never changes, and its copies should share what has been worked out about it.
        return self

    def __len__(self) -> int:
        return len(self.distinct)

    def __repr__(self) -> str:
        return f"<FiniteClass of {len(self):,} hypotheses on {self.shape[1]:,} points>"


def as_finite_class(hypotheses: Any) -> FiniteClass:
    """Accept a finite class, or the matrix of one."""
    if isinstance(hypotheses, InfiniteClass):
        raise ValueError(
            f"{hypotheses!r} is infinite, and this needs a FiniteClass; "
            "tabulate it on a grid that is fixed beforehand."
        )
    return hypotheses if isinstance(hypotheses, FiniteClass) else FiniteClass(hypotheses)


def pack_rows(labels: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Pack each row into at least one 64-bit word, low bit first, padded with zeros."""
    rows, columns = labels.shape
    octets = np.zeros((rows, 8 * max(1, -(-columns // 64))), np.uint8)
    octets[:, : -(-columns // 8)] = np.packbits(labels, axis=1, bitorder="little")
    return octets.view(np.uint64)


def unpack_rows(packed: NDArray[np.uint64], count: int) -> NDArray[np.bool_]:
    """The first ``count`` labels of each packed row."""
    return np.unpackbits(packed.view(np.uint8), axis=-1, count=count, bitorder="little").view(bool)


def pack_columns(labels: NDArray[np.bool_], rows: NDArray[np.intp]) -> NDArray[np.uint64]:
    """The same as ``pack_rows(labels[rows].T)``, with an eighth as much to transpose."""
    octets = np.zeros((8 * max(1, -(-len(rows) // 64)), labels.shape[1]), np.uint8)
    for bit in range(8):
        every_eighth = labels[rows[bit::8]]
        octets[: len(every_eighth)] |= every_eighth * np.uint8(1 << bit)
    return np.ascontiguousarray(octets.T).view(np.uint64)


def _first_occurrences(packed: NDArray[np.uint64]) -> NDArray[np.intp]:
    """The positions of the rows that repeat no earlier row."""
    whole_rows = np.ascontiguousarray(packed).view(f"V{8 * packed.shape[1]}").ravel()
    return np.sort(np.unique(whole_rows, return_index=True)[1])


def _as_booleans(matrix: ArrayLike) -> NDArray[np.bool_]:
    layout = "A class is a table with one row for each hypothesis and one column for each point"
    try:
        values = np.asarray(unmasked(matrix))
    except ValueError:
        raise ValueError(f"{layout}, but these rows differ in length.") from None
    if values.ndim != 2:
        raise ValueError(f"{layout}, got an array of shape {values.shape}.")
    if values.dtype == bool:
        return values
    if values.dtype == object:
        # pandas' missing value cannot be compared, so anything but a number becomes NaN.
        is_number = np.frompyfunc(lambda cell: isinstance(cell, int | float | np.generic), 1, 1)
        comparable = np.where(is_number(values).astype(bool), values, np.nan)
    else:
        comparable = values
    positive, minus = comparable == 1, comparable == -1
    valid = positive | (minus if minus.any() else comparable == 0)
    if not valid.all():
        row, column = np.unravel_index(valid.argmin(), valid.shape)
        raise ValueError(
            f"Row {row}, column {column} of the class holds {values.item(row, column)!r}; "
            "write every label as 0/1, or as a boolean, or as -1/+1."
        )
    return positive


def _names(names: Iterable[Any] | None, count: int, kind: str) -> Sequence[Any]:
    if names is None:
        return range(count)
    listed = tuple(names)
    if len(listed) != count:
        raise ValueError(f"The class has {count} {kind}, but {len(listed)} names for them.")
    return listed
