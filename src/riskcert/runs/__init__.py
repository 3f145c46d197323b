"""Run folders in and out, and verification against a model and a table."""

from riskcert.runs.loading import load
from riskcert.runs.verification import Verification, verify_run

__all__ = ["Verification", "load", "verify_run"]
