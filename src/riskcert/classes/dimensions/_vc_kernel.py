"""Decide whether a class shatters a set of a given size.

The points chosen so far cut the hypotheses into parts. With r points still to choose, any
two of them must cut every part into four pieces of at least 2**(r - 2) hypotheses. That
makes a graph on the candidates in which the r points are a clique, so the search borrows
from clique solvers: a level inherits the missing edges of the level above, and a greedy
colouring shows when no clique can be large enough. The stack is explicit, so it can pause.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskcert._util.popcount import popcount
from riskcert.classes.dimensions._bits import (
    NO,
    ONE,
    PAUSED,
    YES,
    ZERO,
    U,
    inlined,
    kernel,
    low_bits,
    lowest_bit,
    plan_squeeze,
    signed,
    squeeze,
)

Words = NDArray[np.uint64]
Counts = NDArray[np.uint32]

# Fields of a level's state: its candidates, the next one to try, its first unopened part,
# and the first free word of its labels and of its masks.
_COUNT, _NEXT, _UNOPENED, _FREE, _FREE_MASK = range(5)
# Fields of a part: where its labels start, their words for each point, its hypotheses,
# where its mask starts, and twice the number of its parent plus the label that leads here.
_BASE, _LENGTH, _SIZE, _MASK, _ORIGIN = range(5)
# A level keeps at most this many bits of its graph; a forgotten edge is just tested again.
_GRAPH_BITS = 2**27
_SORTED_PARTS = 64


class Stack(NamedTuple):
    """Level k has chosen k points. Its parts are numbered from 2**k to 2**(k + 1) - 1."""

    labels: Words  # an equal share for each level, in which parts lay out their own copies
    masks: Words  # level, word: which bits of its labels belong to each part
    parts: NDArray[np.int64]
    ones: Counts  # part, candidate: how many of its hypotheses label it 1
    both: Counts  # part, candidate: how many also give 1 to the point being tried
    points: Counts  # level, candidate: its number on level 0
    above: Counts  # level, candidate: its number on the level above
    colours: Counts
    edges: Words  # level, candidate: a bit for each earlier candidate that it is joined to
    alive: Counts
    picked: Words
    pending: Words
    ranking: NDArray[np.int32]
    state: NDArray[np.int64]
    top: NDArray[np.int64]


def new_stack(
    labels: Words, ones: NDArray[np.int64], rows: int, goal: int, last_from: int
) -> Stack:
    """Prepare a search for ``goal >= 2`` points, given the labels as (point, word).

    Sets that lie wholly before the point ``last_from`` are passed over.
    """
    (count, words), levels = labels.shape, goal - 1
    # Only a part of over two words is copied, and its sibling: that bounds both kinds of room.
    stack = Stack(
        labels=np.empty(levels * count * 3 * words, np.uint64),
        masks=np.empty((levels, 3 * words + 2 ** (levels + 1)), np.uint64),
        parts=np.empty((2**levels, 5), np.int64),
        ones=np.empty((2**levels, count), np.uint32),
        both=np.empty((2**levels, count), np.uint32),
        points=np.empty((levels, count), np.uint32),
        above=np.empty((levels, count), np.uint32),
        colours=np.empty((levels, count), np.uint32),
        edges=np.empty((levels, min(count, _GRAPH_BITS // count) + 1, count // 64 + 1), np.uint64),
        alive=np.empty(count, np.uint32),
        picked=np.empty(words, np.uint64),
        pending=np.empty(count, np.uint64),
        ranking=np.empty(2**levels, np.int32),
        state=np.zeros((levels, 5), np.int64),
        top=np.zeros(1, np.int64),
    )
    stack.labels[: labels.size] = labels.ravel()
    stack.masks[0, :words] = 2**64 - 1
    stack.masks[0, words - 1] >>= U(-rows % 64)
    stack.parts[1] = 0, words, rows, 0, 0
    stack.ones[1], stack.points[0] = ones, np.arange(count)
    stack.state[0, _COUNT], stack.state[0, _UNOPENED] = count, 2
    # The points passed over count as all joined, each with a colour of its own.
    stack.state[0, _NEXT], stack.edges[0, :last_from] = last_from, 2**64 - 1
    stack.colours[0, :last_from] = np.minimum(np.arange(last_from), 63)
    return stack


def chosen(stack: Stack) -> list[int]:
    """The shattered points, after the search has said YES."""
    tried = [points[at - 1] for points, at in zip(stack.points, stack.state[:, _NEXT], strict=True)]
    return [int(point) for point in (*tried, stack.points[-1, stack.alive[0]])]


@inlined
def _drop_repeats(s: Stack, level: int, part: int) -> int:
    """Unmask each hypothesis that the candidates cannot tell from the one before it."""
    base, length = U(s.parts[part, _BASE]), U(s.parts[part, _LENGTH])
    masks, points, new = s.masks[level, s.parts[part, _MASK] :], s.points[level], s.picked
    for word in range(length):
        new[word] = masks[word] & (ZERO - masks[word])
    for index in range(s.state[level, _COUNT]):
        at = base + points[index] * length
        for word in range(length):
            labels = s.labels[at + word] & masks[word]
            # The carry takes each label across the gap in the mask to the next hypothesis.
            new[word] |= labels ^ ((labels << ONE) + ~masks[word])
    size = 0
    for word in range(length):
        masks[word] &= new[word]
        size += popcount(masks[word])
    return size


@kernel
def _lay_out(s: Stack, level: int, part: int) -> None:
    """Give the part its own copy of the candidates' labels, with no gaps and few repeats."""
    count, points, ones = s.state[level, _COUNT], s.points[level], s.ones[part]
    masks = s.masks[level, s.parts[part, _MASK] :]
    size = _drop_repeats(s, level, part)
    source, before = U(s.parts[part, _BASE]), U(s.parts[part, _LENGTH])
    base, length = U(s.state[level, _FREE]), U((size + 63) >> 6)
    pending, filled = s.pending, 0
    for index in range(count):
        ones[index], pending[index] = 0, ZERO
    for word in range(before):
        mask = masks[word]
        if not mask:
            continue
        moves, shift, into = plan_squeeze(mask), U(filled & 63), base + U(filled >> 6)
        filled += popcount(mask)
        full = shift + U(popcount(mask)) >= U(64)
        for index in range(count):
            kept = squeeze(s.labels[source + points[index] * before + word] & mask, moves)
            ones[index] += popcount(kept)
            joined = pending[index] | (kept << shift)
            s.labels[into + points[index] * length] = joined
            pending[index] = (kept >> ONE) >> (U(63) - shift) if full else joined
    for index in range(count if size & 63 else 0):
        s.labels[base + points[index] * length + length - ONE] = pending[index]
    for word in range(signed(length)):
        masks[word] = low_bits(size - 64 * word)
    s.parts[part, _BASE], s.parts[part, _LENGTH], s.parts[part, _SIZE] = base, length, size
    s.state[level, _FREE] += signed(length) * len(points)


