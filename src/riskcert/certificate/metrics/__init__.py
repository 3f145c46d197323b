"""The table of what a claim can be about: its rows, its loss, its better side and its words.

Evidence always counts losses from 0 to 1. A metric on which higher is better is one minus its mean
loss. One that needs more than an entry here has a module of its own. Training, audits, gates and
reports ask the `Metric`, and never test its name.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

from riskcert.certificate.errors import FormatError
from riskcert.certificate.metrics.answers import CLEARED as CLEARED
from riskcert.certificate.metrics.answers import FLAGGED as FLAGGED
from riskcert.certificate.metrics.answers import NEGATIVES as NEGATIVES
from riskcert.certificate.metrics.answers import POSITIVES as POSITIVES
from riskcert.certificate.metrics.answers import Answers as Answers
from riskcert.certificate.metrics.answers import Condition as Condition
from riskcert.certificate.metrics.answers import on_the_wrong_side, selected, wrong
from riskcert.certificate.metrics.auc import AUC as AUC
from riskcert.certificate.metrics.balanced_accuracy import BALANCED_ACCURACY
from riskcert.certificate.metrics.base import Metric as Metric
from riskcert.certificate.metrics.base import Side as Side
from riskcert.certificate.metrics.brier import BRIER
from riskcert.certificate.metrics.calibration import CALIBRATION as CALIBRATION
from riskcert.certificate.metrics.calibration import POSITIVE_RATE as POSITIVE_RATE
from riskcert.certificate.metrics.costs import COST as COST
from riskcert.certificate.metrics.deciding import DecisionRule
from riskcert.certificate.metrics.f1 import F1
from riskcert.certificate.metrics.numbers import COVERAGE as COVERAGE
from riskcert.certificate.metrics.numbers import MAE as MAE
from riskcert.certificate.metrics.numbers import WITHIN as WITHIN
from riskcert.certificate.theorems.streams import WATCHABLE as WATCHABLE

# The slice column of a per-class claim.
CLASS_COLUMN = "class"

# The rates that a cut-off can guarantee.
CUT_OFF_RATES = ("sensitivity", "specificity")


def _rate(name: str, meaning: str, rows: Condition, title: str | None = None) -> Metric:
    rate = Metric(name, title or name, meaning, on_the_wrong_side, rows, better="higher")
    return replace(rate, depends_on_mix=rows.reads_model)


ERROR = Metric(
    "error",
    "error",
    "the mean loss on new rows",
    wrong,
    depends_on_mix=True,
    decision_rule=DecisionRule,
)
CLASS_ERROR = Metric(
    "class_error",
    "error on a class",
    "the share of one class that is missed",
    wrong,
    per_class=True,
    asked_as="per_class",
    title_around="{} on a class",
)
PAIRED = Metric(
    "paired",
    "paired comparison",
    "below one half when the model's error is below its rival's",
    is_auxiliary=True,
)
SELECTIVE_ERROR = Metric(
    "selective_error", "error among the answers", "the share of the answered rows that are wrong"
)
ANSWERED = Metric(
    "answered",
    "share answered",
    "the share of all rows that get an answer",
    better="higher",
    loss_in_words="Here a loss is a row that is not answered.",
)
POSITIVE_RATIO = Metric(
    "positive_likelihood_ratio",
    "positive likelihood ratio",
    "how many times as often a positive row is flagged as a negative one",
    better="higher",
    range=(0.0, math.inf),
    is_ratio=True,
    from_counts=True,
)
NEGATIVE_RATIO = replace(
    POSITIVE_RATIO,
    name="negative_likelihood_ratio",
    title="negative likelihood ratio",
    meaning="how many times as often a positive row is cleared as a negative one",
    better="lower",
)
# What a stated prevalence changes.
AT_A_PREVALENCE = (ERROR.name, "precision", "npv", F1.name)
# What is claimed at one, beside the error, if nothing is asked for.
USUAL_AT_A_PREVALENCE = ("precision", "npv", POSITIVE_RATIO.name, NEGATIVE_RATIO.name)
# What can be claimed of predicted numbers.
NUMERIC_METRICS = {metric.name: metric for metric in (COVERAGE, WITHIN, MAE)}

METRICS = {
    metric.name: metric
    for metric in (
        ERROR,
        _rate("sensitivity", "the share of positives that are found", POSITIVES),
        _rate("specificity", "the share of negatives that are cleared", NEGATIVES),
        _rate("precision", "the share of positive predictions that are right", FLAGGED),
        _rate(
            "npv",
            "the share of negative predictions that are right",
            CLEARED,
            title="negative predictive value",
        ),
        Metric(
            "selection_rate",
            "selection rate",
            "the share of rows that are called positive",
            selected,
            better="neither",
            depends_on_mix=True,
        ),
        F1,
        BALANCED_ACCURACY,
        COST,
        POSITIVE_RATIO,
        NEGATIVE_RATIO,
        CLASS_ERROR,
        AUC,
        BRIER,
        CALIBRATION,
        POSITIVE_RATE,
        PAIRED,
        SELECTIVE_ERROR,
        ANSWERED,
        *NUMERIC_METRICS.values(),
        Metric("average_error", "average error", "the mean risk over all rows seen so far"),
        Metric("recent_error", "recent error", "the mean risk over the latest rows"),
    )
}
METRICS |= {each.name: each for metric in METRICS.values() if (each := metric.difference)}


# What has a proof as an average over a later period, whose rows may differ in law.
OVER_A_PERIOD = ("error", "sensitivity", "specificity", "class_error", "within", "mae")
METRICS |= {
    f"{span}_{rate.name}": Metric(
        f"{span}_{rate.name}", f"{span} {rate.title}", f"{rate.meaning}, {when}", better=rate.better
    )
    for span, when in (("average", "so far"), ("recent", "of late"))
    for rate in METRICS.values()
    if rate.name in WATCHABLE[1:]
}


def askable() -> dict[str, Metric]:
    """The metrics on classes that can be asked for, by their names in ``claims=``."""
    own = (m for m in METRICS.values() if m.base is None and not m.needs_numbers)
    return {m.asked_as or m.name: m for m in own if m.loss or m.needs_scores or m.from_counts}


METRICS |= {each.name: each for m in (askable() | NUMERIC_METRICS).values() for each in m.gaps}


def asked_metrics(claims: str | Iterable[str] | None) -> list[Metric]:
    """The metrics for a value of ``claims=``, each once."""
    names, known = [claims] if isinstance(claims, str) else list(claims or ()), askable()
    if not names or not all(isinstance(name, str) and name in known for name in names):
        raise ValueError(f"The claims must be among {', '.join(known)}; got {claims!r}.")
    return [known[name] for name in dict.fromkeys(names)]


def metric_of_claim(name: str) -> str:
    """The metric's own name, for one by which users ask for it."""
    return metric.name if (metric := askable().get(name)) else name


def find_metric(name: str) -> Metric:
    if name not in METRICS:
        raise FormatError(f"Unknown metric {name!r}; the known ones are {', '.join(METRICS)}.")
    return METRICS[name]
