"""The fixed table of methods, and the checks that a certificate keeps to its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from riskcert.certificate import plans, uses
from riskcert.certificate.claim import Claim
from riskcert.certificate.errors import CertificateError, FormatError
from riskcert.certificate.family import Family
from riskcert.certificate.metrics import CLASS_COLUMN, METRICS
from riskcert.certificate.records import Record
from riskcert.certificate.terms import NO_TERMS
from riskcert.certificate.theorems import THEOREMS, coverage
from riskcert.certificate.theorems.base import INDEPENDENT_ROWS
from riskcert.certificate.uses import Use

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate


@dataclass(frozen=True)
class Method:
    """A way to gather evidence.

    Attributes
    ----------
    keeps_rows
        Whether the model is made of some certifying rows.
    takes_terms
        Whether it has proofs for costs, a stated prevalence and a second side.
    assumptions, remarks
        What it assumes beyond its theorems, and what a reader must know of its model.
    """

    title: str
    uses: tuple[Use, ...]
    plan: Callable[["Certificate"], plans.Plan] = plans.single_claim
    keeps_rows: bool = False
    takes_terms: bool = False
    assumptions: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()


METHODS: Mapping[str, Method] = {
    "holdout": Method("Hold-out test", uses.HOLDOUT, plans.one_model, takes_terms=True),
    "compression": Method("Sample compression", uses.PICKED, plans.one_model, keeps_rows=True),
    "scheme": Method("Sample compression", uses.SCHEME, keeps_rows=True),
    "decision": Method("Decision from scenarios", uses.DECISION, keeps_rows=True),
    "rules": Method("Rule list", (Use("rule-list/1"),), keeps_rows=True),
    "scm": Method("Set covering machine", (Use("set-covering/1"),), keeps_rows=True),
    "refit": Method("Refitted model", (Use("surrogate/1"),)),
    "progressive": Method(
        "Progressive validation",
        uses.PROGRESSIVE,
        # Its theorem bounds an average over past rows; only this carries it over to new ones.
        assumptions=(INDEPENDENT_ROWS,),
        remarks=(
            "Each row is answered by one of several models, drawn afresh. None is certified alone.",
        ),
    ),
    "best_member": Method("Best member of a class", uses.BEST_MEMBER),
    "margin": Method("Margin bound", (Use("margin/1"),)),
    "audit": Method("Audit of predictions", uses.AUDIT, plans.AuditPlan, takes_terms=True),
    "threshold": Method("Guaranteed cut-off", uses.THRESHOLD, plans.one_model),
    "monitor": Method("Live monitor", uses.MONITOR, plans.monitor),
}


def method_of(certificate: "Certificate") -> Method:
    """A method that a newer riskcert used can be shown, though not verified."""
    name = certificate.method
    return METHODS.get(name) or Method(name.replace("_", " ").capitalize(), ())


def check_uses(certificate: "Certificate") -> None:
    """Raise CertificateError unless the certificate's method makes claims like each of its own."""
    name = certificate.method
    if name not in METHODS:
        raise FormatError(
            f"Unknown method {name!r}. If a newer riskcert wrote this certificate, upgrade."
        )
    if certificate.record.rows.kept is not None and not METHODS[name].keeps_rows:
        raise CertificateError(f"The certificate lists kept rows, but {name!r} keeps none.")
    if certificate.record.terms != NO_TERMS and not METHODS[name].takes_terms:
        raise CertificateError(f"The method {name!r} takes no costs, prevalence or second side.")
    for claim in certificate.claims_and_families:
        is_used = any(use.covers(claim, certificate) for use in METHODS[name].uses)
        fits = is_used and _has_fitting_subject(claim, certificate.record)
        if not (fits and _has_fitting_parts(claim, certificate)):
            rule = f" and {claim.rule}" if isinstance(claim, Family) else ""
            raise CertificateError(
                f"In a run like this, the method {name!r} makes no claim like the one on "
                f"{claim.name} by {claim.theorem}{rule}."
            )


def _has_fitting_parts(claim: Claim | Family, certificate: "Certificate") -> bool:
    """A gap is put together from a theorem that the method may use for the metric itself."""
    if (metric := METRICS[claim.metric].gap_in) is None or "by" not in claim.evidence:
        return True
    return any(
        use.theorem == claim.evidence["by"]
        and use.serves(metric)
        and use.groups in (None, bool(certificate.record.groups))
        for use in METHODS[certificate.method].uses
    )


def _has_fitting_subject(claim: Claim | Family, record: Record) -> bool:
    """Only audits name models. A single claim is about all rows, a class, or an alarm's rows."""
    metric, is_audit = METRICS[claim.metric], record.is_audit
    if isinstance(claim, Family):
        return (claim.slicing is not None) == (is_audit and not metric.is_auxiliary)
    is_named = claim.model is not None
    if metric.gap_in or (metric.from_counts and claim.slice):
        return is_named and len(claim.slice) == 1
    columns = []
    if record.is_live and claim.side != "both":
        columns = ["rows"]
    elif metric.per_class or (claim.slice and THEOREMS[claim.theorem] in coverage.THEOREMS):
        columns = [CLASS_COLUMN]
    return is_named == is_audit and [*claim.slice] == columns


def check_plan(certificate: "Certificate") -> None:
    """Raise CertificateError if a claim has more of delta than the method sets aside for it."""
    largest = METHODS[certificate.method].plan(certificate)
    for claim in certificate.claims_and_families:
        if claim.share > largest(claim) / certificate.attempts:
            raise CertificateError(
                f"The claim on {claim.name} takes {claim.share} of delta, which is more than the "
                f"method {certificate.method!r} sets aside for it, or is divided in another way."
            )
