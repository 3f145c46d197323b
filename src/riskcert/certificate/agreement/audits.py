"""An audit's claims agree with what its columns held: a judge's word, numbers or fractions."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from riskcert.certificate.errors import CertificateError
from riskcert.certificate.metrics import ERROR, METRICS, NUMERIC_METRICS, PAIRED
from riskcert.certificate.records import AuditRecord
from riskcert.certificate.theorems.judged import JUDGED, judge_weight

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate


def judge(certificate: "Certificate") -> Iterator[str]:
    """The counts say whether a judge is used, so that the better of two bounds cannot be picked."""
    record, claims = certificate.record_as(AuditRecord), certificate.claims_and_families
    if (judge := record.judge) is None:
        if record.request.judge or any(claim.theorem == JUDGED.name for claim in claims):
            yield "A judge was used, but the certificate has no record of it."
        return
    if len(claims) != 1 or claims[0].metric != ERROR.name or claims[0].n != judge.labelled:
        yield "An audit with a judge has one claim, on the error, from all the labelled rows."
    if judge.labelled + judge.judged != (record.groups or (record.sample and record.sample.rows)):
        yield "The labelled and the judged rows do not add up to all the rows."
    used = claims[0].evidence["judged"] if claims[0].theorem == JUDGED.name else 0
    if used != (judge.judged if judge_weight(judge.labelled, judge.judged) else 0):
        yield "The claim does not use the judge as the numbers of rows prescribe."


def measures(certificate: "Certificate") -> Iterator[str]:
    """An audit of numbers has the claims that were asked for, at their cap and tolerance."""
    record, claims = certificate.record_as(AuditRecord), certificate.claims_and_families
    try:
        measures = record.request.measures if record.data else record.measures
    except ValueError as error:
        raise CertificateError(f"The request is not one that an audit takes. {error}") from error
    if measures != record.measures:
        yield "The request and the record measure predicted numbers in different ways."
    made = {METRICS[claim.metric].compared.name for claim in claims} - {PAIRED.name}
    if made != set(measures.claims) if measures else made & NUMERIC_METRICS.keys():
        yield "The claims on predicted numbers are not those that the record names."
    for claim in claims:
        kind = METRICS[claim.metric]
        parts: list[Any] = [
            claim.evidence[end] for end in ("own", "other") if end in claim.evidence
        ]
        parts += [claim.evidence] * bool(kind.scale or not kind.gap_in)
        for name, limit in measures.limit(kind).items() if measures else ():
            if any(np.any(part.get(name) != limit) for part in parts):
                yield f"The record and the claim on {claim.name} have different values of {name}."


def fractions(certificate: "Certificate") -> Iterator[str]:
    record = certificate.record_as(AuditRecord)
    if record.fractional is None:
        scores = [] if record.groups or record.judge else certificate.select(ERROR.name, slice={})
        if any("total" in claim.evidence for claim in scores):
            yield "The evidence counts fractional losses, but the certificate records none."
    elif record.data and record.fractional != record.request.given:
        yield f"The record speaks of columns of {record.fractional}, but the request names none."
