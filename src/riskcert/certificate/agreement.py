"""Where a certificate says a thing twice, or a printed sentence joins two fields, they agree."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from riskcert import bounds
from riskcert.certificate.errors import CertificateError
from riskcert.certificate.family import Family
from riskcert.certificate.metrics import CUT_OFF_RATES
from riskcert.certificate.provenance import asked_metrics, groups_of, request_of

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate

Faults = Iterator[str]

# Far below one row's loss, and above the rounding of sums in fixed point.
_SUM_SLACK = 1e-3


def check_agreement(certificate: "Certificate") -> None:
    """Raise CertificateError with the first contradiction."""
    checks = [_request, _listed_claims, _rows]
    if certificate.method == "threshold" or "operating_point" in certificate.provenance:
        checks.append(_cut_off)
    checks += {"audit": [_slices, _pairs], "monitor": [_alarm]}.get(certificate.method, [])
    for check in checks:
        for fault in check(certificate):
            raise CertificateError(fault)


def _request(certificate: "Certificate") -> Faults:
    provenance, request = certificate.provenance, request_of(certificate.provenance)
    delta, attempts = certificate.delta, certificate.attempts
    # A request holds the delta of all the attempts, or that of its own.
    asked = request.get("delta", delta)
    if not any(math.isclose(asked, delta / runs) for runs in (1, attempts)):
        yield f"The request has delta {asked}, but the certificate {delta}, attempts {attempts}."
    if request.get("attempts", 1) > attempts:
        yield f"The request has {request['attempts']} attempts, but {attempts} are paid for."
    if request.get("group") and not groups_of(provenance):
        yield "The request names a group column, but the certificate counts no groups."
    if (given := provenance.get("fractional")) is None:
        if any(claim.evidence.get("fractional") for claim in certificate.singles):
            yield "The evidence counts fractional losses, but the certificate records none."
    elif given not in ("losses", "correct") or not request.get(given, True):
        yield f"The certificate speaks of columns of {given}, but the request names none."


def _listed_claims(certificate: "Certificate") -> Faults:
    """No claim is made twice, and none that was asked for is left out."""
    for name, count in Counter(claim.name for claim in certificate.singles).items():
        if count > 1:
            yield f"The certificate has {count} claims on {name}."
    made = {(claim.metric, claim.model) for claim in certificate.singles}
    made |= {(f.metric, m) for f in certificate.families if f.metric != "error" for m in f.models}
    metrics = asked_metrics(certificate.provenance) | {metric for metric, _ in made}
    is_compared = request_of(certificate.provenance).get("compare")
    if len(models := certificate.models) > 1:
        metrics |= {"error", "paired"} if is_compared else {"error"}
    for metric in sorted(metrics):
        if any((metric, model) not in made for model in models or [None]):
            yield f"A claim on {metric.replace('_', ' ')} belongs to this run, but is missing."


def _rows(certificate: "Certificate") -> Faults:
    provenance = certificate.provenance
    rows = {role: set(positions) for role, positions in provenance.get("rows", {}).items()}
    if not rows.get("certifying", set()).isdisjoint(rows.get("training", ())):
        yield "Some rows are recorded both as training and as certifying."
    groups = groups_of(provenance)
    most = provenance.get("sample", {}).get("rows", math.inf) - len(rows.get("training", ()))
    most = min(most, groups or most, len(rows["certifying"]) if "certifying" in rows else most)
    by_class = [claim.n for claim in certificate.singles if claim.metric == "class_error"]
    # The row that gave a cut-off is left out.
    scored = len(rows.get("certifying", ())) - ("operating_point" in provenance)
    if by_class and not groups and sum(by_class) < scored:
        yield "The counts in the classes do not add up to the certifying rows."
    for claim in certificate.spenders:
        if (n := int(np.max(claim.evidence["n"], initial=0))) > most:
            yield f"The claim on {claim.name} counts {n:,}, but only {most:,} could certify it."
        kept = claim.evidence.get("kept", claim.evidence.get("k"))
        if claim.metric == "error" and len(rows.get("kept", ())) > (kept or 0):
            yield f"The claim on {claim.name} pays for fewer kept rows than are recorded."
        if isinstance(claim, Family) and claim.settings.get("units", groups) != groups:
            yield f"The claim on {claim.name} is shared among another number of groups."


def _cut_off(certificate: "Certificate") -> Faults:
    provenance, singles = certificate.provenance, certificate.singles
    point, rates = provenance["operating_point"], [c for c in singles if c.metric in CUT_OFF_RATES]
    ranked = [claim for claim in rates if claim.theorem == "threshold-rank/1"]
    if len(rates) != 2 or [claim.metric for claim in ranked] != [point["rate"]]:
        yield "A cut-off has a claim by rank on its target, and a claim on the other rate."
    level, records = point["level"], [provenance.get("model", {}), *(c.evidence for c in singles)]
    if any(r["threshold"] != ranked[0].evidence["threshold"] for r in records if "threshold" in r):
        yield "The certificate states two different thresholds."
    if request_of(provenance).get(point["rate"], level) != level:
        yield f"The request and the cut-off have different targets for the {point['rate']}."
    if not point["shortfall"] and ranked[0].lower < level:
        yield f"The target {level} is recorded as met, but {ranked[0].lower} is proved."
    sizes, groups = [claim.n for claim in rates], groups_of(provenance)
    scored = sum(sizes) if not groups else max(sizes) if "rows" in provenance else groups
    if any(claim.evidence.get("candidates", scored) < scored for claim in singles):
        yield "A claim pays for fewer candidates for the cut-off than were scored."
    for band in certificate.families:
        rising = band.observed[np.argsort(band.evidence["threshold"])]
        if np.any(np.diff(rising) * (1 if band.metric == "sensitivity" else -1) > 0):
            yield f"The errors in the band on {band.metric} are not nested."


def _slices(certificate: "Certificate") -> Faults:
    """The cells of each partition make up all the rows, so that no bad one can be left out."""
    families = [(f, f.slicing) for f in certificate.families if f.slicing is not None]
    if request_of(certificate.provenance).get("slices") and not any(
        family.metric == "error" for family, _ in families
    ):
        yield "Slices were asked for, but the certificate has none."
    overall = _overall_counts(certificate)
    sums: dict[tuple[str, int], np.ndarray] = {}
    for family, slicing in families if overall else ():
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
        # A group may be in several cells, and its mean in each is another number.
        gaps = -excess[0] if groups_of(certificate.provenance) else np.abs(excess)
        if np.any(gaps > _SUM_SLACK):
            cells = "slices" if metric == "error" else "classes"
            yield f"The counts in the {cells} do not add up to those on all rows."


def _pairs(certificate: "Certificate") -> Faults:
    """A model's lead over its rival is the difference of their overall losses."""
    overall = _overall_counts(certificate)
    for family in certificate.families:
        if family.metric == "paired":
            own = np.array([overall[model][1] for model in family.models])[family.model]
            rivals = [overall[rival][1] for rival in family.evidence["rival"].tolist()]
            if np.any(np.abs(2 * family.losses - family.n - (own - rivals)) > _SUM_SLACK):
                yield "The counts of a paired comparison do not fit the two models' errors."


