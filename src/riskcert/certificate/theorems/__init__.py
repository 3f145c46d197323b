"""The fixed table of theorems: the only way from evidence to a claim."""

from types import MappingProxyType

from riskcert.certificate.errors import FormatError
from riskcert.certificate.theorems import (
    auc,
    calibration,
    classes,
    coverage,
    decisions,
    gaps,
    grouped_classes,
    held_out,
    judged,
    means,
    periods,
    rules,
    schemes,
    scores,
    searches,
    streams,
    surrogate,
    uniform,
)
from riskcert.certificate.theorems.base import Theorem

_AREAS = (
    searches,
    periods,
    gaps,
    auc,
    calibration,
    classes,
    grouped_classes,
    decisions,
    coverage,
    held_out,
    judged,
    means,
    rules,
    schemes,
    scores,
    streams,
    surrogate,
    uniform,
)

THEOREMS = MappingProxyType({theorem.name: theorem for area in _AREAS for theorem in area.THEOREMS})


def find_theorem(name: str) -> Theorem:
    if name not in THEOREMS:
        raise FormatError(
            f"Unknown theorem {name!r}. If a newer riskcert wrote this certificate, upgrade."
        )
    return THEOREMS[name]
