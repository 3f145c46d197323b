"""A certificate in a few plain sentences."""

from riskcert.certificate import Certificate
from riskcert.report.text.audit import audit_summary
from riskcert.report.text.decision import decision_summary
from riskcert.report.text.model import model_summary
from riskcert.report.text.monitor import monitor_summary
from riskcert.report.text.regression import regression_summary
from riskcert.report.text.threshold import threshold_summary

_OF_METHOD = {
    "audit": audit_summary,
    "decision": decision_summary,
    "monitor": monitor_summary,
    "threshold": threshold_summary,
}


def summary(certificate: Certificate) -> list[str]:
    """The claim comes first; then what it compares with, what it rests on, and what voids it."""
    if certificate.record.regression:
        return regression_summary(certificate)
    return _OF_METHOD.get(certificate.method, model_summary)(certificate)
