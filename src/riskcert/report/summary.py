"""A certificate in a few plain sentences."""

from riskcert.certificate import Certificate
from riskcert.certificate.records import DecisionRecord
from riskcert.report.text.audit import audit_summary
from riskcert.report.text.context import assumption, attempts
from riskcert.report.text.headline import headline
from riskcert.report.text.model import claim_lines, model_lines
from riskcert.report.text.monitor import monitor_summary
from riskcert.report.text.regression import regression_lines
from riskcert.report.text.threshold import threshold_summary

# These are about predictions that were given, and each has an order of its own.
_OF_METHOD = {"audit": audit_summary, "monitor": monitor_summary, "threshold": threshold_summary}


def summary(certificate: Certificate) -> list[str]:
    """The claim comes first; then what it compares with, what it rests on, and what voids it."""
    if certificate.method in _OF_METHOD:
        return _OF_METHOD[certificate.method](certificate)
    head, record = headline(certificate), certificate.record
    if isinstance(record, DecisionRecord):
        claims = [head.sentence]
    else:
        claims = regression_lines(certificate) if record.regression else claim_lines(certificate)
    return [
        *filter(None, [head.alarm]),
        *claims,
        *map(str, head.cautions),
        *head.notes,
        *head.remarks,
        *model_lines(certificate),
        assumption(certificate),
        attempts(certificate),
    ]
