"""The growth function: the most labellings that a class gives any n points."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from riskcert._util.arguments import whole_number
from riskcert.classes.dimensions._bits import PAUSED
from riskcert.classes.dimensions._growth_kernel import greedy_sets, new_stack, search
from riskcert.classes.dimensions.search import STEP_WORK, Dimension, deadline_after, last_step
from riskcert.classes.dimensions.vc import vc_dimension
from riskcert.classes.hypotheses.finite import FiniteClass, as_finite_class
from riskcert.classes.hypotheses.infinite import sauer
from riskcert.classes.hypotheses.points import Position

# The exact search takes a byte for each label, and could never finish on more.
_SEARCHED_LABELS = 2**28


@dataclass(frozen=True)
class Growth:
    """The growth function at ``n`` lies from ``lower`` to ``upper``, and is at most ``sauer``.

    Attributes
    ----------
    witness
        The positions of at most ``n`` points that get ``lower`` labellings.
    """

    n: int
    lower: int
    upper: int
    sauer: int
    witness: tuple[int, ...]

    @property
    def exact(self) -> bool:
        """Whether the two ends meet."""
        return self.lower == self.upper


def growth_function(
    hypotheses: FiniteClass,
    up_to: int | None = None,
    time_limit: float | None = None,
    *,
    effort: float = math.inf,
    vc: Dimension[list[int]] | None = None,
) -> list[Growth]:
    """The growth function at 0, 1, ..., ``up_to`` points (by default all), beside Sauer's bound.

    Parameters
    ----------
    time_limit
        Seconds after which, as on Ctrl-C, the result holds the bounds proven so far.
    effort
        A limit on the labels read, which unlike a time gives the same result on every machine.
    vc
        The result of `vc_dimension` on this class, to save computing it again.

    Examples
    --------
    >>> [row.upper for row in growth_function(FiniteClass([[0, 0], [0, 1], [1, 1]]))]
    [1, 2, 3]
    """
    deadline, hypotheses = deadline_after(time_limit), as_finite_class(hypotheses)
    up_to = hypotheses.shape[1] if up_to is None else whole_number(up_to, "up_to", 0)
    if not len(hypotheses):
        return [Growth(n, 0, 0, 0, ()) for n in range(up_to + 1)]
    if vc is None:
        vc = vc_dimension(hypotheses, None if time_limit is None else time_limit / 2)
    table = _from_dimension(vc, len(hypotheses), up_to)
    last_step(_improve(table, hypotheses, effort), None, deadline, "Growth function")
    _tighten_by_neighbours(table)
    return table


def _from_dimension(vc: Dimension[list[int]], size: int, up_to: int) -> list[Growth]:
    table = []
    for n in range(up_to + 1):
        shattered, bound = tuple(vc.witness or ())[:n], sauer(n, int(vc.upper))
        table.append(Growth(n, 2 ** len(shattered), min(size, bound), bound, shattered))
    return table


def _tighten_by_neighbours(table: list[Growth]) -> None:
    """One more point never loses a labelling, and at most doubles them."""
    for n in range(1, len(table)):
        before = table[n - 1]
        table[n] = replace(table[n], upper=min(table[n].upper, 2 * before.upper))
        _raise_lower(table, n, before.lower, before.witness)


def _raise_lower(table: list[Growth], n: int, count: int, points: Sequence[int] | NDArray) -> None:
    if count > table[n].lower:
        table[n] = replace(table[n], lower=int(count), witness=tuple(sorted(map(Position, points))))


def _improve(table: list[Growth], hypotheses: FiniteClass, effort: float) -> Iterator[None]:
    """Tighten the table in place, yielding between steps of work."""
    yield
    points, rows = hypotheses.table.informative, len(hypotheses)
    for n in range(len(points), len(table)):
        _raise_lower(table, n, rows, points)
    sizes = range(1, min(len(table), len(points)))
    for n, (chosen, count) in zip(sizes, greedy_sets(hypotheses.table), strict=False):
        _raise_lower(table, n, count, chosen)
        yield
    if len(points) * rows > _SEARCHED_LABELS:
        return
    labels = hypotheses.table.distinct_columns(points).view(np.uint8)
    _tighten_by_neighbours(table)
    for n in sizes:
        if table[n].exact:
            continue
        _tighten_by_neighbours(table)
        ceilings = np.array([row.upper for row in table], np.int64)
        stack, answer = new_stack(rows, n, table[n].lower), PAUSED
        while answer == PAUSED:
            if effort <= 0:
                return
            answer, effort = search(stack, labels, ceilings, STEP_WORK), effort - STEP_WORK
            _raise_lower(table, n, stack.best[0], points[stack.best[1:]])
            yield
        table[n] = replace(table[n], upper=table[n].lower)
