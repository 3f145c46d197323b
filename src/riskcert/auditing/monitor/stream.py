"""Bounds on a deployed model's error that hold however often one looks, and under drift."""

from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.monitor.alarm import Stretch, first_alarm
from riskcert.auditing.monitor.state import State, dump_state, load_state
from riskcert.auditing.monitor.windows import SPACING, STEPS_PER_LOSS, Window, live_starts
from riskcert.certificate import Certificate, Claim
from riskcert.certificate.records import MonitorRecord, MonitorStatus
from riskcert.certificate.shares import check_delta

RECENT_ROWS = 1000
# Keeps memory flat, and a chunk's sum of steps within 63 bits.
_CHUNK = 2**15


class Monitor:
    """Intervals on the average and the recent error of a stream of losses in [0, 1].

    A row's risk is its expected loss given all earlier rows. ``lower`` and ``upper`` bound the
    mean risk of the rows so far, and ``recent`` that of the latest ones. With probability at least
    ``1 - delta``, every interval that the monitor ever gives is right. The rows need not be
    independent, and the model may change. Nothing is claimed about future rows.

    Parameters
    ----------
    limit
        Raise the alarm once the mean risk of all rows, or of some recent stretch, is provably
        above this. Every row is checked, however the rows are batched.

    Examples
    --------
    >>> monitor = Monitor(limit=0.1).update([0] * 500)
    >>> monitor.upper < 0.02, monitor.alarm
    (True, False)
    >>> monitor.update([1] * 20).alarm
    True
    """

    def __init__(self, delta: float = 0.05, limit: float | None = None) -> None:
        if limit is not None and not (isinstance(limit, Real) and 0 < float(limit) < 1):
            raise ValueError(f"limit must be above 0 and below 1, got {limit!r}; 10% is 0.1.")
        self.state = State(delta=check_delta(delta), limit=None if limit is None else float(limit))

    def update(self, losses: Any) -> Self:
        """Add one loss or an array of them, in order. If any is refused, none is added."""
        checked = _as_losses(losses, self.n)
        for first in range(0, len(checked), _CHUNK):
            self._absorb(checked[first : first + _CHUNK].astype(np.float64, copy=False))
        return self

    @property
    def delta(self) -> float:
        return self.state.delta

    @property
    def limit(self) -> float | None:
        return self.state.limit

    @property
    def n(self) -> int:
        """The number of losses so far."""
        return self.state.n

    @property
    def observed(self) -> float | None:
        """Their mean, or None if there are none."""
        return self.state.steps / (STEPS_PER_LOSS * self.n) if self.n else None

    @property
    def lower(self) -> float:
        return self._window(0).claim(self.delta, "lower").lower

    @property
    def upper(self) -> float:
        return self._window(0).claim(self.delta, "upper").upper

    @property
    def recent(self) -> Claim:
        """The interval for about the latest 1,000 rows, or the later half of a short stream."""
        return self.over_last(min(RECENT_ROWS, self.n // 2))

    def over_last(self, rows: int) -> Claim:
        """The interval for the shortest stretch on record that covers the latest ``rows``.

        Its length is the claim's ``n``. Any number of stretches may be asked for, at any time.
        """
        covering = (start for start in self.state.marks if self.n - start >= max(rows, 1))
        return self._window(max(covering, default=0)).claim(self.delta)

    @property
    def alarm(self) -> bool:
        """Whether the limit has ever been provably broken. Once raised, it stays."""
        return self.state.alarm is not None

    @property
    def alarm_row(self) -> int | None:
        """The number of losses at which the alarm was raised."""
        return None if self.state.alarm is None else self.state.alarm.end

    @property
    def certificate(self) -> Certificate:
        """The present intervals, and the claim that raised the alarm."""
        claims = [self._window(0).claim(self.delta, metric="average_error")]
        if (recent := self.recent).n < self.n:
            claims.append(recent)
        if (alarm := self.state.alarm) is not None:
            rows = {"rows": f"{alarm.start + 1} to {alarm.end}"}
            claims.append(replace(alarm.claim(self.delta, "lower"), slice=rows))
        status = MonitorStatus(n=self.n, limit=self.limit, alarm=self.alarm)
        return Certificate.issue(
            "monitor", self.delta, claims, record=MonitorRecord(monitor=status)
        )

    def to_json(self) -> str:
        """The whole state, in a few kilobytes. It holds sums of losses and no rows."""
        return dump_state(self.state)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Resume exactly where `to_json`, or ``riskcert monitor --state``, left off."""
        monitor = cls()
        monitor.state, _ = load_state(text)
        return monitor

    def __repr__(self) -> str:
        return f"Monitor(n={self.n}, lower={self.lower}, upper={self.upper}, alarm={self.alarm})"

    def _window(self, start: int) -> Window:
        return Window(start, self.n, self.state.steps - self.state.marks[start])

    def _absorb(self, losses: NDArray[np.float64]) -> None:
        state = self.state
        sums = np.zeros(len(losses) + 1, dtype=np.int64)
        np.ceil(losses * STEPS_PER_LOSS).astype(np.int64).cumsum(out=sums[1:])
        stretch = Stretch(state.n, state.steps, sums, state.marks)
        alarm, marks = state.alarm, state.marks
        # Only a loss above the limit adds to the evidence against it.
        if alarm is None and state.limit is not None and losses.max() > state.limit:
            alarm = first_alarm(stretch, state.limit, state.delta)
        if stretch.end // SPACING > state.n // SPACING:
            marks = {start: stretch.steps_at(start) for start in live_starts(stretch.end)}
        # One assignment, so that an interrupt cannot leave the counts half updated.
        steps = stretch.steps_at(stretch.end)
        self.state = replace(state, n=stretch.end, steps=steps, marks=marks, alarm=alarm)


def _as_losses(values: Any, seen: int) -> NDArray[Any]:
    try:
        losses = np.atleast_1d(values)
        if losses.dtype.kind not in "biufc":
            losses = losses.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Losses must be numbers from 0 to 1: {error}.") from error
    if losses.shape[1:] not in ((), (1,)) or losses.dtype.kind == "c":
        raise ValueError(f"Give one loss or one column of real losses, not shape {losses.shape}.")
    losses = losses.reshape(-1)
    if len(losses) and not (losses.min() >= 0 and losses.max() <= 1):
        first = int(np.argmin((losses >= 0) & (losses <= 1)))
        raise ValueError(
            f"The loss at position {first} (row {seen + first + 1} of the stream) is "
            f"{losses[first]}. Losses must be from 0 to 1: divide by a fixed range, and count a "
            "failed prediction as 1."
        )
    return losses
