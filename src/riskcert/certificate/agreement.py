"""Where a certificate says a thing twice, or a printed sentence joins two fields, they agree."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from riskcert.certificate.aims import aim_faults
from riskcert.certificate.claim import Claim
from riskcert.certificate.errors import CertificateError
from riskcert.certificate.family import Family
from riskcert.certificate.label_agreement import label_faults
from riskcert.certificate.metrics import (
    COVERAGE,
    CUT_OFF_RATES,
    ERROR,
    MAE,
    METRICS,
    PAIRED,
    WITHIN,
)
from riskcert.certificate.monitoring import alarm_faults
from riskcert.certificate.records import AuditRecord, DecisionRecord
from riskcert.certificate.score_agreement import score_faults
from riskcert.certificate.theorems.judged import JUDGED, judge_weight

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate

Faults = Iterator[str]

# Far below one row's loss, and above the rounding of sums in fixed point.
_SUM_SLACK = 1e-3
# For each claim on a number, the field of its evidence and that of the request which must agree.
_LIMITS = {
    COVERAGE.name: ("level", "coverage"),
    WITHIN.name: ("tolerance", "tolerance"),
    MAE.name: ("cap", "cap"),
}


def check_agreement(certificate: "Certificate") -> None:
    """Raise CertificateError with the first contradiction."""
    of_method = {
        "audit": [_judge, _measures, _fractions, _slices, _pairs, _differences, _gaps],
        "monitor": [alarm_faults],
        "decision": [_scenarios],
    }
    for check in (
        _request,
        _numbers,
        _listed_claims,
        _model_file,
        _rows,
        _cut_off,
        aim_faults,
        score_faults,
        label_faults,
        *of_method.get(certificate.method, []),
    ):
        for fault in check(certificate):
            raise CertificateError(fault)


def _request(certificate: "Certificate") -> Faults:
    request, delta, attempts = certificate.record.request, certificate.delta, certificate.attempts
    # A request holds the delta of all the attempts, or that of its own.
    asked = delta if request.delta is None else request.delta
    if not any(math.isclose(asked, delta / runs) for runs in (1, attempts)):
        yield f"The request has delta {asked}, but the certificate {delta}, attempts {attempts}."
    if request.attempts > attempts:
        yield f"The request has {request.attempts} attempts, but {attempts} are paid for."
    if request.time and certificate.record.period is None:
        yield "The request names a time column, but the certificate records no period."
    if request.group and not certificate.record.groups:
        yield "The request names a group column, but the certificate counts no groups."


def _numbers(certificate: "Certificate") -> Faults:
    """The level, tolerance and cap of a claim on a number are those that were asked for."""
    record = certificate.record
    for claim in () if isinstance(record, AuditRecord) else certificate.singles:
        if (names := _LIMITS.get(claim.metric)) is None:
            continue
        stated, asked = claim.evidence.get(names[0]), getattr(record.request, names[1])
        # A cap that nobody gave comes from the training rows.
        if stated is None or (stated != asked and (asked is not None or claim.metric != MAE.name)):
            yield f"The request and the claim on {claim.name} have different values of {names[1]}."
    claims = certificate.claims_and_families
    if record.regression and any(
        c.metric not in _LIMITS or getattr(c, "slice", ()) for c in claims
    ):
        yield "The record is of a predicted number, but a claim is about labels."


def _listed_claims(certificate: "Certificate") -> Faults:
    """No claim is made twice, and none that was asked for is left out."""
    for name, count in Counter(claim.name for claim in certificate.singles).items():
        if count > 1:
            yield f"The certificate has {count} claims on {name}."
    made = {(claim.metric, claim.model) for claim in certificate.singles}
    unsliced = [f for f in certificate.families if f.slicing is None or METRICS[f.metric].per_class]
    made |= {(family.metric, model) for family in unsliced for model in family.models}
    metrics = certificate.record.asked_metrics | {metric for metric, _ in made}
    # The baseline has no difference from itself.
    metrics = {name for name in metrics if name not in METRICS or METRICS[name].base is None}
    is_paired = certificate.record.request.compare and not getattr(
        certificate.record, "baseline", None
    )
    # Scores alone give no labels, and so no error.
    has_error = certificate.record.scores is None or ERROR.name in metrics
    if len(models := certificate.models) > 1 and has_error:
        metrics |= {certificate.record.main_metric, *[PAIRED.name] * is_paired}
    for metric in sorted(metrics):
        if any((metric, model) not in made for model in models or [None]):
            yield f"A claim on {metric.replace('_', ' ')} belongs to this run, but is missing."


def _rows(certificate: "Certificate") -> Faults:
    record, groups = certificate.record, certificate.record.groups
    training, certifying = set(record.rows.training or ()), set(record.rows.certifying or ())
    if not certifying.isdisjoint(training):
        yield "Some rows are recorded both as training and as certifying."
    most = (record.sample.rows if record.sample else math.inf) - len(training)
    most = min(most, groups or most, most if record.rows.certifying is None else len(certifying))
    by_class = [claim.n for claim in certificate.singles if METRICS[claim.metric].per_class]
    # The row that gave a cut-off is left out.
    scored = len(certifying) - (record.operating_point is not None)
    scored -= record.search.pilot if record.search and record.request.precision else 0
    if by_class and not groups and sum(by_class) < scored:
        yield "The counts in the classes do not add up to the certifying rows."
    for claim in certificate.claims_and_families:
        if (n := int(np.max(claim.evidence["n"], initial=0))) > most:
            yield f"The claim on {claim.name} counts {n:,}, but only {most:,} could certify it."
        kept = claim.evidence.get("kept", claim.evidence.get("k"))
        if claim.metric in (ERROR.name, WITHIN.name) and len(set(record.rows.kept or ())) > (
            kept or 0
        ):
            yield f"The claim on {claim.name} pays for fewer kept rows than are recorded."
        if isinstance(claim, Family) and claim.settings.get("units", groups) != groups:
            yield f"The claim on {claim.name} is shared among another number of groups."


def _cut_off(certificate: "Certificate") -> Faults:
    record, singles = certificate.record, certificate.singles
    if (point := record.operating_point) is None:
        return
    rates = [claim for claim in singles if claim.metric in CUT_OFF_RATES]
    ranked = [claim for claim in rates if claim.theorem == "threshold-rank/1"]
    if len(rates) != 2 or [claim.metric for claim in ranked] != [point.rate]:
        yield "A cut-off has a claim by rank on its target, and a claim on the other rate."
    if (threshold := ranked[0].evidence.get("threshold")) is None:
        yield "The claim on the target of the cut-off states no threshold."
    stated = {claim.evidence.get("threshold") for claim in singles}
    if (stated | {record.model.threshold if record.model else None}) - {None, threshold}:
        yield "The certificate states two different thresholds."
    asked = {rate: level for rate in CUT_OFF_RATES if (level := getattr(record.request, rate))}
    if asked and asked != {point.rate: point.level}:
        yield f"The request and the cut-off have different targets for the {point.rate}."
    if not point.shortfall and ranked[0].lower < point.level:
        yield f"The target {point.level} is recorded as met, but {ranked[0].lower} is proved."
    sizes, groups = [claim.n for claim in rates], record.groups
    scored = sum(sizes) if not groups else groups if record.rows.certifying is None else max(sizes)
    if any(claim.evidence.get("candidates", scored) < scored for claim in singles):
        yield "A claim pays for fewer candidates for the cut-off than were scored."
    for band in (family for family in certificate.families if family.metric in CUT_OFF_RATES):
        if "threshold" not in band.evidence:
            yield f"The band on {band.metric} lists no thresholds."
        rising = band.observed[np.argsort(band.evidence["threshold"])]
        falls = (band.metric == "sensitivity") != record.request.lower_is_positive
        if np.any(np.diff(rising) * (1 if falls else -1) > 0):
            yield f"The errors in the band on {band.metric} are not nested."


def _model_file(certificate: "Certificate") -> Faults:
    if (file := certificate.record.model_file) is None:
        return
    if certificate.method != "audit" or file.model not in certificate.models:
        yield f"The file {file.name} is recorded for a model that no audit here is about."
    if file.run_as and not (file.model == file.name and file.features and certificate.record.data):
        yield f"The certificate says that {file.name} was run, but not on what."


def _judge(certificate: "Certificate") -> Faults:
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


def _measures(certificate: "Certificate") -> Faults:
    """An audit of numbers has the claims that were asked for, at their cap and tolerance."""
    record, claims = certificate.record_as(AuditRecord), certificate.claims_and_families
    try:
        measures = record.request.measures if record.data else record.measures
    except ValueError as error:
        raise CertificateError(f"The request is not one that an audit takes. {error}") from error
    if measures != record.measures:
        yield "The request and the record measure predicted numbers in different ways."
    made = {METRICS[claim.metric].compared.name for claim in claims} - {PAIRED.name}
    if made != set(measures.claims) if measures else made & _LIMITS.keys():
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


def _fractions(certificate: "Certificate") -> Faults:
    record = certificate.record_as(AuditRecord)
    if record.fractional is None:
        scores = [] if record.groups or record.judge else certificate.select(ERROR.name, slice={})
        if any("total" in claim.evidence for claim in scores):
            yield "The evidence counts fractional losses, but the certificate records none."
    elif record.data and record.fractional != record.request.given:
        yield f"The record speaks of columns of {record.fractional}, but the request names none."


def _slices(certificate: "Certificate") -> Faults:
    """The slices of each partition make up all the rows, so that no bad one can be left out."""
    families = [
        (f, f.slicing)
        for f in certificate.families
        if f.slicing is not None and METRICS[f.metric].base is None
    ]
    has_slices = any(not METRICS[family.metric].per_class for family, _ in families)
    if certificate.record_as(AuditRecord).request.slices and not has_slices:
        yield "Slices were asked for, but the certificate has none."
    sums: dict[tuple[str, int], np.ndarray] = {}
    for family, slicing in families:
        whole = ERROR.name if METRICS[family.metric].per_class else family.metric
        if METRICS[whole].is_joint or not (overall := _overall_counts(certificate, whole)):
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


def _pairs(certificate: "Certificate") -> Faults:
    """A model's lead over its rival is the difference of their overall losses."""
    overall = _overall_counts(certificate, certificate.record.main_metric)
    for family in certificate.families:
        if family.metric == PAIRED.name:
            names = family.evidence["rival"].tolist() if "rival" in family.evidence else [None]
            if not {*family.models, *names} <= overall.keys():
                yield "A paired comparison names a model that has no claim on its error."
            own = np.array([overall[model][1] for model in family.models])[family.model]
            rivals = [overall[rival][1] for rival in names]
            if np.any(np.abs(2 * family.losses - family.n - (own - rivals)) > _SUM_SLACK):
                yield "The counts of a paired comparison do not fit the two models' errors."


