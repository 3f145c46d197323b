"""Proven, checkable bounds on how wrong a classifier can be on new data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from riskcert._version import __version__

if TYPE_CHECKING:
    from riskcert._saving import save
    from riskcert.auditing.audit import audit
    from riskcert.auditing.monitor import Monitor
    from riskcert.auditing.threshold import choose_threshold
    from riskcert.certificate import Certificate, CertificateError, Claim
    from riskcert.compression.rules import RuleListClassifier, SetCoveringMachine
    from riskcert.runs import load
    from riskcert.training.classifier import CertifiedClassifier

# Names load on first use, so that checking a certificate never imports scikit-learn.
_HOMES = {
    "Certificate": "certificate",
    "CertificateError": "certificate",
    "CertifiedClassifier": "training.classifier",
    "Claim": "certificate",
    "Monitor": "auditing.monitor",
    "RuleListClassifier": "compression.rules",
    "SetCoveringMachine": "compression.rules",
    "audit": "auditing.audit",
    "choose_threshold": "auditing.threshold",
    "load": "runs",
    "save": "_saving",
}

__all__ = [
    "Certificate",
    "CertificateError",
    "CertifiedClassifier",
    "Claim",
    "Monitor",
    "RuleListClassifier",
    "SetCoveringMachine",
    "__version__",
    "audit",
    "choose_threshold",
    "load",
    "save",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'riskcert' has no attribute {name!r}")
    return getattr(import_module(f"riskcert.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
