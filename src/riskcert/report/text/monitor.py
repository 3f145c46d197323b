"""A monitor's certificate in plain sentences."""

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.records import MonitorRecord, MonitorStatus
from riskcert.report.text.context import cautions, notes
from riskcert.report.text.numbers import as_given, counted, percent
from riskcert.report.text.phrases import opening, span

_LEFT_OUT = {
    "pending": "pending, with no label yet",
    "waiting": "waiting behind a pending one",
    "skipped": "skipped for want of a label",
}
SCOPE = (
    "Each interval bounds the mean, over its rows, of a row's expected loss given the earlier "
    "rows. That holds under drift and however often you look, and says nothing of future rows."
)


def monitor_summary(certificate: Certificate) -> list[str]:
    """State the alarm, both intervals, the rows left out, and exactly what is bounded."""
    return [
        *filter(None, [alarm_sentence(certificate)]),
        average_sentence(certificate),
        *recent_sentences(certificate),
        *map(str, cautions(certificate)),
        *left_out(certificate),
        *notes(certificate),
        SCOPE,
    ]


def average_sentence(certificate: Certificate) -> str:
    average = certificate.claim("average_error")
    return (
        f"{opening(certificate)}, the average error over the {counted(average.n, 'row')} so far "
        f"is {_interval(average)}."
    )


def recent_sentences(certificate: Certificate) -> list[str]:
    """The interval on the latest rows, and that a limit holds, if it does."""
    status = _status(certificate)
    sentences = [
        f"Over the latest {counted(recent.n, 'row')} it is {_interval(recent)}."
        for recent in certificate.select("recent_error", slice={})
    ]
    if status.limit is not None and not status.alarm:
        scope = " on the rows counted" if status.waiting else ""
        limit = as_given(status.limit)
        sentences.append(f"No alarm{scope}: the error is not provably above {limit}.")
        if certificate.record_as(MonitorRecord).alarm_waits:
            sentences.append("The rows that wait behind a blank label would raise the alarm.")
    return sentences


def status_line(certificate: Certificate) -> str:
    """The present intervals in one line, for a running log."""
    average = certificate.claim("average_error")
    line = f"{counted(average.n, 'row')}: error {span(average)}"
    for recent in certificate.select("recent_error", slice={}):
        line += f"; latest {recent.n:,}: {span(recent)}"
    line += "".join(f"; {rows:,} {kind}" for kind, rows in _uncounted(certificate).items())
    return f"{line}; ALARM" if _status(certificate).alarm else line


def alarm_sentence(certificate: Certificate) -> str | None:
    # The claim that raised the alarm is the one that names its rows as a slice.
    alarms = certificate.select("recent_error", slice={"rows": ...})
    if not alarms or (limit := _status(certificate).limit) is None:
        return None
    alarm = alarms[0]
    start = alarm.evidence["start"]
    return (
        f"ALARM at row {start + alarm.n:,}: the error over rows {start + 1:,} to "
        f"{start + alarm.n:,} was provably above the {as_given(limit)} limit "
        f"({percent(alarm.observed or 0)} observed)."
    )


def stopped_sentence(certificate: Certificate) -> str | None:
    """What whoever runs the monitor must know first, if a blank label holds up later rows."""
    if (place := certificate.record_as(MonitorRecord).stopped_at) is None:
        return None
    waiting = counted(_status(certificate).waiting, "labelled row")
    return (
        f"STOPPED at {place}, which has no label: the monitor has not counted the {waiting} after "
        "it. Fill the label in and run again or, if it will never come, pass --skip-unlabelled."
    )


def _status(certificate: Certificate) -> MonitorStatus:
    return certificate.record_as(MonitorRecord).monitor


def _uncounted(certificate: Certificate) -> dict[str, int]:
    return {kind: rows for kind in _LEFT_OUT if (rows := getattr(_status(certificate), kind))}


def _interval(claim: Claim) -> str:
    observed = "" if claim.observed is None else f" ({percent(claim.observed)} observed)"
    return f"from {span(claim)}{observed}"


def left_out(certificate: Certificate) -> list[str]:
    uncounted = _uncounted(certificate)
    parts = [f"{counted(rows, 'row')} {_LEFT_OUT[kind]}" for kind, rows in uncounted.items()]
    sentence = (
        f"Not counted: {'; '.join(parts)}. The intervals speak for all rows only if a label's "
        "delay or absence is unrelated to the error."
    )
    return [sentence] if parts else []
