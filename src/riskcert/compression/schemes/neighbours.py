"""Condensed nearest neighbours (Hart, 1968)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from riskcert.classes.hypotheses.samples import real_rows
from riskcert.compression.scheme import Constant, Kept, Predictor, Scheme, as_sample, keep


class _Nearest:
    """For each query, the nearest of the rows offered so far; the lowest rank wins a tie."""

    def __init__(self, queries: np.ndarray) -> None:
        self.columns = np.ascontiguousarray(queries.T)
        self.distance = np.full(len(queries), np.inf)
        self.rank = np.full(len(queries), np.iinfo(np.intp).max)

    def offer(self, point: np.ndarray, rank: int) -> None:
        # Summed column by column, so that not even the last bit depends on the other queries.
        distance = np.zeros_like(self.distance)
        for column, value in zip(self.columns, point, strict=True):
            distance += (column - value) ** 2
        closer = (distance < self.distance) | ((distance == self.distance) & (rank < self.rank))
        self.distance[closer] = distance[closer]
        self.rank[closer] = rank


@dataclass(frozen=True, eq=False)
class NearestNeighbour:
    """Predicts the label of the nearest stored point, the earliest among equals."""

    points: np.ndarray
    labels: np.ndarray

    def predict(self, xs: ArrayLike) -> np.ndarray:
        nearest = _Nearest(real_rows(xs, features=self.points.shape[1]))
        for rank, point in enumerate(self.points):
            nearest.offer(point, rank)
        return self.labels[nearest.rank]


class CondensedNeighbours(Scheme):
    """Cycle through the rows and keep each one that the rows kept so far misclassify.

    Stable: a row that is never kept never changes the store, so the run is the same without it.
    Distances are Euclidean on the columns as given; scale them by constants, not by statistics
    of the sample.
    """

    stable = True

    def compress(self, xs: ArrayLike, ys: ArrayLike) -> Kept:
        xs, ys = as_sample(xs, ys)
        points = real_rows(xs)
        _, codes = np.unique(ys, return_inverse=True)
        nearest = _Nearest(points)
        stored = np.zeros(len(ys), dtype=bool)
        wrong, cursor = np.arange(len(ys)), 0
        while wrong.size:
            row = int(wrong[np.searchsorted(wrong, cursor) % len(wrong)])
            stored[row], cursor = True, row + 1
            nearest.offer(points[row], row)
            wrong = np.flatnonzero((codes[nearest.rank] != codes) & ~stored)
        return keep(xs, ys, np.flatnonzero(stored))

    def reconstruct(self, kept: Kept) -> Predictor:
        kept = Kept.of(kept)
        return NearestNeighbour(real_rows(kept.xs), kept.ys) if kept else Constant(None)
