"""The labelled rows in order of time, so that a learner reads only earlier ones.

The order, and the places where it may be cut, follow from the times and the groups alone.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from riskcert.certificate.records import Period
from riskcert.tabular.times import Times, spell_times
from riskcert.training.split.sample import Positions, Sample


@dataclass(frozen=True, eq=False, kw_only=True)
class TimedSample(Sample):
    """Units are ordered by their first time, and never cut between two of the same time."""

    times: Times

    @classmethod
    def of(cls, sample: Sample, times: Times) -> Self:
        given = {field.name: getattr(sample, field.name) for field in fields(sample)}
        timed = cls(**given, times=times)
        if not len(timed._cuts):
            which = "row has" if sample.groups is None else "group starts at"
            raise ValueError(
                f"Every {which} the same time, so there is no later period to certify on. Give "
                "finer times, or leave out --time (time= in Python)."
            )
        return timed

    def cut_near(self, count: int) -> int:
        """The nearest allowed number of earlier units, by its ratio to the later ones."""
        if count <= 0:
            return 0
        wanted = min(count, self.units - 1)
        ratios = self._cuts / (self.units - self._cuts) * (self.units - wanted) / wanted
        return int(self._cuts[np.abs(np.log(ratios)).argmin()])

    def positions(self, start: int, stop: int | None = None) -> Positions:
        """Earlier groups lose their rows from the time at which the unit ``stop`` begins."""
        rows = super().positions(start, stop)
        if stop is None or stop >= self.units:
            return rows
        return rows[self.times[rows] < self._ordered_starts[stop]]

    def period(self, certifying: Positions) -> Period:
        training = self.positions(0, self.units - self.units_in(certifying))
        earlier, later = self.times[training], self.times[certifying]
        ends = np.array([earlier.min(), earlier.max(), later.min(), later.max()])
        trained_from, trained_to, first, last = spell_times(ends)
        return Period(
            first=first,
            last=last,
            trained_from=trained_from,
            trained_to=trained_to,
            left_out=len(self.times) - len(training) - len(certifying),
        )

    def _permutation(self) -> Positions:
        """The rows in order or, with groups, the place of each group."""
        # The shuffle settles ties, so that a table sorted by label reads like any other.
        order = np.lexsort((super()._permutation(), self._starts))
        return order if self.groups is None else order.argsort()

    @cached_property
    def _starts(self) -> Times:
        if self.groups is None:
            return self.times
        return pd.Series(self.times).groupby(self.groups).min().to_numpy()

    @cached_property
    def _ordered_starts(self) -> Times:
        return np.sort(self._starts)

    @cached_property
    def _cuts(self) -> Positions:
        return np.flatnonzero(self._ordered_starts[1:] != self._ordered_starts[:-1]) + 1
