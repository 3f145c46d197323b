"""What a claim can be about: its rows, its loss, its better side and its words.

Evidence always counts losses from 0 to 1. A metric on which higher is better is one minus its mean
loss. Training, audits, gates and reports ask the `Metric`, and never test its name.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate.errors import FormatError

Side = Literal["upper", "lower", "both"]

# The slice column of a per-class claim.
CLASS_COLUMN = "class"

# The rates that a cut-off can guarantee.
CUT_OFF_RATES = ("sensitivity", "specificity")


class Answers(NamedTuple):
    """How models did on some rows. An array has a line for each model, or one for all.

    Attributes
    ----------
    wrong
        Each answer's loss: true or false, or a number from 0 to 1.
    is_positive, flagged
        Whether the truth, and the answer, is the positive label, if one is named.
    """

    wrong: NDArray[Any]
    is_positive: Any = None
    flagged: Any = None


class Condition(NamedTuple):
    """The rows that a metric is about. If they depend on the model, fewer theorems apply."""

    holds: Callable[[Answers], NDArray[np.bool_]]
    reads_model: bool = False


POSITIVES = Condition(lambda answers: answers.is_positive)
NEGATIVES = Condition(lambda answers: ~answers.is_positive)
FLAGGED = Condition(lambda answers: answers.flagged, reads_model=True)
CLEARED = Condition(lambda answers: ~answers.flagged, reads_model=True)


def _wrong(answers: Answers) -> NDArray[Any]:
    return answers.wrong


def _on_the_wrong_side(answers: Answers) -> NDArray[np.bool_]:
    return answers.is_positive != answers.flagged


@dataclass(frozen=True, slots=True)
class Metric:
    """One thing that a claim can bound.

    Attributes
    ----------
    title, meaning
        Its words: "sensitivity" is "the share of positives that are found".
    loss, rows
        Each row's loss, and the rows that count, by default all. A metric with no loss is made by
        one method in its own way, and cannot be asked for.
    per_class
        Whether there is a claim for each true class.
    asked_as
        Its name in ``claims=`` and ``--claim``, if that is not ``name``.
    range
        The values that a mean loss of 0 to 1 is stretched to.
    scale
        The field of the evidence that multiplies the range, if the metric is in the user's units.
    base
        The metric, if this one is a model's value of it minus the baseline's.
    """

    name: str
    title: str
    meaning: str
    loss: Callable[[Answers], NDArray[Any]] | None = None
    rows: Condition | None = None
    better: Literal["lower", "higher"] = "lower"
    per_class: bool = False
    asked_as: str | None = None
    range: tuple[float, float] = (0.0, 1.0)
    scale: str | None = None
    base: "Metric | None" = None

    @property
    def is_rate(self) -> bool:
        return self.better == "higher"

    @property
    def guarded_side(self) -> Side:
        """The side that says how bad things can be."""
        return "lower" if self.is_rate else "upper"

    @property
    def needs_positive(self) -> bool:
        """Whether it sets one label against the others."""
        return self.rows is not None or self.loss not in (None, _wrong)

    @property
    def rows_depend_on_model(self) -> bool:
        return self.rows is not None and self.rows.reads_model

    @property
    def difference(self) -> "Metric | None":
        """The metric of a comparison with a baseline, which needs the same rows for both models."""
        if self.loss is None or self.rows_depend_on_model:
            return None
        return replace(
            self,
            name=f"{self.name}_difference",
            title=f"difference in {self.title}",
            meaning=f"the model's {self.title} minus the baseline's",
            loss=None,
            asked_as=None,
            range=(-1.0, 1.0),
            base=self,
        )

    def scale_in(self, evidence: Mapping[str, Any]) -> float:
        """How many of the user's units a loss of 1 stands for."""
        scale = 1.0 if self.scale is None else evidence.get(self.scale)
        if not isinstance(scale, int | float) or not 0 < scale < 1e300:
            raise ValueError(f"The evidence {self.scale} must be a positive number.")
        return float(scale)

    def value(self, loss: Any) -> Any:
        """The metric, given its mean loss."""
        low, high = self.range
        return low + (high - low) * (1 - loss if self.is_rate else loss)

    def score(self, answers: Answers) -> tuple[NDArray[np.bool_] | None, NDArray[Any]]:
        """The rows that count, or None for all, and the loss on every row."""
        assert self.loss is not None
        return None if self.rows is None else self.rows.holds(answers), self.loss(answers)


def _rate(name: str, meaning: str, rows: Condition, title: str | None = None) -> Metric:
    return Metric(name, title or name, meaning, _on_the_wrong_side, rows, better="higher")


ERROR = Metric("error", "error", "the mean loss on new rows", _wrong)
CLASS_ERROR = Metric(
    "class_error",
    "error on a class",
    "the share of one class that is missed",
    _wrong,
    per_class=True,
    asked_as="per_class",
)
PAIRED = Metric(
    "paired", "paired comparison", "below one half when the model's error is below its rival's"
)
COVERAGE = Metric(
    "coverage", "coverage", "the share of true values that lie in their interval", better="higher"
)
WITHIN = Metric(
    "within",
    "share within the tolerance",
    "the share of predictions that are off by no more than the tolerance",
    better="higher",
)
MAE = Metric(
    "mae",
    "mean absolute error",
    "the mean size of an error, where none counts for more than the cap",
    scale="cap",
)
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
        CLASS_ERROR,
        PAIRED,
        *NUMERIC_METRICS.values(),
        Metric("average_error", "average error", "the mean risk over all rows seen so far"),
        Metric("recent_error", "recent error", "the mean risk over the latest rows"),
    )
}
METRICS |= {each.name: each for metric in METRICS.values() if (each := metric.difference)}


def askable() -> dict[str, Metric]:
    """The metrics that users can ask for, by their names in ``claims=`` and ``--claim``."""
    return {m.asked_as or m.name: m for m in METRICS.values() if m.loss is not None}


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
