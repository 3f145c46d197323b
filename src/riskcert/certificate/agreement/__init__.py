"""Where a certificate says a thing twice, or a printed sentence joins two fields, they agree.

A check yields sentences on what contradicts. Only the first is read, so each step of a check may
rely on all the steps and checks before it.
"""

from typing import TYPE_CHECKING

from riskcert.certificate.agreement import audits, counts, labels, monitors, run, scores, targets
from riskcert.certificate.errors import CertificateError

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate

_OF_ANY_METHOD = (
    run.request,
    run.numbers,
    run.listed_claims,
    run.model_file,
    run.rows,
    targets.cut_off,
    targets.aims,
    scores.rule_and_counts,
    labels.terms_and_classes,
    run.own_checks,
    labels.levels,
)
_OF_METHOD = {
    "audit": (
        audits.judge,
        audits.measures,
        audits.fractions,
        counts.slices,
        counts.pairs,
        counts.differences,
        counts.gaps,
    ),
    "monitor": (monitors.alarm,),
    "decision": (run.scenarios,),
}


def check_agreement(certificate: "Certificate") -> None:
    """Raise CertificateError with the first contradiction."""
    for check in (*_OF_ANY_METHOD, *_OF_METHOD.get(certificate.method, ())):
        for fault in check(certificate):
            raise CertificateError(fault)
