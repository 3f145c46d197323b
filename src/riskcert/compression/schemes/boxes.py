"""Thresholds, intervals and axis-aligned boxes: each face rests on one kept row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskcert.classes.hypotheses.samples import real_rows
from riskcert.compression.scheme import (
    Constant,
    Kept,
    Pair,
    Predictor,
    Prior,
    Scheme,
    as_sample,
    keep,
)

_SWEEPS = 10


@dataclass(frozen=True, eq=False)
class Box:
    """Predicts ``labels[1]`` where ``lower <= x <= upper`` in every column, else ``labels[0]``."""

    lower: np.ndarray
    upper: np.ndarray
    labels: tuple[Any, Any]

    def predict(self, xs: ArrayLike) -> np.ndarray:
        points = real_rows(xs, features=len(self.lower))
        inside = ((self.lower <= points) & (points <= self.upper)).all(axis=1)
        return np.where(inside, self.labels[1], self.labels[0])


class Boxes(Scheme):
    """Axis-aligned boxes, rebuilt as the smallest box around the kept rows.

    Parameters
    ----------
    labels : pair
        The label outside the box and the label inside it.
    noisy : bool
        If true, search for a box with few errors; the message says which of its faces exist.
        If false, enclose every row that has the inside label. That is stable, and so has the
        sharper bound when some box fits all rows. Both are valid on any data, provided that the
        choice is made before seeing it.
    """

    def __init__(self, labels: tuple[Any, Any] = (0, 1), noisy: bool = True) -> None:
        if len(labels) != 2 or labels[0] == labels[1]:
            raise ValueError(f"labels must be two different labels, got {labels!r}.")
        self.labels = labels
        self.stable = not noisy

    @property
    def noisy(self) -> bool:
        return not self.stable

    def compress(self, xs: ArrayLike, ys: ArrayLike) -> Kept:
        xs, ys = as_sample(xs, ys)
        points, wanted = real_rows(xs), self._has_inside_label(ys)
        faces = self._faces(points.shape[1])
        if self.noisy:
            gains = np.where(wanted, 1, -1)
            inside, faces = self._search(points, gains)
            wanted &= inside & (gains[inside].sum() > 0)
        rows = np.flatnonzero(wanted)
        if not rows.size:
            return keep(xs, ys, [])
        extremes = np.stack([points[rows].argmin(axis=0), points[rows].argmax(axis=0)])
        if not faces.any():
            # One row tells the box without faces from the empty one.
            return keep(xs, ys, rows[:1], self._message(faces))
        return keep(xs, ys, rows[extremes[faces]], self._message(faces))

    def reconstruct(self, kept: Kept) -> Predictor:
        kept = Kept.of(kept)
        if not kept:
            return Constant(self.labels[0])
        points = real_rows(kept.xs)
        faces = self._faces(points.shape[1])
        if kept.message is not None:
            bits = [kept.message >> bit & 1 for bit in range(faces.size)]
            faces = np.array(bits, dtype=bool).reshape(faces.shape)
        lower = np.where(faces[0], points.min(axis=0), -np.inf)
        upper = np.where(faces[1], points.max(axis=0), np.inf)
        return Box(lower, upper, self.labels)

    def prior(self, kept: list[Pair]) -> Prior:
        return 4 ** np.size(kept[0][0]) if self.noisy and kept else {None: 1}

    def _faces(self, columns: int) -> np.ndarray:
        """Which lower (row 0) and upper (row 1) faces a member of the class can have."""
        return np.ones((2, columns), dtype=bool)

    def _message(self, faces: np.ndarray) -> int | None:
        return sum(1 << int(bit) for bit in np.flatnonzero(faces)) if self.noisy else None

    def _search(self, points: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Refit one column's interval at a time; return the rows inside and the faces used."""
        # A face costs about ln n in the bound, so it must remove at least as many errors.
        toll = np.log(len(gains) + 1)
        within = np.ones(points.shape, dtype=bool)
        faces = np.zeros((2, points.shape[1]), dtype=bool)
        for _ in range(_SWEEPS):
            before = within.copy()
            for column, values in enumerate(points.T):
                within[:, column] = True
                rows = within.all(axis=1)
                lower, upper = _best_interval(values[rows], gains[rows], toll)
                within[:, column] = (lower <= values) & (values <= upper)
                faces[:, column] = np.isfinite([lower, upper])
            if np.array_equal(before, within):
                break
        return np.all(within, axis=1), faces

    def _has_inside_label(self, ys: np.ndarray) -> np.ndarray:
        inside = ys == self.labels[1]
        other = ys[~inside & (ys != self.labels[0])]
        if other.size:
            raise ValueError(
                f"The label {other.tolist()[0]!r} is not one of {self.labels!r}. "
                "Name the two labels with labels=(outside, inside)."
            )
        return inside


class Intervals(Boxes):
    """Intervals on one column, rebuilt from their two ends. With ``noisy``, the one that errs
    least. The parameters are those of `Boxes`."""

    max_size = 2

    def prior(self, kept: list[Pair]) -> Prior:
        return {None: 1}

    def _faces(self, columns: int) -> np.ndarray:
        if columns != 1:
            raise ValueError(f"{type(self).__name__} takes one column, got {columns}. Use Boxes.")
        return super()._faces(columns)

    def _message(self, faces: np.ndarray) -> None:
        return None

    def _search(self, points: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, faces = points[:, 0], self._faces(1)
        lower, upper = _best_interval(values, gains, toll=0.0, closed_above=bool(faces[1, 0]))
        return (lower <= values) & (values <= upper), faces


class Thresholds(Intervals):
    """Predict ``labels[1]`` from a threshold upwards, rebuilt from the one row at the threshold.
    The parameters are those of `Boxes`."""

    max_size = 1

    def _faces(self, columns: int) -> np.ndarray:
        return super()._faces(columns) & np.array([[True], [False]])


def _best_interval(
    values: np.ndarray, gains: np.ndarray, toll: float, closed_above: bool = True
) -> tuple[float, float]:
    """Find the interval with the largest sum of gains, less a toll for each finite end."""
    if not values.size:
        return -np.inf, np.inf
    levels, level_of = np.unique(values, return_inverse=True)
    totals = np.concatenate([[0.0], np.cumsum(np.bincount(level_of, weights=gains))])
    opening = totals[:-1] + toll * (np.arange(len(levels)) > 0)
    closing = totals[1:] - toll * (np.arange(len(levels)) < len(levels) - 1)
    last = np.argmax(closing - np.minimum.accumulate(opening)) if closed_above else len(levels) - 1
    first = np.argmin(opening[: last + 1])
    return (
        levels[first] if first > 0 else -np.inf,
        levels[last] if last < len(levels) - 1 else np.inf,
    )
