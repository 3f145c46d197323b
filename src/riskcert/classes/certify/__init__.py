"""Certificates that hold for a whole class at once, and so need no held-out rows."""

from riskcert.classes.certify.certified import CertifiedMember
from riskcert.classes.certify.margins import certify_margin
from riskcert.classes.certify.selection import best_member

__all__ = ["CertifiedMember", "best_member", "certify_margin"]
