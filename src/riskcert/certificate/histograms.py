"""Losses counted on a grid that is fixed beforehand. Such counts add up in any order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

BITS = 30
# A loss of 1, in fixed point.
ONE = 1 << BITS

# Multiples of 1/1200 hold halves, thirds, quarters and tenths. On many rows the bound is so close
# to the mean that rounding to those would show, so the number of rows picks a finer grid.
_GRID, _FINE_GRID, _MOST_ON_COARSE_GRID = 1_200, 9_600, 100_000
_STEPS = 2 * _FINE_GRID + 1
# In fixed point. With the roundings that come before, it stays within the theorem's SNAP.
_NEAR = 2


@dataclass(frozen=True, slots=True)
class Histograms:
    """For each model, the count at each step of the fine grid that has any."""

    keys: NDArray[np.int64]
    counts: NDArray[np.int64]

    @classmethod
    def of(cls, fixed: NDArray[np.int64], counted: Any = None, inside: Any = None) -> Self:
        """From a line of losses per model, in fixed point, and the rows that are ``counted``.

        ``inside`` marks the losses strictly between 0 and 1, which rounding must keep there.
        """
        scaled = (fixed + _NEAR) * _FINE_GRID
        is_between = (scaled & (ONE - 1)) > 2 * _NEAR * _FINE_GRID
        steps = (2 * (scaled >> BITS) + is_between).astype(np.int32)
        if inside is not None:
            steps = np.where(inside, steps.clip(1, _STEPS - 2), steps)
        steps += np.arange(len(steps), dtype=np.int32)[:, None] * _STEPS
        kept = steps.ravel() if counted is None else steps[np.broadcast_to(counted, steps.shape)]
        keys, counts = np.unique(kept, return_counts=True)
        return cls(keys.astype(np.int64), counts)

    @classmethod
    def merged(cls, parts: Sequence["Histograms"]) -> Self:
        keys = np.concatenate([part.keys for part in parts])
        return cls(*_added(keys, np.concatenate([part.counts for part in parts])))

    def fields(self, line: int = 0, grid: int | None = None) -> dict[str, Any]:
        """One model's histogram, as evidence for ``gaffke/1``."""
        own = slice(*self.keys.searchsorted([line * _STEPS, (line + 1) * _STEPS]))
        steps, counts = self.keys[own] - line * _STEPS, self.counts[own]
        grid = grid or grid_for(int(counts.sum()))
        points, rest = np.divmod(steps, 2 * _FINE_GRID // grid)
        steps, counts = _added(2 * points + (rest > 0), counts)
        return {"grid": grid, "steps": steps.tolist(), "counts": counts.tolist()}


def grid_for(units: int) -> int:
    return _GRID if units <= _MOST_ON_COARSE_GRID else _FINE_GRID


def _added(
    keys: NDArray[np.int64], counts: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    distinct, place = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(place, counts, len(distinct)).astype(np.int64)