def _overall_counts(certificate: "Certificate") -> dict[str | None, tuple[int, float]]:
    """Each model's number of rows, and its summed loss."""
    return {
        claim.model: (claim.n, claim.evidence["errors" if "errors" in claim.evidence else "total"])
        for claim in certificate.singles
        if claim.metric == "error"
    }


def _alarm(certificate: "Certificate") -> Faults:
    watch, singles = certificate.provenance["monitor"], certificate.singles
    limit, alarms = watch["limit"], [claim for claim in singles if claim.slice]
    if request_of(certificate.provenance).get("limit", limit) != limit:
        yield "The request and the monitor have different limits."
    if not any(c.metric == "average_error" and c.n == watch["n"] for c in singles):
        yield "There is no claim on the average error over all the rows that were counted."
    if len(alarms) != watch["alarm"]:
        yield "The record of the alarm does not fit the claims."
    for claim in singles:
        start, end = claim.evidence["start"], claim.evidence["start"] + claim.n
        if claim.evidence["etas"] != list(bounds.DEFAULT_ETAS):
            yield f"The claim on {claim.name} bets at other rates than a monitor does."
        if claim.slice["rows"] != f"{start + 1} to {end}" if claim.slice else end != watch["n"]:
            yield f"The claim on {claim.name} counts other rows than it speaks of."
        if claim.slice and (limit is None or claim.lower <= limit):
            yield "The alarm's claim does not prove that the error was above the limit."
        if not alarms and limit is not None and claim.lower > limit:
            yield f"There is no alarm, though the {claim.name} is provably above the limit."
