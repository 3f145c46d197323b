"""How far a log was counted: the ``source`` of a stored state."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from riskcert.auditing.monitor.ends import Ends


@dataclass(frozen=True, kw_only=True)
class Position:
    """Format 1 lacks the fields from ``ends`` on, and a state from Python has none."""

    scoring: Mapping[str, Any] | None = None
    rows: int = 0
    sha256: str = ""
    waiting: int = 0
    skipped: list[int] = field(default_factory=list)
    ends: Ends | None = None
    earlier: list[Ends] = field(default_factory=list)
    pending: int = 0
    unfinished_line: bool = False
    modified: int | None = None

    def to_dict(self) -> dict[str, Any]:
        ends = self.ends.to_dict() if self.ends else None
        return vars(self) | {"ends": ends, "earlier": [log.to_dict() for log in self.earlier]}

    @classmethod
    def from_dict(cls, source: Mapping[str, Any]) -> Self:
        try:
            ends = Ends.from_dict(source["ends"]) if source.get("ends") else None
            earlier = [Ends.from_dict(log) for log in source.get("earlier", ())]
            return replace(cls(**source), ends=ends, earlier=earlier)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise ValueError("Its record of the log is damaged. Restore a copy.") from error
