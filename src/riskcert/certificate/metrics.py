"""What a claim can be about.

Evidence always counts losses. A rate such as sensitivity is one minus a loss on some of the rows.
"""

from dataclasses import dataclass
from typing import Literal

from riskcert.certificate.errors import FormatError

Side = Literal["upper", "lower", "both"]
SIDES = ("upper", "lower", "both")

# The slice column of a per-class claim.
CLASS_COLUMN = "class"

# The rates that a cut-off can guarantee.
CUT_OFF_RATES = ("sensitivity", "specificity")


@dataclass(frozen=True, slots=True)
class Metric:
    title: str
    meaning: str
    is_rate: bool = False

    @property
    def guarded_side(self) -> Side:
        """The side that says how bad things can be."""
        return "lower" if self.is_rate else "upper"


METRICS = {
    "error": Metric("error", "the mean loss on new rows"),
    "class_error": Metric("error on a class", "the share of one class that is missed"),
    "sensitivity": Metric("sensitivity", "the share of positives that are found", True),
    "specificity": Metric("specificity", "the share of negatives that are cleared", True),
    "precision": Metric("precision", "the share of positive predictions that are right", True),
    "npv": Metric(
        "negative predictive value", "the share of negative predictions that are right", True
    ),
    "paired": Metric(
        "paired comparison", "below one half when the model's error is below its rival's"
    ),
    "average_error": Metric("average error", "the mean risk over all rows seen so far"),
    "recent_error": Metric("recent error", "the mean risk over the latest rows"),
}


def metric_of_claim(name: str) -> str:
    """The metric that users ask for by this name, with ``claims=`` or ``--claim``."""
    return "class_error" if name == "per_class" else name


def find_metric(name: str) -> Metric:
    if name not in METRICS:
        raise FormatError(f"Unknown metric {name!r}; the known ones are {', '.join(METRICS)}.")
    return METRICS[name]
