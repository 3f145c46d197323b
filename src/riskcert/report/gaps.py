"""What an audit proves of the gaps between the levels of its slice columns."""

from riskcert.certificate import THEOREMS, Certificate, Claim
from riskcert.certificate.claim import observed_metric
from riskcert.certificate.metrics import METRICS


def gap_claims(certificate: Certificate) -> list[Claim]:
    """The gaps that are proved, the largest first; then the others, by how large they could be."""
    found = [c for c in certificate.singles if METRICS[c.metric].gap_in]
    signed = [claim for claim in found if METRICS[claim.metric].is_signed]

    def order(gap: Claim) -> tuple[float, float]:
        scale = METRICS[gap.metric].scale_in(gap.evidence)
        return -least_size(gap) / scale, -greatest_size(gap) / scale

    return sorted(signed, key=order)


def least_size(gap: Claim) -> float:
    """How large a gap is proved to be, either way. At 0 it is not proved."""
    return max(gap.lower, -gap.upper, 0.0)


def greatest_size(gap: Claim) -> float:
    return max(-gap.lower, gap.upper)


def ratio_beside(certificate: Certificate, gap: Claim) -> Claim | None:
    """The claim on the ratio of the same two values, if their metric has one."""
    ratios = [each for each in METRICS[gap.metric].compared.gaps if each.is_ratio]
    found = [c for each in ratios for c in certificate.select(each.name, gap.model, gap.slice)]
    return found[0] if found else None


def observed_at(gap: Claim, which: str) -> tuple[float | None, int]:
    """The observed metric at the level ("own") or the reference ("other"), and on how many rows."""
    theorem, evidence = THEOREMS[gap.evidence["by"]], gap.evidence[which]
    metric = METRICS[gap.metric].compared
    value = observed_metric(metric.name, theorem.observed_in(evidence))
    return value and value * metric.scale_in(gap.evidence), evidence["n"]
