"""All that a monitor remembers, and its stored form."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import msgspec

from riskcert.auditing.monitor.ends import Ends
from riskcert.auditing.monitor.windows import SPACING, STEPS_PER_LOSS, Window, live_starts
from riskcert.certificate.plain import Count, Delta, checked, plain, read_document

# Format 2 changed only ``source``, so a state without one is still written as format 1.
FORMAT = 2
_KIND = "monitor-state"
_MOST_ROWS = 10**12


@dataclass(frozen=True, slots=True, kw_only=True)
class State:
    """The sum of the first ``n`` losses in steps, and that sum at each live restart."""

    delta: float
    limit: float | None
    n: int = 0
    steps: int = 0
    marks: dict[int, int] = field(default_factory=lambda: {0: 0})
    alarm: Window | None = None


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


class _Stored(msgspec.Struct):
    format: int
    kind: str
    delta: Delta
    limit: Delta | None
    n: Count
    steps: int = msgspec.field(name="units")
    marks: list[tuple[Count, int]]
    alarm: Window | None
    source: Position | None


def dump_state(state: State, source: Position | None = None) -> str:
    """Write a state as JSON. ``source`` says how far a table has been read."""
    number, marks = 1 if source is None else FORMAT, list(state.marks.items())
    counts = state.n, state.steps, marks, state.alarm
    document = plain(_Stored(number, _KIND, state.delta, state.limit, *counts, source))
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


def _state(stored: _Stored) -> State:
    n, steps, marks, alarm = stored.n, stored.steps, dict(stored.marks), stored.alarm
    _require_sums([*marks.items(), (n, steps)])
    _require(n <= _MOST_ROWS and list(marks) == live_starts(n) and marks[0] == 0)
    if alarm is not None:
        _require_sums([(alarm.start, 0), (alarm.end, alarm.steps)])
        _require(alarm.start % SPACING == 0 and 0 <= alarm.start <= alarm.end <= n)
        _require(stored.limit is not None and alarm.claim(stored.delta, "lower").lower > 0)
    return State(delta=stored.delta, limit=stored.limit, n=n, steps=steps, marks=marks, alarm=alarm)


def _require_sums(points: list[tuple[int, int]]) -> None:
    """Require running sums of losses in [0, 1], as (row, sum in steps)."""
    for (row, steps), (later_row, later_steps) in pairwise(points):
        _require(0 <= later_steps - steps <= (later_row - row) * STEPS_PER_LOSS)


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("The state contradicts itself.")
