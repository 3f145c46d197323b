"""A guaranteed operating point in plain sentences."""

import math
from collections.abc import Mapping
from typing import Any

from riskcert.certificate import Certificate, Claim
from riskcert.report.numbers import as_given, confidence, counted, percent, percent_down
from riskcert.report.phrases import unit

_CLASS_OF_RATE = {"sensitivity": "positive", "specificity": "negative"}


def threshold_summary(certificate: Certificate) -> list[str]:
    """Summarise a certificate of the method "threshold"."""
    target, other = _rates(certificate)
    observed = [_observed(claim) for claim in (target, other) if claim.n]
    rule, *doubts = rule_sentences(certificate)
    return [
        *missed_target(certificate),
        rule,
        f"With {confidence(certificate.delta)} confidence, its {target.metric} is at least "
        f"{percent_down(target.lower)} and its {other.metric} is at least "
        f"{percent_down(other.lower)}.",
        *([f"On the test rows it was right on {' and '.join(observed)}."] if observed else []),
        *doubts,
        *certificate.provenance.get("notes", []),
        "This assumes that the rows are independent draws from the same source as future ones, "
        "and had no part in building or choosing the score.",
    ]


def rule_sentences(certificate: Certificate) -> list[str]:
    """State the cut-off, if the certificate has one, and whether it beats guessing."""
    if (point := certificate.provenance.get("operating_point")) is None:
        return []
    target, other = _rates(certificate)
    return [_rule(point, target.evidence["threshold"]), *_no_better_than_chance(target, other)]


def missed_target(certificate: Certificate) -> list[str]:
    """If a target rate is not guaranteed, say so, and what it would take."""
    point = certificate.provenance.get("operating_point")
    if point is None or certificate.claim(point["rate"]).lower >= point["level"]:
        return []
    sentence = f"A {point['rate']} of {as_given(point['level'])} cannot be guaranteed"
    if short := point.get("shortfall"):
        kind, more = f"{short['rows_of']} {unit(certificate)}", short["needed"] - short["present"]
        sentence += (
            f" from {counted(short['present'], kind)}: it takes {counted(more, f'more {kind}')}"
        )
        if tested := len(certificate.provenance.get("rows", {}).get("certifying", ())):
            in_table = math.ceil(more * certificate.provenance["sample"]["rows"] / tested)
            sentence += (
                f" to test on, or about {in_table:,} more in the table, as some go to training"
            )
    return [f"{sentence}."]


def _rates(certificate: Certificate) -> list[Claim]:
    """The claim on the target rate, then the one on the other rate."""
    first = certificate.provenance["operating_point"]["rate"]
    return [certificate.claim(rate) for rate in sorted(_CLASS_OF_RATE, key=lambda r: r != first)]


def _rule(point: Mapping[str, Any], threshold: float) -> str:
    rule = f"Predict {point['positive']!r} when the score is at least {threshold!r}"
    tied = math.nextafter(threshold, -math.inf)
    if point["rate"] == "specificity" and len(repr(tied)) < len(repr(threshold)):
        return f"{rule}, that is, strictly above {tied!r}."
    return f"{rule}. Do not round this threshold."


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
