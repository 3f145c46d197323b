"""The claims agree with what any run was asked, and with the rows that it had."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from riskcert.certificate.family import Family
from riskcert.certificate.metrics import ERROR, METRICS, PAIRED
from riskcert.certificate.records import DecisionRecord

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate


def request(certificate: "Certificate") -> Iterator[str]:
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


def numbers(certificate: "Certificate") -> Iterator[str]:
    """The level, tolerance and cap of a claim on a number are those that were asked for."""
    record = certificate.record
    for claim in () if record.is_audit else certificate.singles:
        if not (metric := METRICS[claim.metric]).needs_numbers:
            continue
        field, option = (metric.limit.option,) * 2 if metric.limit else ("level", "coverage")
        stated, asked = claim.evidence.get(field), getattr(record.request, option)
        # A cap that nobody gave comes from the training rows.
        if stated is None or (stated != asked and (asked is not None or not metric.scale)):
            yield f"The request and the claim on {claim.name} have different values of {option}."
    if record.regression and (
        record.is_audit
        or not all(METRICS[claim.metric].needs_numbers for claim in certificate.claims_and_families)
        or any(claim.slice for claim in certificate.singles)
    ):
        yield "The record is of a model fitted to numbers, but a claim is of another kind."


def own_checks(certificate: "Certificate") -> Iterator[str]:
    for claim in certificate.singles:
        if faults := METRICS[claim.metric].faults:
            yield from faults(claim, certificate)


def listed_claims(certificate: "Certificate") -> Iterator[str]:
    """No claim is made twice, and none that was asked for is left out."""
    record = certificate.record
    for name, count in Counter(claim.name for claim in certificate.singles).items():
        if count > 1:
            yield f"The certificate has {count} claims on {name}."
    made = {(claim.metric, claim.model) for claim in certificate.singles}
    unsliced = [family for family in certificate.families if not family.is_on_slices]
    made |= {(family.metric, model) for family in unsliced for model in family.models}
    metrics = record.asked_metrics | {metric for metric, _ in made}
    # The baseline has no difference from itself.
    metrics = {name for name in metrics if name not in METRICS or METRICS[name].base is None}
    is_paired = record.request.compare and not record.baseline
    # Scores alone give no labels, and so no error.
    has_error = record.scores is None or ERROR.name in metrics
    if len(models := certificate.models) > 1 and has_error:
        metrics |= {record.main_metric, *[PAIRED.name] * is_paired}
    for metric in sorted(metrics):
        if any((metric, model) not in made for model in models or [None]):
            yield f"A claim on {metric.replace('_', ' ')} belongs to this run, but is missing."


def model_file(certificate: "Certificate") -> Iterator[str]:
    if (file := certificate.record.model_file) is None:
        return
    if not certificate.record.is_audit or file.model not in certificate.models:
        yield f"The file {file.name} is recorded for a model that no audit here is about."
    if file.run_as and not (file.model == file.name and file.features and certificate.record.data):
        yield f"The certificate says that {file.name} was run, but not on what."


def rows(certificate: "Certificate") -> Iterator[str]:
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
        metric = METRICS[claim.metric]
        is_on_all_rows = metric.rows is None and not metric.per_class
        paid = claim.evidence.get("kept", claim.evidence.get("k")) or 0
        if is_on_all_rows and len(set(record.rows.kept or ())) > paid:
            yield f"The claim on {claim.name} pays for fewer kept rows than are recorded."
        if isinstance(claim, Family) and claim.settings.get("units", groups) != groups:
            yield f"The claim on {claim.name} is shared among another number of groups."


def scenarios(certificate: "Certificate") -> Iterator[str]:
    record = certificate.record_as(DecisionRecord)
    pilot, rows = len(record.rows.training or ()), record.sample.rows
    if pilot != math.ceil(record.request.pilot * rows):
        yield "The pilot scenarios are not the share of them that was asked for."
    if [claim.n for claim in certificate.singles] != [rows - pilot]:
        yield "A decision has one claim, which counts all the scenarios but the pilot."
