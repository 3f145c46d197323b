"""What a monitor watches, and with which limits."""

from typing import TYPE_CHECKING

from riskcert.certificate.claim import Claim
from riskcert.certificate.metrics import ERROR, WATCHABLE
from riskcert.certificate.records import MonitorRecord
from riskcert.certificate.requests import Limits

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate

NO_LIMITS: Limits = (None, None)


def watched_by(claim: Claim) -> str:
    """The metric whose average or recent value a monitor's claim bounds."""
    return claim.metric.partition("_")[2]


def watched(certificate: "Certificate") -> dict[str, Limits]:
    """The limits of each watched metric. The error is always watched, and comes first."""
    record = certificate.record_as(MonitorRecord)
    names = {*record.request.claims, *record.request.limits, *map(watched_by, certificate.singles)}
    rates = {name: record.request.limits.get(name, NO_LIMITS) for name in WATCHABLE[1:]}
    return {ERROR.name: (None, record.monitor.limit)} | {
        name: limits for name, limits in rates.items() if name in names
    }


def breaks(claim: Claim, limits: Limits) -> bool:
    """Whether a claim proves that its metric was outside the limits."""
    floor, ceiling = limits
    return claim.upper < (floor or 0) or claim.lower > (ceiling or 1)
