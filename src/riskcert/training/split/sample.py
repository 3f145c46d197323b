"""The labelled rows, shuffled once and handed out from the front."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.certificate.records import Period

Positions = NDArray[np.intp]

# Keeps the shuffle's random stream apart from any other that starts from the same seed.
_SHUFFLE_STREAM = 0x5B117


class Rows(NamedTuple):
    """Some rows, with no trace of where they stood. A sample numbers groups 0, 1, ... in order."""

    X: pd.DataFrame
    y: NDArray[Any]
    groups: NDArray[np.intp] | None

    @property
    def units(self) -> NDArray[np.intp]:
        """The number of each row's group, or else of the row."""
        return np.arange(len(self.y)) if self.groups is None else self.groups

    def where(self, mask: NDArray[np.bool_]) -> "Rows":
        """Some of the rows, whose groups keep their numbers."""
        return Rows(self.X[mask], self.y[mask], None if self.groups is None else self.groups[mask])


@dataclass(frozen=True, eq=False)
class Sample:
    """All that ``fit`` was given.

    A *unit* is a group if rows are grouped, and otherwise a row. ``groups`` numbers the groups
    from 0 in order of first appearance.
    """

    X: pd.DataFrame
    y: NDArray[Any]
    seed: int
    groups: NDArray[np.intp] | None = None
    unlabelled: pd.DataFrame | None = None

    @cached_property
    def units(self) -> int:
        return len(self.y) if self.groups is None else int(self.groups.max()) + 1

    def positions(self, start: int, stop: int | None = None) -> Positions:
        """The rows of the units from ``start`` to ``stop`` in the shuffled order."""
        order, ends = self._shuffled
        return order[ends[start] : ends[self.units if stop is None else min(stop, self.units)]]

    def rows(self, positions: Positions) -> Rows:
        groups = None if self.groups is None else pd.factorize(self.groups[positions])[0]
        return Rows(self.X.take(positions).reset_index(drop=True), self.y[positions], groups)

    def units_in(self, positions: Positions) -> int:
        return len(positions if self.groups is None else np.unique(self.groups[positions]))

    def cut_near(self, count: int) -> int:
        """The number of units that a learner gets, if it asks for ``count``."""
        return max(0, min(count, self.units))

    def period(self, certifying: Positions) -> Period | None:
        """When these rows are from, if the units are in order of time."""
        return None

    def _permutation(self) -> Positions:
        # RandomState keeps its stream in every NumPy release, so a reviewer gets this order too.
        return np.random.RandomState([_SHUFFLE_STREAM, self.seed]).permutation(self.units)

    @cached_property
    def _shuffled(self) -> tuple[Positions, Positions]:
        rank = self._permutation()
        if self.groups is None:
            return rank, np.arange(self.units + 1)
        row_rank = rank[self.groups]
        return np.argsort(row_rank, kind="stable"), np.append(0, np.bincount(row_rank).cumsum())


class Reader:
    """A learner's only way to the sample. Whatever it never reads is a fresh test set."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self.units = sample.units
        self.units_read = 0

    def read(self, count: int) -> Rows:
        """The rows of the first ``count`` units."""
        count = self._sample.cut_near(count)
        self.units_read = max(self.units_read, count)
        return self._sample.rows(self._sample.positions(0, count))
