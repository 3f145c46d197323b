"""How far a log was counted: the ``source`` of a stored state."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from riskcert.auditing.monitor.ends import Ends
from riskcert.certificate.plain import Count


class Position(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Format 1 lacks the fields from ``ends`` on, and a state from Python has none."""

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
