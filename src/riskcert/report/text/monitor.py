"""A monitor's certificate in plain sentences."""

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import ERROR, METRICS
from riskcert.certificate.monitoring import watched, watched_by
from riskcert.certificate.records import MonitorRecord, MonitorStatus
from riskcert.report.text.context import cautions, notes
from riskcert.report.text.numbers import as_given, counted, percent
from riskcert.report.text.phrases import joined, opening, rows_of, span, watched_name

_LEFT_OUT = {
    "pending": "pending, with no label yet",
    "waiting": "waiting behind a pending one",
    "skipped": "skipped for want of a label",
}
_SCOPE = (
    "Each interval bounds the mean, over its rows, of a row's expected loss given the earlier "
    "rows. That holds under drift and however often you look, and says nothing of future rows."
)
_SCOPE_OF_RATES = (
    "A rate counts only the rows that it is about, and bounds the mean of their chances, given "
    "the earlier rows. All the intervals hold together."
)


def monitor_summary(certificate: Certificate) -> list[str]:
    """State the alarm, both intervals, the rows left out, and exactly what is bounded."""
    return [
        *alarm_sentences(certificate),
        average_sentence(certificate),
        *recent_sentences(certificate),
        *map(str, cautions(certificate)),
        *left_out(certificate),
        *notes(certificate),
        scope(certificate),
    ]


def scope(certificate: Certificate) -> str:
    return f"{_SCOPE} {_SCOPE_OF_RATES}" if len(watched(certificate)) > 1 else _SCOPE


def average_sentence(certificate: Certificate) -> str:
    average = certificate.claim("average_error")
    return (
        f"{opening(certificate)}, the average error over the {counted(average.n, 'row')} so far "
        f"is {_interval(average)}."
    )


def recent_sentences(certificate: Certificate) -> list[str]:
    """The interval on the latest rows, those of each rate, and the limits that hold."""
    sentences = _latest(certificate, ERROR.name)
    for name in list(watched(certificate))[1:]:
        average, rate = certificate.claim(f"average_{name}"), watched_name(certificate, name)
        sentence = (
            f"The average {rate} over the {counted(average.n, rows_of(name))} so far is "
            f"{_interval(average)}."
        )
        if not average.n:
            sentence = f"No {rows_of(name)} has come yet, so nothing is known of the {rate}."
        sentences.append(" ".join([sentence, *_latest(certificate, name)]))
    status = _status(certificate)
    if unbroken := _unbroken(certificate):
        lead = "No other alarm" if status.alarm else "No alarm"
        sentences.append(f"{lead}{' on the rows counted' * bool(status.waiting)}: {unbroken}.")
    if certificate.record_as(MonitorRecord).alarm_waits:
        sentences.append("The rows that wait behind a blank label would raise the alarm.")
    return sentences


def _latest(certificate: Certificate, name: str) -> list[str]:
    return [
        f"Over the latest {counted(recent.n, rows_of(name))} it is {_interval(recent)}."
        for recent in certificate.select(f"recent_{name}", slice={})
    ]


def _unbroken(certificate: Certificate) -> str:
    broken, parts = set(map(watched_by, _alarms(certificate))), []
    for name, limits in watched(certificate).items():
        ends = zip(("below", "above"), limits, strict=True)
        beyond = " or ".join(f"{word} {as_given(limit)}" for word, limit in ends if limit)
        if beyond and name not in broken:
            parts.append(f"the {METRICS[name].title} is not provably {beyond}")
    return joined(parts)


def status_line(certificate: Certificate) -> str:
    """The present intervals in one line, for a running log."""
    parts = []
    for name in watched(certificate):
        parts.append(f"{METRICS[name].title} {span(certificate.claim(f'average_{name}'))}")
        for recent in certificate.select(f"recent_{name}", slice={}):
            parts.append(f"latest {recent.n:,}: {span(recent)}")
    parts += [f"{rows:,} {kind}" for kind, rows in _uncounted(certificate).items()]
    status = _status(certificate)
    return f"{counted(status.n, 'row')}: {'; '.join(parts + ['ALARM'] * status.alarm)}"


def alarm_sentences(certificate: Certificate) -> list[str]:
    """One for each limit that was broken, the earliest first."""
    limits, sentences = watched(certificate), []
    for alarm in sorted(_alarms(certificate), key=_row_of):
        name, start = watched_by(alarm), alarm.evidence["start"]
        floor, ceiling = limits[name]
        word, limit = ("below", floor) if alarm.side == "upper" else ("above", ceiling)
        sentences.append(
            f"ALARM at row {_row_of(alarm):,}: the {watched_name(certificate, name)} over "
            f"{rows_of(name)}s {start + 1:,} to {start + alarm.n:,} was provably {word} the "
            f"{as_given(limit or 0)} limit ({percent(alarm.observed or 0)} observed)."
        )
    return sentences


def _alarms(certificate: Certificate) -> list[Claim]:
    """A claim that raised an alarm is one that names its rows as a slice."""
    return [claim for claim in certificate.singles if claim.slice]


def _row_of(alarm: Claim) -> int:
    return int(alarm.evidence.get("row", alarm.evidence["start"] + alarm.n))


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
    # Labelling only the flagged rows can leave the error as it is, and move every rate.
    has_rates = len(watched(certificate)) > 1
    sentence = (
        f"Not counted: {'; '.join(parts)}. The intervals speak for all rows only if a label's "
        f"delay or absence is unrelated to the {'label and the answer' if has_rates else 'error'}."
    )
    return [sentence] if parts else []
