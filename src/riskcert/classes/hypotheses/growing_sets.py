"""A set that never changes, to which a point can be added without copying all of it."""

from typing import Any

# Pieces of falling size. Equal ones merge like the digits of a binary counter, so that a point
# is copied only about log2(n) times.
GrowingSet = tuple[frozenset[Any], ...]


def added(pieces: GrowingSet, x: Any) -> GrowingSet:
    last = frozenset([x])
    while pieces and len(pieces[-1]) <= len(last):
        pieces, last = pieces[:-1], pieces[-1] | last
    return (*pieces, last)


def holds(pieces: GrowingSet, x: Any) -> bool:
    return any(x in piece for piece in pieces)
