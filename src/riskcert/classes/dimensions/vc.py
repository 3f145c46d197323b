"""The VC dimension of a class."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.dimensions._bits import PAUSED, YES
from riskcert.classes.dimensions._growth_kernel import greedy_sets
from riskcert.classes.dimensions._vc_kernel import chosen, new_stack, search
from riskcert.classes.dimensions.search import (
    STEP_WORK,
    Attempt,
    Dimension,
    deadline_after,
    improvements,
    last_step,
)
from riskcert.classes.hypotheses.finite import FiniteClass, as_finite_class, pack_columns
from riskcert.classes.hypotheses.infinite import InfiniteClass


def vc_dimension(
    hypotheses: FiniteClass | InfiniteClass, time_limit: float | None = None
) -> Dimension[list[int]]:
    """The size of the largest set of points that the class labels in every possible way.

    Parameters
    ----------
    time_limit
        Seconds after which, as on Ctrl-C, the result holds the bounds proven so far.

    Returns
    -------
    Dimension
        Its witness lists the positions of a shattered set.

    Examples
    --------
    >>> vc_dimension(FiniteClass([[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1]])).value
    2
    """
    deadline = deadline_after(time_limit)
    if isinstance(hypotheses, InfiniteClass):
        return Dimension(hypotheses.vc, hypotheses.vc, None)
    hypotheses = as_finite_class(hypotheses)
    if not len(hypotheses):
        return Dimension(-1, -1, None)
    known: Dimension[list[int]] = Dimension(0, len(hypotheses).bit_length() - 1, [])
    return last_step(_steps(hypotheses, known), known, deadline, "VC dimension")


def _steps(hypotheses: FiniteClass, known: Dimension[list[int]]) -> Iterator[Dimension[list[int]]]:
    yield known
    # The search tries every set of early points first, which a greedy start often spares it.
    for points, labellings in greedy_sets(hypotheses):
        if labellings < 2 ** (known.lower + 1):
            break
        known = replace(known, lower=len(points), witness=points)
        yield known
    if not known.exact:
        yield from improvements(known, partial(_find_set, hypotheses, _sorted_columns(hypotheses)))


def _sorted_columns(hypotheses: FiniteClass) -> NDArray[np.uint64]:
    """Pack the columns with the rows in dictionary order.

    The search only ever looks back at earlier points, so the rows that it can no longer
    tell apart end up side by side, where they are cheap to merge.
    """
    rows = np.packbits(hypotheses.matrix, axis=1)[hypotheses.distinct]
    order = np.argsort(rows.view(f"V{rows.shape[1]}").ravel())
    return pack_columns(hypotheses.matrix, hypotheses.distinct[order])


def _find_set(
    hypotheses: FiniteClass, columns: NDArray[np.uint64], size: int
) -> Attempt[list[int]]:
    rows, points = len(hypotheses), hypotheses.informative
    ones = np.bitwise_count(columns).sum(axis=1, dtype=np.int64)
    points = points[np.minimum(ones, rows - ones)[points] >= 2 ** (size - 1)]
    if len(points) < size:
        return None
    stack = new_stack(columns[points], ones[points], rows, size)
    while (answer := search(stack, size, STEP_WORK)) == PAUSED:
        yield
    return sorted(points[chosen(stack)].tolist()) if answer == YES else None
