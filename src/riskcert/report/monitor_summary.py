"""A monitor's certificate in plain sentences."""

from riskcert.certificate import Certificate, Claim
from riskcert.report.numbers import confidence, counted, percent, percent_down, percent_up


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
        sentences.append(f"No alarm: the error is not provably above {percent(watch['limit'])}.")
    if watch.get("pending"):
        sentences.append(_pending(watch["pending"], watch.get("waiting", 0)))
    return [
        *sentences,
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
    if watch.get("pending"):
        line += f"; {watch['pending']:,} pending"
    return f"{line}; ALARM" if watch["alarm"] else line


def alarm_sentence(certificate: Certificate) -> str | None:
    alarm, limit = _recent(certificate, alarm=True), certificate.provenance["monitor"]["limit"]
    if alarm is None:
        return None
    start = alarm.evidence["start"]
    return (
        f"ALARM at row {start + alarm.n:,}: the error over rows {start + 1:,} to "
        f"{start + alarm.n:,} was at least {percent_down(alarm.lower)} "
        f"({percent(alarm.observed or 0)} observed), which proves it above the limit of {limit!r}."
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


def _pending(pending: int, waiting: int) -> str:
    sentence = f"{counted(pending, 'row')} pending, with no label yet, and not counted."
    if waiting:
        sentence += f" Counting resumes at the first of them; {waiting:,} labelled wait behind it."
    return (
        f"{sentence} The intervals speak for all rows only if a label's delay is unrelated to "
        "the error."
    )