@inlined
def _open(s: Stack, level: int, part: int) -> None:
    """Work out a part from its parent. Most levels fail before they need all their parts."""
    parent, label = U(s.parts[part, _ORIGIN] >> 1), s.parts[part, _ORIGIN] & 1
    base, length = s.parts[parent, _BASE], s.parts[parent, _LENGTH]
    point = s.state[level - 1, _NEXT] - 1
    own, positive = U(base + length * s.points[level - 1, point]), s.ones[parent, point]
    s.parts[part, _SIZE] = positive if label else s.parts[parent, _SIZE] - positive
    source, place = U(s.parts[parent, _MASK]), s.state[level, _FREE_MASK]
    flip = U(label) - ONE
    for word in range(U(length)):
        side = s.labels[own + word] ^ flip
        s.masks[level, U(place) + word] = s.masks[level - 1, source + word] & side
    ones, above = s.ones[part], s.above[level]
    for index in range(s.state[level, _COUNT]):
        both = s.both[parent, above[index]]
        ones[index] = both if label else s.ones[parent, above[index]] - both
    s.parts[part, _BASE], s.parts[part, _LENGTH], s.parts[part, _MASK] = base, length, place
    s.state[level, _UNOPENED] += 1
    # A copy pays if the part is spread thin, and there are levels or many pairs still to come.
    lasting = level + 1 < len(s.state) or s.state[level, _COUNT] >= 32
    if lasting and length > max(2, (s.parts[part, _SIZE] + 63) >> 6):
        _lay_out(s, level, part)
    s.state[level, _FREE_MASK] += s.parts[part, _LENGTH]


@inlined
def _inherit(s: Stack, level: int, point: int) -> int:
    """List the earlier candidates that were joined to this one on the level above."""
    alive, above = s.alive, s.above[level]
    if level == 0 or above[point] >= s.edges.shape[1] - 1:
        for other in range(point):
            alive[other] = other
        return point
    edges, count = s.edges[level - 1, above[point]], 0
    for other in range(point):
        alive[U(count)] = other
        bit = U(above[other])
        count += signed((edges[bit >> U(6)] >> (bit & U(63))) & ONE)
    return count


