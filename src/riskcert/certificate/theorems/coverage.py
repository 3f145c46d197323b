"""Theorems for prediction sets and intervals that are widened until they cover enough.

The sets must grow with one number, the cut, in a way that is fixed before the certifying rows are
seen. The claim is then the level that was asked for, and never a bound on the count that was seen.
"""

from collections.abc import Callable
from typing import Any

from riskcert.certificate.theorems.base import FLAG, NUMBER, Theorem
from riskcert.certificate.theorems.held_out import BINOMIAL
from riskcert.certificate.theorems.means import GAFFKE

_UNSEEN_BY_SETS = (
    "The rows that were scored decided how far the intervals or sets reach, and nothing else."
)
_RULE = (
    "The intervals or sets grow with one number, which is raised until the bound on the share "
    "that they miss is at most 1 - {level}, or until they hold everything. "
)


def _meeting_level(frozen: Theorem) -> Callable[..., float]:
    def upper(level: float, everything: bool, delta: float, **fields: Any) -> float:
        if not 0 < level < 1:
            raise ValueError("The level of coverage must lie between 0 and 1.")
        if everything and frozen.observed(**fields):
            raise ValueError("Sets that hold everything cannot miss.")
        is_met = everything or frozen.upper(**fields, delta=delta) <= 1 - level
        return 1 - level if is_met else 1.0

    return upper


def _for_nested_sets(frozen: Theorem, name: str, title: str, source: str) -> Theorem:
    return Theorem(
        name=name,
        title=title,
        statement=_RULE + frozen.statement,
        assumptions=(frozen.assumptions[0], _UNSEEN_BY_SETS),
        source=source,
        fields={**frozen.fields, "level": NUMBER, "everything": FLAG},
        upper=_meeting_level(frozen),
        metrics=("coverage",),
    )


BY_RANK = _for_nested_sets(BINOMIAL, "coverage-rank/1", "Coverage by rank", "Wilks, 1941")
OF_GROUPS = _for_nested_sets(
    GAFFKE,
    "coverage-gaffke/1",
    "Coverage of groups",
    f"Bates, Angelopoulos, Lei, Malik and Jordan, 2021, with the bound of {GAFFKE.source}",
)

THEOREMS = (BY_RANK, OF_GROUPS)
