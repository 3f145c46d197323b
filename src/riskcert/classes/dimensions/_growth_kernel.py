"""Branch and bound for the set of points that gets the most labellings."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.dimensions._bits import NO, PAUSED, U, inlined, kernel
from riskcert.classes.hypotheses.storage import LabelTable, SparseTable

Integers = NDArray[np.int64]

_GREEDY_LABELS = 2**23
# A random point of a sparse class splits off almost nothing, so only so many are tried.
_COMMONEST = 64


class Stack(NamedTuple):
    """Level k has chosen k points, in rising order."""

    parts: NDArray[np.uint32]  # level, hypothesis: which labelling of the points it gives
    counts: Integers  # level: how many labellings there are
    halves: Integers
    following: Integers  # level: the next point to try
    top: Integers
    best: Integers  # the most labellings so far, then the points that get them


def new_stack(rows: int, size: int, to_beat: int) -> Stack:
    """Prepare a search for ``size`` points with more than ``to_beat`` labellings."""
    return Stack(
        parts=np.zeros((size + 1, rows), np.uint32),
        counts=np.ones(size + 1, np.int64),
        halves=np.empty(2 * rows, np.int64),
        following=np.zeros(size + 1, np.int64),
        top=np.zeros(1, np.int64),
        best=np.array([to_beat, *[0] * size], np.int64),
    )


def greedy_sets(table: LabelTable) -> Iterator[tuple[list[int], int]]:
    """Add one good point after another, giving the points and their number of labellings."""
    points, rows = table.informative, len(table.distinct)
    chosen: list[int] = []
    stack, generator = new_stack(rows, 1, 0), np.random.default_rng(0)
    count = 1 + _GREEDY_LABELS // rows
    if isinstance(table, SparseTable):
        points = points[np.argsort(-table.ones[points], kind="stable")[: max(count, _COMMONEST)]]
    while stack.counts[0] < rows and len(chosen) < len(points):
        # In a large class each step tries a sample of the points.
        tried = points[np.sort(generator.permutation(len(points))[:count])]
        best = _extend_greedily(stack, table.distinct_columns(tried).view(np.uint8))
        chosen.append(int(tried[best]))
        yield sorted(set(chosen)), int(stack.counts[0])


@inlined
def _count_halves(s: Stack, level: int, labels: NDArray[np.uint8], most: int) -> int:
    """Split the parts by a point, and add up the halves' sizes, each capped at ``most``."""
    parts, halves = s.parts[level], s.halves[: 2 * s.counts[level]]
    for half in range(len(halves)):
        halves[half] = 0
    for row in range(len(parts)):
        halves[U(2) * parts[row] + labels[row]] += 1
    total = 0
    for half in range(len(halves)):
        total += min(halves[half], most)
    return total


@inlined
def _choose(s: Stack, level: int, labels: NDArray[np.uint8], into: int) -> None:
    """Number the halves just counted as the parts of the level ``into``."""
    parts, below, halves, count = s.parts[level], s.parts[into], s.halves, 0
    for half in range(2 * s.counts[level]):
        halves[half], count = count, count + (halves[half] > 0)
    for row in range(len(parts)):
        below[row] = halves[U(2) * parts[row] + labels[row]]
    s.counts[into] = count


@kernel
def _extend_greedily(s: Stack, labels: NDArray[np.uint8]) -> int:
    """Refine level 0 by the point that adds most labellings, or else leaves them most even."""
    best, most, least_spread = 0, 0, 0
    for point in range(len(labels)):
        count, spread = _count_halves(s, 0, labels[point], 1), 0
        for half in range(2 * s.counts[0]):
            spread += s.halves[half] ** 2
        if count > most or (count == most and spread < least_spread):
            best, most, least_spread = point, count, spread
    _count_halves(s, 0, labels[best], 1)
    _choose(s, 0, labels[best], 0)
    return best


@kernel
def search(s: Stack, labels: NDArray[np.uint8], ceilings: Integers, work: int) -> int:
    """Work on; NO means that nothing beats ``best``. No k points get over ``ceilings[k]``."""
    level, size = s.top[0], len(s.best) - 1
    while s.best[0] < ceilings[size]:
        point, left = s.following[level], size - level
        if point + left > len(labels):
            if level == 0:
                break
            level -= 1
            continue
        if work <= 0:
            s.top[0] = level
            return PAUSED
        work -= labels.shape[1] + 8
        s.following[level] += 1
        reach = _count_halves(s, level, labels[point], ceilings[left - 1])
        if reach > s.best[0] and left == 1:
            s.best[0] = reach
            for chosen in range(size):
                s.best[1 + chosen] = s.following[chosen] - 1
        elif reach > s.best[0]:
            _choose(s, level, labels[point], level + 1)
            level += 1
            s.following[level] = point + 1
    return NO
