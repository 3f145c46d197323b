"""Dimensions straight from their definitions: the plain twins of the kernels."""

from functools import cache
from itertools import combinations

import numpy as np
from hypothesis import strategies as st


def rows_of(matrix):
    return frozenset(map(tuple, np.asarray(matrix, int).tolist()))


@cache
def plain_littlestone(rows):
    if not rows:
        return -1
    depth = 0
    for x in range(len(next(iter(rows)))):
        ones = frozenset(row for row in rows if row[x])
        if ones and ones != rows:
            depth = max(depth, 1 + min(plain_littlestone(ones), plain_littlestone(rows - ones)))
    return depth


def plain_growth(matrix, n):
    matrix, weights = np.asarray(matrix, int), 2 ** np.arange(n)
    subsets = combinations(range(matrix.shape[1]), n)
    return max(len(set((matrix[:, list(points)] @ weights).tolist())) for points in subsets)


def plain_vc(matrix):
    size = 0
    while size < np.shape(matrix)[1] and plain_growth(matrix, size + 1) == 2 ** (size + 1):
        size += 1
    return size


@st.composite
def matrices(draw, rows=40, points=7):
    """Random classes, sparse and dense, with repeated rows and columns."""
    shape = draw(st.integers(1, rows)), draw(st.integers(1, points))
    density = draw(st.sampled_from([0.1, 0.3, 0.5, 0.8]))
    return np.random.default_rng(draw(st.integers(0, 2**32))).random(shape) < density
