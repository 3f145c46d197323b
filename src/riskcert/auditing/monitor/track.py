"""The sums that a monitor keeps for one metric, over the rows that the metric is about."""

from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.monitor.alarm import Screen, Stretch
from riskcert.auditing.monitor.windows import SPACING, STEPS_PER_LOSS, Window, live_starts
from riskcert.certificate import Claim
from riskcert.certificate.metrics import METRICS, Answers, Side
from riskcert.certificate.monitoring import NO_LIMITS, breaks
from riskcert.certificate.requests import Limits

# Keeps memory flat, and a chunk's sum of steps within 63 bits.
_CHUNK = 2**15


@dataclass(frozen=True, slots=True)
class Track:
    """The sum of a metric's first ``n`` losses in steps, and that sum at each live restart.

    Attributes
    ----------
    delta, parts
        The monitor's delta, of which this metric has one of so many equal parts.
    alarm_row
        Where the ``alarm`` ends among all the stream's rows.
    """

    metric: str
    delta: float
    parts: int = 1
    limits: Limits = NO_LIMITS
    n: int = 0
    steps: int = 0
    marks: dict[int, int] = field(default_factory=lambda: {0: 0})
    alarm: Window | None = None
    alarm_row: int | None = None

    def average(self, side: Side = "both") -> Claim:
        return self._claim(self._since(0), "average", side)

    def over_last(self, rows: int) -> Claim:
        covering = (start for start in self.marks if self.n - start >= max(rows, 1))
        return self._claim(self._since(max(covering, default=0)), "recent", "both")

    def against_limits(self, window: Window) -> Claim:
        """The one bound on these rows that may show a limit to be broken."""
        floor, ceiling = self.limits
        seen = METRICS[self.metric].value(window.steps / STEPS_PER_LOSS / max(window.rows, 1))
        is_low = floor is not None and (ceiling is None or seen < floor)
        return self._claim(window, "recent", "upper" if is_low else "lower")

    def extended(self, answers: Answers, before: int) -> "Track":
        """Add the stream's next rows, which follow ``before`` others."""
        counted, losses = METRICS[self.metric].score(answers)
        track, losses = self, losses if counted is None else losses[counted]
        for first in range(0, len(losses), _CHUNK):
            track = track._with(losses[first : first + _CHUNK].astype(np.float64, copy=False))
        if self.alarm or not track.alarm:
            return track
        last = track.alarm.end - self.n - 1
        row = last if counted is None else int(np.flatnonzero(counted)[last])
        return replace(track, alarm_row=before + row + 1)

    def _with(self, losses: NDArray[np.float64]) -> "Track":
        sums = np.zeros(len(losses) + 1, dtype=np.int64)
        np.ceil(losses * STEPS_PER_LOSS).astype(np.int64).cumsum(out=sums[1:])
        stretch = Stretch(self.n, self.steps, sums, self.marks)
        alarm, marks, end = self.alarm, self.marks, stretch.end
        if not alarm and self.limits != NO_LIMITS:
            alarm = self._alarm_in(stretch, losses)
        if end // SPACING > self.n // SPACING:
            marks = {start: stretch.steps_at(start) for start in live_starts(end)}
        now = end, stretch.steps_at(end), marks, alarm, self.alarm_row
        return Track(self.metric, self.delta, self.parts, self.limits, *now)

    def _alarm_in(self, stretch: Stretch, losses: NDArray[np.float64]) -> Window | None:
        """The window that first proves a limit broken; the longest, if several do at one row."""
        least, most = self.limits
        if METRICS[self.metric].is_rate:
            least, most = most and 1 - most, least and 1 - least
        found = []
        # Only a loss beyond a limit adds to the evidence against it.
        if most is not None and losses.max() >= most:
            found += self._first_proof(stretch, stretch, most)
        if least is not None and losses.min() <= least:
            found += self._first_proof(stretch, stretch.mirrored(), 1 - least)
        return min(found, key=lambda window: (window.end, window.start)) if found else None

    def _first_proof(self, stretch: Stretch, screened: Stretch, limit: float) -> list[Window]:
        for end, start in Screen(screened, limit, self.delta / self.parts).suspects():
            window = Window(start, end, stretch.steps_at(end) - stretch.steps_at(start))
            if breaks(self.against_limits(window), self.limits):
                return [window]
        return []

    def _since(self, start: int) -> Window:
        return Window(start, self.n, self.steps - self.marks[start])

    def _claim(self, window: Window, span: str, side: Side) -> Claim:
        return window.claim(f"{span}_{self.metric}", self.delta, Fraction(1, self.parts), side)
