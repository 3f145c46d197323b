"""The claims on scores agree with each other, and with the record of the scores."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from riskcert.certificate.metrics import METRICS, POSITIVE_RATE

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate


def rule_and_counts(certificate: "Certificate") -> Iterator[str]:
    record, scores = certificate.record, certificate.record.scores
    if scores is None:
        if any(METRICS[claim.metric].needs_scores for claim in certificate.claims_and_families):
            yield "Scores were used, but the certificate has no record of them."
        return
    asked = record.request.cutoff, record.request.lower_is_positive
    if record.data and asked != (scores.cutoff, scores.lower_is_positive):
        yield "The request and the record have different rules for the scores."
    for family in certificate.families_on(POSITIVE_RATE.name):
        if not family.evidence.keys() >= {"low", "high", "predicted"}:
            yield "The bins of probabilities lack their edges, or their mean predictions."
