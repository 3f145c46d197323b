"""The claims on labels agree with the terms that are recorded, and with each other."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from riskcert.certificate.claim import Claim
from riskcert.certificate.metrics import METRICS, Metric
from riskcert.certificate.terms import Terms
from riskcert.certificate.theorems.base import Evidence, Kind, list_of

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate

_NAMES = list_of(Kind("a label", lambda value: isinstance(value, str)))


def terms_and_classes(certificate: "Certificate") -> Iterator[str]:
    record, terms = certificate.record, certificate.record.terms
    if (record.data or record.model) and Terms.of(record.request) != terms:
        yield "The request and the record differ in the costs, the prevalence or the sides."
    for claim in certificate.claims_and_families:
        metric, evidence = METRICS[claim.metric], claim.evidence
        if metric.needs_costs and (
            terms.cost is None or np.any(evidence[str(metric.scale)] != terms.highest_cost)
        ):
            yield f"The claim on {claim.name} is not on the scale of the recorded cost matrix."
        is_stated = terms.at_prevalence(metric)
        share = terms.prevalence if is_stated else 0.5 if metric.is_ratio else None
        if (is_stated or "quantity" in evidence) and (
            (evidence.get("quantity"), evidence.get("prevalence")) != (metric.name, share)
        ):
            yield f"The claim on {claim.name} is not at the recorded prevalence."
        if "most_classes" in evidence and bool(evidence["most_classes"]) != record.is_audit:
            yield f"The claim on {claim.name} shares delta among its classes in another way."
        if not _names_its_classes(metric, evidence):
            yield f"The claim on {claim.name} does not count the classes that it names."
        if evidence.get("mirrored"):
            yield f"The claim on {claim.name} has its evidence the wrong way round."


def _names_its_classes(metric: Metric, evidence: Evidence) -> bool:
    """A mean over classes lists them. Any other claim counts the positive label, or two rates."""
    classes = evidence.get("class_rows", evidence.get("class_means"))
    if classes is None or "quantity" in evidence:
        return "labels" not in evidence
    if "labels" not in evidence:
        return metric.positive_is_optional and len(classes) == 1
    labels = evidence["labels"]
    return _NAMES.accepts(labels) and len(labels) == len(classes)


def levels(certificate: "Certificate") -> Iterator[str]:
    """A column's levels make up all the rows, and a gap is between two of them."""
    columns: dict[tuple[str, str | None, str], dict[str, Claim]] = defaultdict(dict)
    for claim in certificate.singles:
        for column, level in claim.slice.items() if METRICS[claim.metric].from_counts else ():
            columns[claim.metric, claim.model, column][level] = claim
    for (metric, model, column), levels in columns.items():
        whole = certificate.select(metric, model, {})
        for field in ("class_misses", "class_rows"):
            found = [claim.evidence[field] for claim in levels.values()]
            if [list(map(sum, zip(*found, strict=False)))] != [c.evidence[field] for c in whole]:
                yield f"The counts at the levels of {column!r} do not add up to those on all rows."
    for gap in certificate.singles:
        if (compared := METRICS[gap.metric].gap_in) and compared.from_counts:
            ((column, level),) = gap.slice.items()
            levels = columns[compared.name, gap.model, column]
            ends = {"own": level, "other": gap.evidence.get("reference", "")}
            if any(
                at not in levels or levels[at].evidence != gap.evidence[end]
                for end, at in ends.items()
            ):
                yield f"The claim on {gap.name} does not fit the slices."
