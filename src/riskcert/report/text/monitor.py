"""A monitor's certificate in plain sentences."""

from collections.abc import Mapping
from typing import Any

from riskcert.certificate import Certificate, Claim
from riskcert.report.text.context import cautions
from riskcert.report.text.numbers import (
    as_given,
    confidence,
    counted,
    percent,
    percent_down,
    percent_up,
)

_LEFT_OUT = {
    "pending": "pending, with no label yet",
    "waiting": "waiting behind a pending one",
    "skipped": "skipped for want of a label",
}


def monitor_summary(certificate: Certificate) -> list[str]:
    """State the alarm, both intervals, the rows left out, and exactly what is bounded."""
    watch = certificate.provenance["monitor"]
    average = certificate.claim("average_error")
    sentences = [
        f"With {confidence(certificate.delta)} confidence, the average error over the "
        f"{counted(average.n, 'row')} so far is {_interval(average)}."
    ]
    if (recent := _recent(certificate, alarm=False)) is not None:
        sentences.append(f"Over the latest {counted(recent.n, 'row')} it is {_interval(recent)}.")
    if alarm := alarm_sentence(certificate):
        sentences.insert(0, alarm)
    elif watch["limit"] is not None:
        scope = " on the rows counted" if watch.get("waiting") else ""
        limit = as_given(watch["limit"])
        sentences.append(f"No alarm{scope}: the error is not provably above {limit}.")
        if certificate.provenance.get("alarm_waits"):
            sentences.append("The rows that wait behind a blank label would raise the alarm.")
    return [
        *sentences,
        *cautions(certificate),
        *_left_out(watch),
        *certificate.provenance.get("notes", []),
        "Each interval bounds the mean, over its rows, of a row's expected loss given the earlier "
        "rows. That holds under drift and however often you look, and says nothing of future rows.",
    ]


def status_line(certificate: Certificate) -> str:
    """The present intervals in one line, for a running log."""
    average = certificate.claim("average_error")
    line = f"{counted(average.n, 'row')}: error {_span(average)}"
    if (recent := _recent(certificate, alarm=False)) is not None:
        line += f"; latest {recent.n:,}: {_span(recent)}"
    watch = certificate.provenance["monitor"]
    line += "".join(f"; {watch[kind]:,} {kind}" for kind in _LEFT_OUT if watch.get(kind))
    return f"{line}; ALARM" if watch["alarm"] else line


def alarm_sentence(certificate: Certificate) -> str | None:
    alarm, limit = _recent(certificate, alarm=True), certificate.provenance["monitor"]["limit"]
    if alarm is None:
        return None
    start = alarm.evidence["start"]
    return (
        f"ALARM at row {start + alarm.n:,}: the error over rows {start + 1:,} to "
        f"{start + alarm.n:,} was provably above the {as_given(limit)} limit "
        f"({percent(alarm.observed or 0)} observed)."
    )


def stopped_sentence(certificate: Certificate) -> str | None:
    """What whoever runs the monitor must know first, if a blank label holds up later rows."""
    if (place := certificate.provenance.get("stopped_at")) is None:
        return None
    waiting = counted(certificate.provenance["monitor"]["waiting"], "labelled row")
    return (
        f"STOPPED at {place}, which has no label: the monitor has not counted the {waiting} after "
        "it. Fill the label in and run again or, if it will never come, pass --skip-unlabelled."
    )


def _recent(certificate: Certificate, *, alarm: bool) -> Claim | None:
    """The claim that raised the alarm is the one that names its rows as a slice."""
    found = (claim for claim in certificate.singles if claim.metric == "recent_error")
    return next((claim for claim in found if bool(claim.slice) == alarm), None)


def _span(claim: Claim) -> str:
    return f"{percent_down(claim.lower)} to {percent_up(claim.upper)}"


def _interval(claim: Claim) -> str:
    observed = "" if claim.observed is None else f" ({percent(claim.observed)} observed)"
    return f"from {_span(claim)}{observed}"


def _left_out(watch: Mapping[str, Any]) -> list[str]:
    parts = [f"{counted(watch[k], 'row')} {why}" for k, why in _LEFT_OUT.items() if watch.get(k)]
    sentence = (
        f"Not counted: {'; '.join(parts)}. The intervals speak for all rows only if a label's "
        "delay or absence is unrelated to the error."
    )
    return [sentence] if parts else []
