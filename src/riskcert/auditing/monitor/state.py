"""All that a monitor remembers, and its stored form."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import Any

from riskcert.auditing.monitor.windows import SPACING, UNIT, Window, live_starts

# Format 2 changed only ``source``, so a state without one is still written as format 1.
FORMAT = 2
_KIND = "monitor-state"
_MOST_ROWS = 10**12


@dataclass(frozen=True, slots=True, kw_only=True)
class State:
    """The sum of the first ``n`` losses in units, and that sum at each live restart."""

    delta: float
    limit: float | None
    n: int = 0
    units: int = 0
    marks: dict[int, int] = field(default_factory=lambda: {0: 0})
    alarm: Window | None = None


def dump_state(state: State, source: Mapping[str, Any] | None = None) -> str:
    """Write a state as JSON. ``source`` says how far a table has been read."""
    document = {
        "format": 1 if source is None else FORMAT,
        "kind": _KIND,
        **asdict(state),
        "marks": list(state.marks.items()),
        "source": source,
    }
    return json.dumps({**document, "checksum": _checksum(document)}) + "\n"


def load_state(text: str | bytes) -> tuple[State, Any]:
    """Read a state and its ``source``, or say in one message why it cannot be trusted."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError("This is not a monitor state: it is not valid JSON.") from error
    if not isinstance(document, dict) or document.get("kind") != _KIND:
        raise ValueError("This is not a monitor state: it is JSON of another kind.")
    if document.get("format") not in (1, FORMAT):
        raise ValueError(
            f"This monitor state has format {document.get('format')!r:.20}, and this riskcert "
            f"reads formats up to {FORMAT}. If a newer riskcert wrote it, upgrade."
        )
    try:
        _require(document.pop("checksum") == _checksum(document))
        return _state(document), document["source"]
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise ValueError(
            "This monitor state is damaged or was edited. Restore a copy, or count the rows "
            "again with a new state."
        ) from error


def _checksum(document: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def _state(document: Mapping[str, Any]) -> State:
    state = State(
        delta=document["delta"],
        limit=document["limit"],
        n=document["n"],
        units=document["units"],
        marks=dict(document["marks"]),
        alarm=None if document["alarm"] is None else Window(**document["alarm"]),
    )
    _require(0 < state.delta < 1 and (state.limit is None or 0 < state.limit < 1))
    _require_sums([*state.marks.items(), (state.n, state.units)])
    _require(list(state.marks) == live_starts(state.n) and state.marks[0] == 0)
    if (alarm := state.alarm) is not None:
        _require_sums([(alarm.start, 0), (alarm.end, alarm.units)])
        _require(alarm.start % SPACING == 0 and alarm.end <= state.n)
        _require(state.limit is not None and alarm.claim(state.delta, "lower").lower > 0)
    return state


def _require_sums(points: list[tuple[int, int]]) -> None:
    """Require running sums of losses in [0, 1], as (row, units)."""
    for row, units in points:
        _require(type(row) is int and type(units) is int and 0 <= row <= _MOST_ROWS)
    for (row, units), (later_row, later_units) in pairwise(points):
        _require(0 <= later_units - units <= (later_row - row) * UNIT)


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError("The state contradicts itself.")
