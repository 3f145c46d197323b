"""A guaranteed operating point in plain sentences."""

import math
from collections.abc import Mapping
from typing import Any

from riskcert.certificate import Certificate, Claim
from riskcert.report.numbers import confidence, counted, percent, percent_down

_CLASS_OF_RATE = {"sensitivity": "positive", "specificity": "negative"}


def threshold_summary(certificate: Certificate) -> list[str]:
    """Summarise a certificate of the method "threshold"."""
    return [
        *threshold_sentences(certificate),
        *certificate.provenance.get("notes", []),
        "This assumes that the rows are independent draws from the same source as future ones, "
        "and had no part in building or choosing the score.",
    ]


def threshold_sentences(certificate: Certificate) -> list[str]:
    """State the rule, both guarantees, and what a missed target would take."""
    point = certificate.provenance["operating_point"]
    rates = sorted(_CLASS_OF_RATE, key=lambda rate: rate != point["rate"])
    target, other = (certificate.claim(rate) for rate in rates)
    guarantee = (
        f"With {confidence(certificate.delta)} confidence, its {target.metric} is at least "
        f"{percent_down(target.lower)} and its {other.metric} is at least "
        f"{percent_down(other.lower)}."
    )
    observed = [_observed(claim) for claim in (target, other) if claim.n]
    return [
        *_missed_target(point, target),
        _rule(point, target.evidence["threshold"]),
        guarantee,
        *([f"On the test rows it was right on {' and '.join(observed)}."] if observed else []),
        *_no_better_than_chance(target, other),
    ]


def _rule(point: Mapping[str, Any], threshold: float) -> str:
    rule = f"Predict {point['positive']!r} when the score is at least {threshold!r}"
    tied = math.nextafter(threshold, -math.inf)
    if point["rate"] == "specificity" and len(repr(tied)) < len(repr(threshold)):
        return f"{rule}, that is, strictly above {tied!r}."
    return f"{rule}. Do not round this threshold."


def _missed_target(point: Mapping[str, Any], target: Claim) -> list[str]:
    if target.lower >= point["level"]:
        return []
    sentence = f"A {target.metric} of {percent(point['level'])} cannot be guaranteed"
    if short := point.get("shortfall"):
        kind = f"{short['rows_of']} row"
        more = counted(short["needed"] - short["present"], f"more {kind}")
        sentence += f" from {counted(short['present'], kind)}: it takes {more}"
    return [f"{sentence}. What can be guaranteed follows."]


def _right(claim: Claim) -> int:
    return claim.n - claim.evidence.get("missed", claim.evidence["errors"])


def _observed(claim: Claim) -> str:
    rows = counted(claim.n, _CLASS_OF_RATE[claim.metric])
    return f"{_right(claim):,} of {rows} ({percent(_right(claim) / claim.n)})"


def _no_better_than_chance(target: Claim, other: Claim) -> list[str]:
    if target.lower + other.lower > 1:
        return []
    sentence = "These guarantees are no better than guessing"
    if target.n and other.n and _right(target) / target.n + _right(other) / other.n < 1:
        return [f"{sentence}. Check that higher scores mean positive, and the positive label."]
    return [f"{sentence}."]
