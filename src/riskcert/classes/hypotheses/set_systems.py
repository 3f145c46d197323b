"""Lists of sets, and the neighbourhoods of a graph, as sparse tables."""

from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from riskcert.classes.hypotheses.bits import Positions
from riskcert.classes.hypotheses.samples import is_missing
from riskcert.classes.hypotheses.storage import LabelTable, ones_at, table_of_ones


def holds_sets(rows: Any) -> bool:
    """Whether these are the hypotheses as sets of points, rather than as rows of labels."""
    listed = isinstance(rows, Sequence | Set | Mapping) and len(rows) > 0
    values = rows.values() if isinstance(rows, Mapping) else rows
    return listed and all(isinstance(row, Set) for row in values)


def table_of_sets(
    sets: Iterable[Iterable[Any]], points: Iterable[Any] | None
) -> tuple[LabelTable, Sequence[Any]]:
    """A row for each set, and the points: those given, or else all that occur."""
    members = [tuple(each) for each in sets]
    columns, names = _numbered(list(chain.from_iterable(members)), points)
    rows = np.repeat(np.arange(len(members)), [len(each) for each in members])
    return table_of_ones(ones_at(rows, columns, (len(members), len(names)))), names


def table_of_neighbourhoods(
    edges: Any, vertices: Iterable[Any] | None
) -> tuple[LabelTable, Sequence[Any]]:
    """A row for each vertex, with ones at itself and its neighbours; and the vertices."""
    names: Sequence[Any]
    if sparse.issparse(edges):
        names = range(edges.shape[0]) if vertices is None else tuple(vertices)
        if edges.shape != (len(names), len(names)):
            raise ValueError(
                f"An adjacency matrix needs a row and a column for each of the {len(names)} "
                f"vertices, got the shape {edges.shape}."
            )
        starts, ends = edges.nonzero()
    else:
        if hasattr(edges, "nodes") and hasattr(edges, "edges"):
            edges, vertices = edges.edges(), edges.nodes if vertices is None else vertices
        numbers, names = _numbered(_ends_of(edges), vertices)
        starts, ends = numbers[::2], numbers[1::2]
    own = np.arange(len(names))
    rows, columns = np.concatenate([starts, ends, own]), np.concatenate([ends, starts, own])
    return table_of_ones(ones_at(rows, columns, (len(names), len(names)))), names


def _ends_of(edges: Any) -> list[Any]:
    ends: list[Any] = []
    rows = np.asarray(edges, object).tolist() if hasattr(edges, "shape") else edges
    for number, edge in enumerate(rows):
        if isinstance(edge, str) or not hasattr(edge, "__len__") or len(edge) != 2:
            raise ValueError(
                f"Edge {number} must be a pair of vertices, got {edge!r:.60}. Leave out any "
                "weights, and give an adjacency matrix as a SciPy sparse array."
            )
        ends += edge
    return ends


def _numbered(values: list[Any], given: Iterable[Any] | None) -> tuple[Positions, Sequence[Any]]:
    """The position of each value among the given names, or among the distinct values in order."""
    names = list(dict.fromkeys(values) if given is None else given)
    if any(map(is_missing, names)):
        raise ValueError("A point or vertex is missing (None or NaN); drop it, or give it a name.")
    if given is None:
        with suppress(TypeError):
            names = sorted(names)
    positions = {name: at for at, name in enumerate(names)}
    if len(positions) < len(names):
        repeated = next(name for at, name in enumerate(names) if positions[name] != at)
        raise ValueError(f"The point {repeated!r} is listed twice; list each point once.")
    try:
        return np.fromiter(map(positions.__getitem__, values), np.intp, len(values)), names
    except KeyError as error:
        raise ValueError(f"{error.args[0]!r} is not among the points that were given.") from None
