"""All that a monitor remembers, and its stored form."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import msgspec

from riskcert.auditing.monitor.ends import Ends
from riskcert.auditing.monitor.limits import as_argument, checked_limits
from riskcert.auditing.monitor.track import Track
from riskcert.auditing.monitor.windows import SPACING, STEPS_PER_LOSS, Window, live_starts
from riskcert.certificate.metrics import ERROR
from riskcert.certificate.monitoring import breaks
from riskcert.certificate.plain import Count, Delta, checked, plain, read_document
from riskcert.certificate.requests import Label, Limits

# A state is written in the first format that holds it: 2 changed ``source``, and 3 added rates.
FORMAT = 3
_KIND = "monitor-state"
_MOST_ROWS = 10**12


class State(NamedTuple):
    """A track for the error, then one for each rate, and whether ``positive`` has occurred."""

    tracks: tuple[Track, ...]
    positive: Label | None = None
    positive_met: bool = False


class Position(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How far a log was counted. Format 1 lacks the fields from ``ends`` on."""

    scoring: Mapping[str, str | bool] | None = None
    rows: Count = 0
    sha256: str = ""
    waiting: Count = 0
    skipped: Sequence[Count] = ()
    ends: Ends | None = None
    earlier: list[Ends] = []
    pending: Count = 0
    unfinished_line: bool = False
    modified: int | None = None


class _StoredRate(msgspec.Struct):
    metric: str
    limits: Limits
    n: Count
    steps: int = msgspec.field(name="units")
    marks: list[tuple[Count, int]]
    alarm: Window | None
    alarm_row: Count | None


class _Stored(msgspec.Struct, omit_defaults=True):
    format: int
    kind: str
    delta: Delta
    limit: Delta | None
    n: Count
    steps: int = msgspec.field(name="units")
    marks: list[tuple[Count, int]]
    alarm: Window | None
    source: Position | None
    rates: list[_StoredRate] = []
    positive: Label | None = None
    positive_met: bool = False


def dump_state(state: State, source: Position | None = None) -> str:
    """Write a state as JSON. ``source`` says how far a table has been read."""
    error, *tracks = state.tracks
    number = FORMAT if tracks else 1 if source is None else 2
    rates = [_StoredRate(each.metric, each.limits, *_sums(each), each.alarm_row) for each in tracks]
    start = number, _KIND, error.delta, error.limits[1]
    document = plain(_Stored(*start, *_sums(error), source, rates, *state[1:]))
    return json.dumps({**document, "checksum": _checksum(document)}) + "\n"


def load_state(text: str | bytes) -> tuple[State, Position | None]:
    """Read a state and its ``source``, or say in one message why it cannot be trusted."""
    document = read_document(text, "monitor state", FORMAT)
    if document.get("kind") != _KIND:
        raise ValueError("This is not a monitor state: it is JSON of another kind.")
    try:
        _require(document.pop("checksum", None) == _checksum(document))
        stored = checked(document, _Stored, "state")
        return _state(stored), stored.source
    except ValueError as error:
        raise ValueError(
            "This monitor state is damaged or was edited. Restore a copy, or count the rows "
            "again with a new state."
        ) from error


def _checksum(document: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def _sums(track: Track) -> tuple[int, int, list[tuple[int, int]], Window | None]:
    return track.n, track.steps, list(track.marks.items()), track.alarm


def _state(stored: _Stored) -> State:
    sums = stored.n, stored.steps, stored.marks, stored.alarm
    end = stored.alarm.end if stored.alarm else None
    every = [_StoredRate(ERROR.name, (None, stored.limit), *sums, end), *stored.rates]
    limits = [(each.metric, each.limits) for each in every]
    _require(limits == list(checked_limits((), as_argument(dict(limits))).items()))
    _require(stored.n <= _MOST_ROWS and bool(stored.rates) == (stored.positive is not None))
    tracks = tuple(_track(each, stored.delta, len(every), stored.n) for each in every)
    return State(tracks, stored.positive, stored.positive_met)


def _track(stored: _StoredRate, delta: float, parts: int, rows: int) -> Track:
    n, steps, marks, alarm = stored.n, stored.steps, dict(stored.marks), stored.alarm
    _require_sums([*marks.items(), (n, steps)])
    _require(n <= rows and list(marks) == live_starts(n) and marks[0] == 0)
    _require((alarm is None) == (stored.alarm_row is None))
    sums = n, steps, marks, alarm
    track = Track(stored.metric, delta, parts, stored.limits, *sums, stored.alarm_row)
    if alarm is not None:
        _require_sums([(alarm.start, 0), (alarm.end, alarm.steps)])
        _require(alarm.start % SPACING == 0 and 0 <= alarm.start <= alarm.end <= n)
        _require(alarm.end <= (stored.alarm_row or 0) <= rows)
        _require(breaks(track.against_limits(alarm), stored.limits))
    return track


def _require_sums(points: list[tuple[int, int]]) -> None:
    """Require running sums of losses in [0, 1], as (row, sum in steps)."""
    for (row, steps), (later_row, later_steps) in pairwise(points):
        _require(0 <= later_steps - steps <= (later_row - row) * STEPS_PER_LOSS)


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("The state contradicts itself.")
