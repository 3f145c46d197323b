"""Witnesses for the lower end of a dimension, and checkers that share no code with the search."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from riskcert.classes.hypotheses.finite import FiniteClass
from riskcert.classes.hypotheses.points import Position
from riskcert.classes.hypotheses.samples import point_positions


@dataclass(frozen=True)
class ShatteredTree:
    """A complete binary tree of point positions, listed level by level.

    After the point ``points[i]``, the label 0 leads to node ``2 * i + 1`` and the label 1
    to node ``2 * i + 2``. A tree of depth ``d`` has ``2**d - 1`` points.
    """

    points: tuple[int, ...] = field(repr=False)
    depth: int = field(init=False)

    def __post_init__(self) -> None:
        count = len(self.points)
        if count & (count + 1):
            raise ValueError(f"A complete tree has 0, 1, 3, 7, ... points, got {count}.")
        object.__setattr__(self, "depth", count.bit_length())

    def point_after(self, labels: Sequence[int]) -> int:
        """The point that the tree asks about once it has been given these labels."""
        node = 0
        for label in labels:
            node = 2 * node + 1 + (label > 0)
        return Position(self.points[node])


def shatters(hypotheses: FiniteClass, points: Sequence[int]) -> bool:
    """Whether the class gives these points every possible labelling."""
    labels = hypotheses.table.columns(np.array([hypotheses.position(x) for x in points], np.intp))
    if 2 ** len(points) > len(labels):
        return False
    return len(np.unique(labels @ 2 ** np.arange(len(points)))) == 2 ** len(points)


def shatters_tree(hypotheses: FiniteClass, tree: ShatteredTree) -> bool:
    """Whether every path from the root to a leaf agrees with some hypothesis."""
    return len(np.unique(leaves_reached(hypotheses, tree))) == 2**tree.depth


def leaves_reached(hypotheses: FiniteClass, tree: ShatteredTree) -> np.ndarray:
    """Send each hypothesis down the tree by its own labels; leaves count from the left."""
    points = point_positions(tree.points, hypotheses.shape[1])
    rows = np.arange(hypotheses.shape[0])
    nodes = np.zeros_like(rows)
    for _ in range(tree.depth):
        nodes = 2 * nodes + 1 + hypotheses.table.cells(rows, points[nodes])
    return nodes - len(points)
