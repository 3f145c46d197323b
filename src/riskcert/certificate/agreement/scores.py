"""The claims on scores agree with each other, and with the record of the scores."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from riskcert.certificate.metrics import AUC, CALIBRATION, METRICS, POSITIVE_RATE
from riskcert.certificate.theorems.auc import AUC_TWO_STEPS, takes_two_steps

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
    for claim in (claim for claim in certificate.singles if claim.metric == AUC.name):
        rarer = claim.evidence["rarer"]
        if takes_two_steps(claim.n, rarer) != (claim.theorem == AUC_TWO_STEPS.name):
            yield f"The claim on {claim.name} does not use the bound that its classes prescribe."
        if not record.groups and rarer != min(scores.positives or 0, scores.negatives or 0):
            yield f"The claim on {claim.name} counts other classes than are recorded."
    for claim in (claim for claim in certificate.singles if claim.metric == CALIBRATION.name):
        bins = certificate.select(POSITIVE_RATE.name, claim.model)
        if [each.n for each in bins] != list(map(sum, claim.evidence["bin_counts"])):
            yield f"The bins of the claim on {claim.name} are missing, or have other counts."
    for family in (each for each in certificate.families if each.metric == POSITIVE_RATE.name):
        if not family.evidence.keys() >= {"low", "high", "predicted"}:
            yield "The bins of probabilities lack their edges, or their mean predictions."
