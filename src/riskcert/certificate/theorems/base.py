"""What an entry of the theorem table consists of."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Evidence = Mapping[str, Any]
# The name of a theorem, and the evidence for it.
Proof = tuple[str, dict[str, Any]]

# Counts above this are not exact as floats.
LARGEST_COUNT = 2**53

INDEPENDENT_ROWS = "The rows are independent draws from the same source as future rows."
INDEPENDENT_UNITS = (
    "The rows (or groups, if rows are grouped) are independent draws from the same source as "
    "future ones."
)
UNSEEN_ROWS = "The rows that were scored had no part in building or choosing the model."


@dataclass(frozen=True, slots=True)
class Kind:
    """The values that a field of evidence may take."""

    name: str
    accepts: Callable[[Any], bool]


def list_of(kind: Kind) -> Kind:
    return Kind(
        f"a list, each entry {kind.name}",
        lambda value: isinstance(value, list) and all(map(kind.accepts, value)),
    )


COUNT = Kind("a count", lambda value: type(value) is int and 0 <= value <= LARGEST_COUNT)
NUMBER = Kind(
    "a finite number",
    lambda value: (
        math.isfinite(value) if type(value) is float else type(value) is int and abs(value) < 1e300
    ),
)
FLAG = Kind("true or false", lambda value: type(value) is bool)


def mean_of(total: Any, n: Any) -> float | None:
    return total / n if n else None


def _mean_loss(n: int, **fields: Any) -> float | None:
    return mean_of(fields["errors" if "errors" in fields else "total"], n)


@dataclass(frozen=True, slots=True, kw_only=True)
class Theorem:
    """A way from evidence to a bound on a loss.

    Stored certificates cite ``name``, so its meaning never changes: a new formula gets a new
    version suffix. Every callable takes the ``fields`` of the evidence by keyword.
    """

    name: str
    title: str
    statement: str
    """The formula in plain text, with ``{field}`` and ``{delta}`` where the numbers go."""
    assumptions: tuple[str, ...]
    source: str
    fields: Mapping[str, Kind]
    upper: Callable[..., float]
    """The bound; it also takes ``delta``."""
    observed: Callable[..., float | None] = _mean_loss
    size: Callable[..., int] = lambda n, **_: n
    mirror: Callable[..., Evidence] | None = None
    """The fields that change for the loss ``1 - x``, if the theorem gives lower bounds too."""
    upper_columns: Callable[..., Any] | None = None
    """``upper`` on arrays, if the theorem can serve a family of claims."""
    upper_at_each: Callable[..., Any] | None = None
    """``upper`` for an array of deltas, if there is a quicker way than one call for each."""
    metrics: tuple[str, ...] | None = None
    """The only metrics that it proves, if not all."""
    needs_fixed_rows: bool = False
    """Whether the rows that a claim is about must not depend on the model."""

    def arguments(self, evidence: Evidence) -> dict[str, Any]:
        """The fields that the formula reads. Other keys of the evidence only describe."""
        missing = [name for name in self.fields if name not in evidence]
        if missing:
            raise ValueError(f"{self.name} needs the evidence {', '.join(missing)}.")
        return {name: evidence[name] for name in self.fields}

    def checked_arguments(self, evidence: Evidence) -> dict[str, Any]:
        arguments = self.arguments(evidence)
        for name, kind in self.fields.items():
            if not kind.accepts(arguments[name]):
                raise ValueError(f"The evidence {name} must be {kind.name}.")
        return arguments

    def observed_in(self, evidence: Evidence) -> float | None:
        """The loss that was seen. If ``errors`` is a planned count, ``missed`` is the real one."""
        arguments = self.arguments(evidence)
        if "missed" in evidence and "errors" in arguments:
            if not COUNT.accepts(missed := evidence["missed"]) or missed > arguments["errors"]:
                raise ValueError("The evidence missed must be a count, and at most errors.")
            arguments["errors"] = missed
        return self.observed(**arguments)

    def mirrored(self, arguments: Evidence) -> dict[str, Any]:
        if self.mirror is None:
            raise ValueError(f"{self.name} bounds a loss from above only.")
        return {**arguments, **self.mirror(**arguments)}

    def check_metric(self, metric: str, *, rows_depend_on_model: bool) -> None:
        is_barred = self.needs_fixed_rows and rows_depend_on_model
        if is_barred or (self.metrics is not None and metric not in self.metrics):
            raise ValueError(f"{self.name} proves nothing about {metric}.")
