"""Bounds on a deployed model's error and rates that hold however often one looks."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.monitor.limits import as_request, checked_limits
from riskcert.auditing.monitor.state import State, dump_state, load_state
from riskcert.auditing.monitor.track import Track
from riskcert.auditing.monitor.windows import STEPS_PER_LOSS
from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import ERROR, METRICS, Answers
from riskcert.certificate.records import MonitorRecord, MonitorStatus
from riskcert.certificate.requests import Limits, MonitorRequest
from riskcert.certificate.shares import check_delta

RECENT_ROWS = 1000
_ONE_NUMBER = (float, int, np.bool_, np.integer, np.floating)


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
        above this. Every row is checked, however the rows are batched. For rates, give a mapping
        such as ``{"error": 0.1, "sensitivity": 0.8, "selection_rate": (0.05, 0.3)}``: a rate must
        not fall below its limit, and the selection rate has one on each side, or None. A plain
        number is for the error, unless ``claims`` names just one rate.
    claims
        Rates to watch beside the error, each with an equal part of ``delta``: "sensitivity",
        "specificity", "precision", "npv" and "selection_rate". One with a limit is watched anyway.
    positive
        The label that the rates are about.

    Examples
    --------
    >>> monitor = Monitor(limit=0.1).update([0] * 500)
    >>> monitor.upper < 0.02, monitor.alarm
    (True, False)
    >>> monitor.update([1] * 20).alarm
    True
    >>> monitor = Monitor(limit={"sensitivity": 0.8}, positive="ill")
    >>> monitor.update_labels(["ill", "well", "well"] * 20, ["well"] * 60).alarms
    {'sensitivity': 13}
    """

    def __init__(
        self,
        delta: float = 0.05,
        limit: float | Mapping[str, Any] | None = None,
        *,
        claims: str | Iterable[str] = (),
        positive: Any = None,
    ) -> None:
        limits, delta = checked_limits(claims, limit), check_delta(delta)
        if (len(limits) > 1) != (positive is not None):
            raise ValueError(
                "A rate and the positive label go together: --claim sensitivity --positive LABEL, "
                "or claims= and positive= in Python."
            )
        tracks = tuple(Track(name, delta, len(limits), each) for name, each in limits.items())
        self.state = State(tracks, _as_label(positive))

    def update(self, losses: Any) -> Self:
        """Add one loss or an array of them, in order. If any is refused, none is added."""
        if self.positive is not None:
            raise ValueError("Rates need labels: call update_labels(y_true, predictions).")
        return self.absorb(Answers(_as_losses(losses, self.n)))

    def update_labels(self, y_true: Any, predictions: Any) -> Self:
        """Add one row or arrays of them, by true and predicted label. A blank answer is wrong."""
        # Matching needs pandas, which a monitor of losses can do without.
        from riskcert.auditing.monitor.labels import answers_of, refuse_unmet_positive

        answers, labels = answers_of(y_true, predictions, self.positive)
        if self.positive is not None and not (self.state.positive_met or has_positive(answers)):
            remedy = "give each column as `column == label`, with positive=True"
            refuse_unmet_positive(self.positive, labels, remedy)
        return self.absorb(answers)

    def absorb(self, answers: Answers) -> Self:
        """Add rows that are already scored."""
        tracks = tuple(track.extended(answers, self.n) for track in self.state.tracks)
        is_met = self.state.positive_met or has_positive(answers)
        # One assignment, so that an interrupt cannot leave the counts half updated.
        self.state = State(tracks, self.positive, is_met)
        return self

    @property
    def delta(self) -> float:
        return self.state.tracks[0].delta

    @property
    def limit(self) -> float | None:
        """The limit of the error."""
        return self.state.tracks[0].limits[1]

    @property
    def limits(self) -> dict[str, Limits]:
        """Each watched metric, with the least and the greatest value that it is allowed."""
        return {track.metric: track.limits for track in self.state.tracks}

    @property
    def positive(self) -> Any:
        return self.state.positive

    @property
    def n(self) -> int:
        """The number of rows so far."""
        return self.state.tracks[0].n

    @property
    def observed(self) -> float | None:
        """Their mean loss, or None if there are none."""
        return self.state.tracks[0].steps / (STEPS_PER_LOSS * self.n) if self.n else None

    @property
    def lower(self) -> float:
        return self.state.tracks[0].average("lower").lower

    @property
    def upper(self) -> float:
        return self.state.tracks[0].average("upper").upper

    @property
    def recent(self) -> Claim:
        """The interval for about the latest 1,000 rows, or the later half of a short stream."""
        return _recent(self.state.tracks[0])

    def average(self, metric: str = ERROR.name) -> Claim:
        """The interval for a watched metric, over all the rows so far that it is about."""
        return self._track(metric).average()

    def over_last(self, rows: int, metric: str = ERROR.name) -> Claim:
        """The interval for the shortest stretch on record that covers the latest ``rows``.

        Its length is the claim's ``n``. Any number of stretches may be asked for, at any time.
        A rate counts only the rows that it is about, such as the positive ones.
        """
        return self._track(metric).over_last(rows)

    @property
    def alarm(self) -> bool:
        """Whether some limit has ever been provably broken. Once raised, it stays."""
        return bool(self.alarms)

    @property
    def alarms(self) -> dict[str, int]:
        """Each metric whose limit was broken, and the number of rows at which that was proved."""
        return {track.metric: track.alarm_row for track in self.state.tracks if track.alarm_row}

    @property
    def alarm_row(self) -> int | None:
        """The number of rows at which the first alarm was raised."""
        return min(self.alarms.values(), default=None)

    @property
    def certificate(self) -> Certificate:
        """The present intervals, and the claims that raised an alarm."""
        claims = [claim for track in self.state.tracks for claim in _claims(track)]
        status = MonitorStatus(n=self.n, limit=self.limit, alarm=self.alarm)
        certificate = Certificate.issue(
            "monitor", self.delta, claims, record=MonitorRecord(monitor=status)
        )
        if self.positive is None:
            return certificate
        unmet = (
            f"The positive label {self.positive!r} has not occurred yet, as a true label or as a "
            "prediction. Check its spelling."
        )
        return certificate.with_record(
            request=MonitorRequest(positive=self.positive, **as_request(self.limits)),
            warnings=[] if self.state.positive_met else [unmet],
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

    def _track(self, metric: str) -> Track:
        for track in self.state.tracks:
            if track.metric == metric:
                return track
        raise ValueError(f"This monitor watches {', '.join(self.limits)}; got {metric!r}.")


def has_positive(answers: Answers) -> bool:
    """Whether a positive label is named, and occurs as a true label or as a prediction."""
    return answers.flagged is not None and bool((answers.is_positive | answers.flagged).any())


def _recent(track: Track) -> Claim:
    return track.over_last(min(RECENT_ROWS, track.n // 2))


def _claims(track: Track) -> list[Claim]:
    claims = [track.average()]
    if (recent := _recent(track)).n < track.n:
        claims.append(recent)
    if (alarm := track.alarm) is not None:
        claim = track.against_limits(alarm)
        place = {"row": track.alarm_row} if METRICS[track.metric].rows else {}
        rows = {"rows": f"{alarm.start + 1} to {alarm.end}"}
        claims.append(replace(claim, slice=rows, evidence={**claim.evidence, **place}))
    return claims


def _as_label(positive: Any) -> Any:
    label = positive.item() if isinstance(positive, np.generic) else positive
    is_label = isinstance(label, str | int | float) and label == label and str(label).strip()
    if label is not None and not is_label:
        raise ValueError(f"The positive label must be a word or a number, got {positive!r}.")
    return label


def _as_losses(values: Any, seen: int) -> NDArray[Any]:
    # Checking an array would be a third of the work on one loss. NaN fails the comparison.
    if isinstance(values, _ONE_NUMBER) and 0 <= values <= 1:
        return np.array([values], np.float64)
    try:
        losses = np.atleast_1d(values)
        # Sums would pass over a masked loss, and so count it as 0.
        if losses.dtype.kind not in "biufc" or np.ma.is_masked(losses):
            losses = np.ma.filled(losses.astype(np.float64), np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Losses must be numbers from 0 to 1: {error}.") from error
    if losses.shape[1:] not in ((), (1,)) or losses.dtype.kind == "c":
        raise ValueError(f"Give one loss or one column of real losses, not shape {losses.shape}.")
    losses = np.asarray(losses).reshape(-1)
    if len(losses) and not (losses.min() >= 0 and losses.max() <= 1):
        first = int(np.argmin((losses >= 0) & (losses <= 1)))
        raise ValueError(
            f"The loss at position {first} (row {seen + first + 1} of the stream) is "
            f"{losses[first]}. Losses must be from 0 to 1: divide by a fixed range, and count a "
            "failed prediction as 1."
        )
    return losses
