"""What the schemes on numeric rows share."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def as_points(xs: ArrayLike) -> np.ndarray:
    """Return the rows as a matrix of finite numbers; a flat list is one column."""
    points = np.asarray(xs, dtype=float)
    if points.ndim == 1:
        points = points[:, None]
    if points.ndim != 2:
        raise ValueError(f"Expected rows of numbers, got an array of shape {points.shape}.")
    if not np.isfinite(points).all():
        row, column = np.argwhere(~np.isfinite(points))[0]
        raise ValueError(
            f"Column {column} holds {points[row, column]}, and this scheme needs finite numbers. "
            "Fill such cells with a constant."
        )
    return points


@dataclass(frozen=True)
class Constant:
    """The model that gives every row one label. With ``None`` it is always wrong."""

    label: Any

    def predict(self, xs: Any) -> np.ndarray:
        return np.full(len(xs), self.label)
