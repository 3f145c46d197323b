"""The counts of an audit's slices and comparisons fit those on all rows."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from riskcert.certificate.claim import Claim
from riskcert.certificate.family import Family
from riskcert.certificate.metrics import ERROR, METRICS, PAIRED
from riskcert.certificate.records import AuditRecord

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate

# Far below one row's loss, and above the rounding of sums in fixed point.
_SUM_SLACK = 1e-3


def slices(certificate: "Certificate") -> Iterator[str]:
    """The slices of each partition make up all the rows, so that no bad one can be left out."""
    families = [
        (f, f.slicing)
        for f in certificate.families
        if f.slicing is not None and METRICS[f.metric].base is None
    ]
    has_slices = any(family.is_on_slices for family, _ in families)
    if certificate.record_as(AuditRecord).request.slices and not has_slices:
        yield "Slices were asked for, but the certificate has none."
    sums: dict[tuple[str, int], np.ndarray] = {}
    for family, slicing in families:
        whole = ERROR.name if METRICS[family.metric].per_class else family.metric
        if METRICS[whole].joint or not (overall := _overall_counts(certificate, whole)):
            continue
        shape = len(family.models), len(slicing.partitions)
        pool = family.model * shape[1] + slicing.partition
        found = [
            np.bincount(pool, column, math.prod(shape)) for column in (family.n, family.losses)
        ]
        expected = np.array([overall[model] for model in family.models]).T[:, :, None]
        # With groups, the partitions are spread over several families.
        key = family.metric, shape[1]
        sums[key] = sums.get(key, -expected) + np.reshape(found, (2, *shape))
    for (metric, _), excess in sums.items():
        # A group may be in several slices, and its mean in each is another number.
        gaps = -excess[0] if certificate.record.groups else np.abs(excess)
        if np.any(gaps > _SUM_SLACK):
            parts = "classes" if METRICS[metric].per_class else "slices"
            yield f"The counts in the {parts} do not add up to those on all rows."


def pairs(certificate: "Certificate") -> Iterator[str]:
    """A model's lead over its rival is the difference of their overall losses."""
    overall = _overall_counts(certificate, certificate.record.main_metric)
    for family in certificate.families_on(PAIRED.name):
        names = family.evidence["rival"].tolist() if "rival" in family.evidence else [None]
        if not {*family.models, *names} <= overall.keys():
            yield "A paired comparison names a model that has no claim on its error."
        own = np.array([overall[model][1] for model in family.models])[family.model]
        rivals = [overall[rival][1] for rival in names]
        if np.any(np.abs(2 * family.losses - family.n - (own - rivals)) > _SUM_SLACK):
            yield "The counts of a paired comparison do not fit the two models' errors."


def differences(certificate: "Certificate") -> Iterator[str]:
    """Every other model has its differences, and each is that of the two models' own values."""
    record = certificate.record_as(AuditRecord)
    baseline = record.baseline
    stated = [claim for claim in certificate.claims_and_families if METRICS[claim.metric].base]
    if record.data and (
        record.request.range != record.range or bool(record.request.baseline) != bool(baseline)
    ):
        yield "The request and the record have different ranges or baselines."
    if baseline is None:
        if stated:
            yield "A difference is claimed, but no baseline is recorded."
        return
    others = set(certificate.models) - {baseline}
    if not others or baseline not in certificate.models:
        yield f"The baseline {baseline!r} is not one of several models."
    in_families = {claim.metric for claim in stated if isinstance(claim, Family)}
    is_sliced = any(family.is_on_slices for family in certificate.families)
    for own in certificate.claims_and_families:
        if (metric := METRICS[own.metric].difference) is None:
            continue
        if (is_sliced or metric.per_class) and metric.name not in in_families:
            yield f"The claims on {metric.title} in each slice or class are missing."
        if isinstance(own, Claim) and own.model != baseline:
            found = [
                c for c in certificate.singles if (c.metric, c.model) == (metric.name, own.model)
            ]
            rival = certificate.claim(own.metric, baseline)
            gap = (own.observed or 0) - (rival.observed or 0)
            slack = 1e-7 * metric.scale_in(own.evidence)
            if [c.n for c in found] != [own.n] or abs((found[0].observed or 0) - gap) > slack:
                yield f"The {metric.title} of {own.model!r} is missing, or does not fit its counts."


def gaps(certificate: "Certificate") -> Iterator[str]:
    """Every other level has its gap from the reference, on the rows that the slices count."""
    record = certificate.record_as(AuditRecord)
    references = record.references or {}
    if len(references) < len(record.request.reference):
        yield "A reference level was named, but the certificate records none for it."
    sliced = {family.metric for family in certificate.families if family.slicing}
    if record.references is not None and any(f.is_on_slices for f in certificate.families):
        for metric in (METRICS[claim.metric] for claim in certificate.singles):
            if (metric.loss or metric.joint) and metric.name not in sliced:
                yield f"The claims on {metric.title} in each slice are missing."
    stated: dict[Any, Claim] = {
        (claim.metric, claim.model, *claim.slice.items()): claim
        for claim in certificate.singles
        if METRICS[claim.metric].gap_in
    }
    for (_, _, (column, _)), claim in stated.items():
        if column not in references or claim.evidence.get("reference") != references[column]:
            yield f"The claim on {claim.name} is not from the recorded reference level."
        if claim.evidence["apart"] != (not record.groups):
            yield f"The claim on {claim.name} must say whether a group may be at two levels."
    for metric in (METRICS[name] for name in sliced if not METRICS[name].base):
        for column, reference in references.items():
            found = certificate.select(metric.name, slice={column: ...})
            levels = {(claim.model, claim.slice[column]): claim for claim in found}
            for gap, (model, level) in itertools.product(metric.gaps, levels):
                between = stated.get((gap.name, model, (column, level)))
                parts = levels[model, level], levels.get((model, reference))
                if level != reference and not (between and _is_between(between, *parts)):
                    yield f"The {gap.title} where {column} = {level!r} does not fit the slices."


def _is_between(gap: Claim, own: Claim, other: Claim | None) -> bool:
    def counts(evidence: Mapping[str, Any]) -> list[float]:
        sizes = [evidence.get(name, 0) for name in ("n", "rarer", "bins")]
        return [*sizes, evidence.get("errors", evidence.get("total", math.nan))]

    stated = [counts(gap.evidence["own"]), counts(gap.evidence["other"])]
    return other is not None and np.allclose(
        stated, [counts(own.evidence), counts(other.evidence)], rtol=0, atol=_SUM_SLACK
    )


def _overall_counts(certificate: "Certificate", metric: str) -> dict[str | None, tuple[int, float]]:
    """Each model's number of rows, and its summed loss."""
    return {
        claim.model: (claim.n, claim.evidence["errors" if "errors" in claim.evidence else "total"])
        for claim in certificate.select(metric, slice={})
        if not certificate.record.terms.from_counts(METRICS[metric])
    }
