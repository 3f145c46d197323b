"""Signs that a table breaks what a certificate assumes. They stop or warn, and never choose."""

from riskcert.tabular.checks.findings import AssumptionError, Screening, TableWarning
from riskcert.tabular.checks.screening import named_index, screen
from riskcert.tabular.checks.watch import Watch

__all__ = ["AssumptionError", "Screening", "TableWarning", "Watch", "named_index", "screen"]