@inlined
def _count_shared(s: Stack, level: int, part: int, point: int, count: int) -> None:
    """For each live candidate, count the part's hypotheses that give 1 to it and to the point."""
    alive, points, labels, picked = s.alive, s.points[level], s.labels, s.picked
    base, length = U(s.parts[part, _BASE]), U(s.parts[part, _LENGTH])
    masks, mask, own = s.masks[level], U(s.parts[part, _MASK]), base + points[point] * length
    both = s.both[part]
    if length <= U(2):
        last = length - ONE
        first, second = masks[mask] & labels[own], masks[mask + last] & labels[own + last]
        second &= ZERO - last
        for index in range(U(count)):
            at = base + points[alive[index]] * length
            both[alive[index]] = popcount(first & labels[at]) + popcount(second & labels[at + last])
        return
    for word in range(length):
        picked[word] = masks[mask + word] & labels[own + word]
    for index in range(U(count)):
        at, shared = base + points[alive[index]] * length, 0
        for word in range(length):
            shared += popcount(picked[word] & labels[at + word])
        both[alive[index]] = shared


@inlined
def _filter(s: Stack, part: int, point: int, count: int, need: int) -> int:
    """Keep the candidates that, together with this point, cut the part in four."""
    alive, ones, both = s.alive, s.ones[part], s.both[part]
    positive = signed(ones[point])
    negative, kept = s.parts[part, _SIZE] - positive, 0
    for index in range(U(count)):
        other = alive[index]
        shared = signed(both[other])
        rest = signed(ones[other]) - shared
        if min(min(shared, positive - shared), min(rest, negative - rest)) >= need:
            alive[U(kept)] = other
            kept += 1
    return kept


@inlined
def _join(s: Stack, level: int, point: int, count: int) -> int:
    """Record the point's edges and colour; return a bound on any clique among its neighbours."""
    edges, colours = s.edges[level, min(point, s.edges.shape[1] - 1)], s.colours[level]
    for word in range((point >> 6) + 1):
        edges[word] = ZERO
    used = ZERO
    for index in range(count):
        other = U(s.alive[index])
        edges[other >> U(6)] |= ONE << (other & U(63))
        used |= ONE << U(colours[other])
    # Points that run out of colours share the last one, but 63 exceeds every goal.
    colours[point] = min(lowest_bit(~used), 63)
    return 63 if used >> U(63) else popcount(used)


@inlined
def _push(s: Stack, level: int, point: int, count: int) -> None:
    """Choose the point, and make its neighbours the candidates of the level below."""
    below, parts, sizes = level + 1, 2 << level, s.ranking
    for half in range(parts):
        parent = (parts + half) >> 1
        positive = s.ones[parent, point]
        size = positive if half & 1 else s.parts[parent, _SIZE] - positive
        sizes[half] = min(size, 1 << 20) * _SORTED_PARTS + half % _SORTED_PARTS
    # Small parts fail soonest, so they go first.
    ranked = min(parts, _SORTED_PARTS)
    for half in range(parts):
        rank, size = 0 if half < ranked else half, sizes[half]
        for other in range(ranked if half < ranked else 0):
            rank += sizes[other] < size
        s.parts[parts + rank, _ORIGIN] = parts + half
    for index in range(count):
        other = s.alive[index]
        s.above[below, index], s.points[below, index] = other, s.points[level, other]
    s.state[below, _COUNT], s.state[below, _NEXT], s.state[below, _UNOPENED] = count, 0, parts
    s.state[below, _FREE], s.state[below, _FREE_MASK] = below * (len(s.labels) // len(s.state)), 0


@kernel
def search(s: Stack, goal: int, work: int) -> int:
    """Work on for about ``work`` words."""
    level = s.top[0]
    while work > 0:
        point, left = s.state[level, _NEXT], goal - level
        if point == s.state[level, _COUNT]:
            if level == 0:
                return NO
            level -= 1
            continue
        s.state[level, _NEXT] += 1
        count, part = _inherit(s, level, point), 1 << level
        work -= point // 4 + 4
        while count >= left - 1 and part < 2 << level:
            if part == s.state[level, _UNOPENED]:
                _open(s, level, part)
            work -= count * (s.parts[part, _LENGTH] + 4) // 4
            _count_shared(s, level, part, point, count)
            count = _filter(s, part, point, count, 1 << (left - 2))
            part += 1
        if _join(s, level, point, count) >= left - 1:
            if left == 2:
                return YES
            _push(s, level, point, count)
            level += 1
    s.top[0] = level
    return PAUSED
