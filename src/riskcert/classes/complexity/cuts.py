"""Suprema over thresholds, stumps and intervals, by scans of the sorted sample.

A member can only cut between two different values, so tied points stay together.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.complexity import _kernels
from riskcert.classes.complexity._kernels import FALLING, RISING
from riskcert.classes.complexity.losses import SearchableLosses, flips_for
from riskcert.classes.complexity.signs import Supremum, in_lanes
from riskcert.classes.hypotheses.members import Box, Features, Stump
from riskcert.classes.hypotheses.samples import Labels


class _Sorted(SearchableLosses):
    """Each column's order, and where it can be cut: ``gaps[c, k]`` is after its first k points."""

    def __init__(
        self, features: Features, rows: NDArray[np.float64], positive: Labels | None
    ) -> None:
        self.features, self.rows, self.n = features, rows, len(rows)
        self.flips = flips_for(positive, self.n)
        self.positives = int(np.count_nonzero(self.flips < 0))
        self.order = np.empty((features.count, self.n), np.int32)
        self.gaps = np.ones((features.count, self.n + 1), bool)
        for feature, column in enumerate(rows.T):
            values = np.ascontiguousarray(column)
            self.order[feature] = order = values.argsort()
            ordered = values[order]
            self.gaps[feature, 1:-1] = ordered[1:] != ordered[:-1]

    def _flips_below(self, feature: int) -> NDArray[np.int64]:
        """At each cut, the errors added by calling the points below it positive."""
        return np.r_[0, self.flips[self.order[feature]].cumsum(dtype=np.int64)]

    def _value_at(self, feature: int, cut: int, *, closed_above: bool = False) -> float:
        """A value between the points on either side of a cut.

        Between adjacent floats it is the upper one, or the lower if ``closed_above``.
        """
        if cut in (0, self.n):
            return math.inf if cut else -math.inf
        below, above = self.rows[self.order[feature, cut - 1 : cut + 1], feature].tolist()
        middle = below / 2 + above / 2
        return middle if below < middle < above else below if closed_above else above


class ThresholdLosses(_Sorted):
    """``x[j] >= t`` for any feature."""

    directions: tuple[int, ...] = (RISING,)

    def suprema(self, signs: NDArray[np.int8]) -> NDArray[np.float64]:
        return self._scan(self.gaps * np.uint8(sum(self.directions)), signs)

    def within(self, errors: int) -> Supremum:
        cuts = np.zeros(self.gaps.shape, np.uint8)
        for feature, direction, counts in self._errors():
            cuts[feature, counts <= errors] |= direction
        return partial(self._scan, cuts)

    def best(self) -> Stump:
        _, feature, direction, cut = min(
            (counts.min(), feature, direction, int(counts.argmin()))
            for feature, direction, counts in self._errors()
        )
        return Stump(self.features, feature, self._value_at(feature, cut), direction == RISING)

    def _errors(self) -> Iterator[tuple[int, int, NDArray[np.float64]]]:
        """For each feature and direction, the errors at each cut; infinite inside a tie."""
        for feature, gaps in enumerate(self.gaps):
            falling = self.positives + self._flips_below(feature)
            for direction in self.directions:
                counts = falling if direction == FALLING else self.n - falling
                yield feature, direction, np.where(gaps, counts, np.inf)

    def _scan(self, cuts: NDArray[np.uint8], signs: NDArray[np.int8]) -> NDArray[np.float64]:
        lanes = in_lanes(signs, self.flips)
        least, greatest = _kernels.extreme_prefixes(self.order, cuts, lanes)
        half = lanes.sum(axis=0, dtype=np.int32) / 2
        return np.maximum(half - least, greatest - half)[: signs.shape[1]]


class StumpLosses(ThresholdLosses):
    """``x[j] >= t`` and ``x[j] < t`` for any feature."""

    directions = (RISING, FALLING)


class IntervalLosses(_Sorted):
    """``a <= x <= b`` on one feature, and the empty interval."""

    def suprema(self, signs: NDArray[np.int8]) -> NDArray[np.float64]:
        return self._scan(np.ones(np.count_nonzero(self.gaps), np.int64), 0, signs)

    def within(self, errors: int) -> Supremum:
        # The interval from cut i to cut j makes positives + added[j] - added[i] errors.
        added = self._flips_below(0)[self.gaps[0]]
        return partial(self._scan, 1 + added.max() - added, errors - self.positives)

    def best(self) -> Box:
        cuts = np.flatnonzero(self.gaps[0])
        added = self._flips_below(0)[cuts]
        end = int((added - np.maximum.accumulate(added)).argmin())
        start = int(added[: end + 1].argmax())
        if start == end:
            return Box(self.features, (math.inf,), (-math.inf,))
        upper = self._value_at(0, cuts[end], closed_above=True)
        return Box(self.features, (self._value_at(0, cuts[start]),), (upper,))

    def _scan(
        self, ranks: NDArray[np.int64], reach: int, signs: NDArray[np.int8]
    ) -> NDArray[np.float64]:
        lanes = in_lanes(signs, self.flips)
        rise = _kernels.greatest_rise(self.order[0], self.gaps[0], lanes, ranks, reach)
        return (rise - lanes.sum(axis=0, dtype=np.int32) / 2)[: signs.shape[1]]
