"""A monitor's claims agree with its limits, and with the record of its alarm."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from riskcert import bounds
from riskcert.certificate.claim import Claim
from riskcert.certificate.metrics import METRICS
from riskcert.certificate.monitoring import breaks, watched, watched_by
from riskcert.certificate.records import MonitorRecord
from riskcert.certificate.requests import Limits

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate


def alarm(certificate: "Certificate") -> Iterator[str]:
    record, singles = certificate.record_as(MonitorRecord), certificate.singles
    status = record.monitor
    if record.data and record.request.limit != status.limit:
        yield "The request and the monitor have different limits."
    if any(claim.slice for claim in singles) != status.alarm:
        yield "The record of the alarm does not fit the claims."
    for name, limits in watched(certificate).items():
        metric, averages = METRICS[name], certificate.select(f"average_{name}")
        rows = max((claim.n for claim in averages), default=0)
        if not averages or rows > status.n or (metric.rows is None and rows < status.n):
            yield f"There is no claim on the average {metric.title} over all the counted rows."
        if metric.needs_positive and record.positive_label is None:
            yield f"The certificate does not say which label the {metric.title} is about."
        yield from _of_metric(
            [claim for claim in singles if watched_by(claim) == name], rows, limits
        )


def _of_metric(claims: list[Claim], rows: int, limits: Limits) -> Iterator[str]:
    """Check the claims on one metric, which has counted this many rows."""
    alarms = [claim for claim in claims if claim.slice]
    if len(alarms) > 1:
        yield "The record of the alarm does not fit the claims."
    for claim in claims:
        if "start" not in claim.evidence:
            yield f"The claim on {claim.name} does not say where its rows start."
        start, end = claim.evidence["start"], claim.evidence["start"] + claim.n
        if claim.evidence["etas"] != list(bounds.DEFAULT_ETAS):
            yield f"The claim on {claim.name} bets at other rates than a monitor does."
        if claim.slice["rows"] != f"{start + 1} to {end}" if claim.slice else end != rows:
            yield f"The claim on {claim.name} counts other rows than it speaks of."
        if type(row := claim.evidence.get("row", end)) is not int or row < end:
            yield f"The claim on {claim.name} ends before its rows do."
        if claim.slice and not breaks(claim, limits):
            yield "The alarm's claim does not prove that the limit was broken."
        if not alarms and breaks(claim, limits):
            yield f"There is no alarm, though the {claim.name} provably breaks the limit."
