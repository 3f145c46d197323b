"""A finite hypothesis class: a table of labels, one row a hypothesis and one column a point."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.hypotheses import set_systems
from riskcert.classes.hypotheses.bits import Positions, Words, unpack_rows
from riskcert.classes.hypotheses.infinite import InfiniteClass
from riskcert.classes.hypotheses.members import TableRow
from riskcert.classes.hypotheses.points import PointIndex, Position
from riskcert.classes.hypotheses.storage import table_of

if TYPE_CHECKING:
    from riskcert.tabular.files.options import ReadOptions


class FiniteClass:
    """Binary functions on a finite list of points.

    Parameters
    ----------
    matrix
        One row for each hypothesis and one column for each point, holding 0/1, booleans
        or -1/+1. A pandas frame also gives the names. Rows may repeat. A SciPy sparse matrix
        stays sparse, and so does a list of sets, which is read as by `from_sets`.
    points, hypotheses
        Names for the columns and the rows; by default their positions. A sample gives a point
        by its position or its name. Where a whole number could be either, it is refused until
        `by_name` or `by_position` says which. Witnesses always hold positions.

    Attributes
    ----------
    within
        An infinite class of which this one is known to be a part, or None.
    origin
        Words for how the rows were made, if they were not given as labels.

    Examples
    --------
    >>> len(FiniteClass([[0, 0], [0, 1], [0, 1]]))
    2
    """

    within: InfiniteClass | None = None
    origin = ""

    def __init__(
        self,
        matrix: Any,
        *,
        points: Iterable[Any] | None = None,
        hypotheses: Iterable[Any] | None = None,
    ) -> None:
        as_sets = set_systems.holds_sets(matrix)
        if as_sets:
            if isinstance(matrix, Mapping):
                matrix, hypotheses = matrix.values(), matrix if hypotheses is None else hypotheses
            matrix, points = set_systems.table_of_sets(matrix, points)
        self.table = table_of(matrix)
        if hasattr(matrix, "columns") and matrix is not self.table:
            points = matrix.columns if points is None else points
            hypotheses = getattr(matrix, "index", None) if hypotheses is None else hypotheses
        self.points = _names(points, self.shape[1], "points")
        self.hypotheses = _names(hypotheses, self.shape[0], "hypotheses")
        self.index = PointIndex(self.points, "name" if as_sets else None)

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

    @classmethod
    def from_sets(
        cls,
        sets: Mapping[Any, Iterable[Any]] | Iterable[Iterable[Any]],
        points: Iterable[Any] | None = None,
    ) -> "FiniteClass":
        """Each hypothesis lists the points that it labels 1. Samples give points by name.

        The points are by default all that occur, in sorted order. The keys of a mapping name the
        hypotheses.
        """
        names, listed = (sets, sets.values()) if isinstance(sets, Mapping) else (None, sets)
        table, points = set_systems.table_of_sets(listed, points)
        return cls(table, points=points, hypotheses=names).by_name()

    @classmethod
    def from_graph(
        cls,
        edges: Any,
        vertices: Iterable[Any] | None = None,
        *,
        options: "ReadOptions | None" = None,
    ) -> "FiniteClass":
        """The closed neighbourhoods of a graph: each vertex, together with its neighbours.

        Parameters
        ----------
        edges
            Pairs of vertices, a sparse adjacency matrix, a NetworkX graph, or the path of an edge
            list. Directions, loops and repeats are ignored.
        vertices
            By default all that occur, in sorted order or a NetworkX graph's own. Samples give them
            by name.

        Examples
        --------
        >>> FiniteClass.from_graph([("a", "b"), ("b", "c")]).matrix.astype(int).tolist()
        [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
        """
        if isinstance(edges, str | PathLike):
            from riskcert.classes.hypotheses.edge_lists import read_edges  # pandas is slow to load

            edges = read_edges(edges, options)
        table, names = set_systems.table_of_neighbourhoods(edges, vertices)
        graph = cls(table, points=names, hypotheses=(f"N[{name}]" for name in names)).by_name()
        graph.origin = "the closed neighbourhoods of a graph"
        return graph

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

    def by_name(self) -> "FiniteClass":
        """The same class, for samples that give each point by its name."""
        return self._reading("name")

    def by_position(self) -> "FiniteClass":
        """The same class, for samples that give each point by its column position."""
        return self._reading("position")

    def _reading(self, by: Literal["name", "position"]) -> "FiniteClass":
        same = copy(self)
        same.index = PointIndex(self.points, by)
        return same

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns as given. ``len()`` counts the distinct functions instead."""
        return self.table.shape

    @cached_property
    def matrix(self) -> NDArray[np.bool_]:
        """The labels as read-only booleans, with the rows as given. It takes a byte a label."""
        labels = unpack_rows(self.packed, self.shape[1])
        labels.flags.writeable = False
        return labels

    @property
    def packed(self) -> Words:
        """The rows as 64-bit words: point ``j`` is bit ``j % 64`` of word ``j // 64``."""
        return self.table.packed

    @property
    def distinct(self) -> Positions:
        """The position of the first row of each distinct function, in order."""
        return self.table.distinct

    def position(self, x: Any) -> Position:
        """The column of a point."""
        return self.index.position(x)

    def positions(self, X: Any) -> Positions:
        """The columns of a sample of points."""
        return self.index.positions(X)

    def member(self, row: int) -> TableRow:
        """The hypothesis in this row, as a predictor."""
        return TableRow(row, self.hypotheses[row], self.table.row(row), self.index)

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


def _names(names: Iterable[Any] | None, count: int, kind: str) -> Sequence[Any]:
    if names is None:
        return range(count)
    listed = tuple(names)
    if len(listed) != count:
        raise ValueError(f"The class has {count} {kind}, but {len(listed)} names for them.")
    return listed
