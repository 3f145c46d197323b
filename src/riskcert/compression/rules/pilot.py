"""Conditions listed from a few pilot rows, which then cost no kept row.

The pilot rows certify nothing, so for the other rows the list is fixed in advance, like further
0/1 columns. That holds only while everything here reads the pilot rows and the table's shape
alone: not even a column that other rows show to be an id may shorten the list.
"""

import math
from collections import Counter
from typing import Literal, NamedTuple

import numpy as np

from riskcert.compression.rules import rowsets
from riskcert.compression.rules.model import ABOVE, AT_MOST, EQUALS, Condition
from riskcert.compression.rules.rowsets import RowSet
from riskcert.compression.rules.table import Table
from riskcert.tabular.cells import as_text, is_missing_mark

# The cut points that a numeric column may list, and the pilot rows, in square roots of n.
# A short list from few rows is cheap; a long one has finer cuts and rarer levels.
_GRIDS = {3: 1, 15: 5}
_ROWS_PER_PILOT_ROW = 12
_MOST_LEVELS = 32
_LEAST_ROWS = 100
_MOST_COLUMNS = 2_000
_MOST_CELLS = 200_000_000
# With the bare seed, the draw would undo a user's own shuffle by that seed.
_PILOT_STREAM = 0x9170


class Route(NamedTuple):
    """One way to certify: the pilot rows set aside, and the conditions that they list.

    It has ``1 / ways`` of the prior, so that the best route may be kept.
    """

    pilot: RowSet = 0
    listed: tuple[Condition, ...] = ()
    grid: int = 0
    ways: int = 1


def plan_routes(table: Table, pilot_rows: int | Literal["auto"], seed: int) -> list[Route]:
    """List the routes to try. With ``"auto"``, the one without pilot rows has half the prior."""
    affordable = table.p <= _MOST_COLUMNS and table.n * table.p <= _MOST_CELLS
    if pilot_rows == 0 or (pilot_rows == "auto" and (table.n < _LEAST_ROWS or not affordable)):
        return [Route()]
    if pilot_rows != "auto":
        if pilot_rows >= table.n:
            raise ValueError(f"pilot_rows={pilot_rows} leaves none of the {table.n:,} rows.")
        if not affordable:
            raise ValueError(
                f"Pilot rows serve tables of up to {_MOST_COLUMNS:,} columns and {_MOST_CELLS:,} "
                f"cells, not {table.n:,} x {table.p:,}. Set pilot_rows=0."
            )
        return _pilot_routes(table, dict.fromkeys(_GRIDS, pilot_rows), seed, len(_GRIDS))
    most = table.n // _ROWS_PER_PILOT_ROW
    sizes = {grid: min(roots * math.isqrt(table.n), most) for grid, roots in _GRIDS.items()}
    routes = _pilot_routes(table, sizes, seed, 2 * len(sizes))
    return [*(route for route in routes if route.listed), Route(ways=2)]


def _pilot_routes(table: Table, sizes: dict[int, int], seed: int, ways: int) -> list[Route]:
    # NumPy promises that RandomState, unlike Generator, keeps its stream in every release.
    ranks = np.random.RandomState([_PILOT_STREAM, seed]).permutation(table.n)
    routes = []
    for grid, size in sizes.items():
        is_pilot = ranks < size
        listed: list[Condition] = []
        for column in range(table.p):
            numbers = table.numbers(column)[is_pilot]
            listed += _levels(table, column, is_pilot, numbers) or _cuts(
                table, column, numbers, grid
            )
        routes.append(Route(rowsets.from_mask(is_pilot), tuple(listed), grid, ways))
    return routes


def _levels(
    table: Table, column: int, is_pilot: np.ndarray, numbers: np.ndarray
) -> list[Condition]:
    """The commonest levels, unless most of the filled pilot cells are numbers."""
    no_number, declared = np.isnan(numbers), table.is_category(column)
    if not (declared or no_number.any()):
        return []
    texts = as_text(table.column(column)[is_pilot])
    words = sum(not is_missing_mark(text) for text in texts[no_number])
    if not declared and words <= len(numbers) - no_number.sum():
        return []
    counts = Counter(texts)
    least = 1 if len(counts) <= min(_MOST_LEVELS, len(texts) / 2) else 2
    common = sorted((-count, text) for text, count in counts.items() if count >= least)
    # Of two levels, each is the negation of the other.
    most = 1 if len(counts) == 2 else _MOST_LEVELS
    return [table.condition(column, EQUALS, text) for _, text in common[:most]]


def _cuts(table: Table, column: int, numbers: np.ndarray, grid: int) -> list[Condition]:
    """Up to ``grid`` pilot cells, evenly spaced by rank."""
    cells = np.sort(numbers[~np.isnan(numbers)])
    tests = (AT_MOST,) if len(cells) == len(numbers) else (AT_MOST, ABOVE)
    if len(cells) and cells[0] == 0:
        cells = cells[cells > 0]  # x = 0 needs no listing
    cuts = np.unique(cells)[:-1]
    if len(cuts) > grid:
        ranks = np.arange(1, grid + 1) * len(cells) // (grid + 1)
        cuts = np.intersect1d(cuts, cells[ranks])
    return [table.condition(column, test, cut + 0.0) for cut in cuts.tolist() for test in tests]
