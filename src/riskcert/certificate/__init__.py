"""Evidence becomes a claim through the theorem table, and claims make a certificate."""

from riskcert.certificate.claim import Claim
from riskcert.certificate.document import Certificate
from riskcert.certificate.errors import CertificateError, FormatError, UndecidedError
from riskcert.certificate.family import Family
from riskcert.certificate.slicing import Slicing
from riskcert.certificate.theorems import THEOREMS

__all__ = [
    "THEOREMS",
    "Certificate",
    "CertificateError",
    "Claim",
    "Family",
    "FormatError",
    "Slicing",
    "UndecidedError",
]