def _differences(certificate: "Certificate") -> Faults:
    """Every other model has its differences, and each is that of the two models' own values."""
    record = certificate.record_as(AuditRecord)
    baseline, stated = (
        record.baseline,
        [c for c in certificate.claims_and_families if METRICS[c.metric].base],
    )
    if record.data and (
        record.request.range != record.range or bool(record.request.baseline) != bool(baseline)
    ):
        yield "The request and the record have different ranges or baselines."
    if baseline is None:
        yield from ("A difference is claimed, but no baseline is recorded." for _ in stated)
        return
    others = set(certificate.models) - {baseline}
    if not others or baseline not in certificate.models:
        yield f"The baseline {baseline!r} is not one of several models."
    in_families = {claim.metric for claim in stated if isinstance(claim, Family)}
    is_sliced = any(f.slicing and not METRICS[f.metric].per_class for f in certificate.families)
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


def _gaps(certificate: "Certificate") -> Faults:
    """Every other level has its gap from the reference, on the rows that the slices count."""
    record = certificate.record_as(AuditRecord)
    references = record.references or {}
    if len(references) < len(record.request.reference):
        yield "A reference level was named, but the certificate records none for it."
    sliced = {family.metric for family in certificate.families if family.slicing}
    if sliced and record.references is not None:
        has_slices = any(not METRICS[name].per_class for name in sliced)
        means = (METRICS[claim.metric] for claim in certificate.singles)
        yield from (
            f"The claims on {metric.title} in each slice are missing."
            for metric in means
            if (metric.loss or metric.is_joint) and has_slices and metric.name not in sliced
        )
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


def _overall_counts(
    certificate: "Certificate", metric: str = ERROR.name
) -> dict[str | None, tuple[int, float]]:
    """Each model's number of rows, and its summed loss."""
    return {
        claim.model: (claim.n, claim.evidence["errors" if "errors" in claim.evidence else "total"])
        for claim in certificate.select(metric, slice={})
        if not certificate.record.terms.from_counts(METRICS[metric])
    }


def _scenarios(certificate: "Certificate") -> Faults:
    record = certificate.record_as(DecisionRecord)
    pilot, rows = len(record.rows.training or ()), record.sample.rows
    if pilot != math.ceil(record.request.pilot * rows):
        yield "The pilot scenarios are not the share of them that was asked for."
    if [claim.n for claim in certificate.singles] != [rows - pilot]:
        yield "A decision has one claim, which counts all the scenarios but the pilot."
