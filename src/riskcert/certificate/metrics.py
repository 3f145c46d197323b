"""What a claim can be about: its rows, its loss, its better side and its words.

Evidence always counts losses from 0 to 1. A metric on which higher is better is one minus its mean
loss. Training, audits, gates and reports ask the `Metric`, and never test its name.
"""

import math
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
        Whether the truth, and the answer, is the positive label, if one is named. A blank
        answer is flagged or not, whichever is wrong.
    selected
        Whether the answer really is the positive label, if some may be blank.
    probabilities
        The chance that a model gives the positive label.
    costs
        Each answer's cost over the highest one in the cost matrix.
    of_numbers
        If the answers are numbers or intervals: their losses, by the name of the metric.
    """

    wrong: NDArray[Any]
    is_positive: Any = None
    flagged: Any = None
    selected: Any = None
    probabilities: Any = None
    costs: Any = None
    of_numbers: Any = None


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


def _squared_error(answers: Answers) -> NDArray[np.float64]:
    return (answers.probabilities - answers.is_positive) ** 2


def _cost(answers: Answers) -> NDArray[np.float64]:
    return answers.costs


def _of_numbers(name: str) -> Callable[[Answers], NDArray[np.float64]]:
    return lambda answers: answers.of_numbers[name]


def _selected(answers: Answers) -> NDArray[np.bool_]:
    return answers.flagged if answers.selected is None else answers.selected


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
    reads
        What it needs of a model. One on scores can be asked for even if it has no loss on a row.
    positive_is_optional
        Whether it also has a meaning over all the classes, with no positive label.
    from_counts
        Whether it is put together from counts in several classes, and is no mean of a row's loss.
    depends_on_mix
        Whether it changes with the shares of the classes.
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
    gap_in
        The metric, if this one sets its value at a level of a column against that at another.
    is_ratio
        Whether it is a / b. The evidence is then about a / (a + b), which lies from 0 to 1.
    """

    name: str
    title: str
    meaning: str
    loss: Callable[[Answers], NDArray[Any]] | None = None
    rows: Condition | None = None
    better: Literal["lower", "higher", "neither"] = "lower"
    per_class: bool = False
    asked_as: str | None = None
    range: tuple[float, float] = (0.0, 1.0)
    scale: str | None = None
    base: "Metric | None" = None
    gap_in: "Metric | None" = None
    is_ratio: bool = False
    reads: Literal["labels", "scores", "probabilities", "numbers"] = "labels"
    positive_is_optional: bool = False
    from_counts: bool = False
    depends_on_mix: bool = False

    @property
    def is_rate(self) -> bool:
        return self.better == "higher"

    @property
    def guarded_side(self) -> Side:
        """The side that says how bad things can be."""
        return "both" if self.better == "neither" else "lower" if self.is_rate else "upper"

    @property
    def compared(self) -> "Metric":
        """The metric that a difference, gap or ratio is taken in; else this one."""
        return self.base or self.gap_in or self

    @property
    def is_signed(self) -> bool:
        """Whether it is one value minus another."""
        return self.compared is not self and not self.is_ratio

    @property
    def needs_positive(self) -> bool:
        """Whether it sets one label against the others."""
        if self.needs_numbers:
            return False
        if self.from_counts:
            return self.positive_is_optional or self.is_ratio
        return self.needs_scores or self.rows is not None or self.loss not in (None, _wrong, _cost)

    @property
    def needs_scores(self) -> bool:
        return self.reads in ("scores", "probabilities")

    @property
    def needs_numbers(self) -> bool:
        return self.reads == "numbers"

    @property
    def is_joint(self) -> bool:
        """Whether it is made of many rows' scores together, and is no mean of a loss on each."""
        return self.needs_scores and self.loss is None and self.base is None

    @property
    def rows_depend_on_model(self) -> bool:
        return self.rows is not None and self.rows.reads_model

    @property
    def difference(self) -> "Metric | None":
        """The metric of a comparison with a baseline, which needs the same rows for both models."""
        if self.loss is None or self.rows_depend_on_model or self.better == "neither":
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

    @property
    def gaps(self) -> list["Metric"]:
        """The metrics that set a level of a column against the reference level."""
        if self.per_class or self.is_ratio:
            return []
        gap = Metric(
            f"{self.name}_gap",
            f"gap in {self.title}",
            f"the {self.title} at a level of a column minus that at the reference level",
            better=self.better,
            range=(-1.0, 1.0),
            scale=self.scale,
            gap_in=self,
        )
        ratio = replace(
            gap,
            name=f"{self.name}_ratio",
            title=f"ratio of {self.title}s",
            meaning=gap.meaning.replace(" minus ", " over "),
            range=(0.0, math.inf),
            is_ratio=True,
        )
        return [gap, ratio] if self.better == "neither" else [gap]

    def scale_in(self, evidence: Mapping[str, Any]) -> float:
        """How many of the user's units a loss of 1 stands for."""
        scale = 1.0 if self.scale is None else evidence.get(self.scale)
        if not isinstance(scale, int | float) or not 0 < scale < 1e300:
            raise ValueError(f"The evidence {self.scale} must be a positive number.")
        return float(scale)

    def value(self, loss: Any) -> Any:
        """The metric, given its mean loss."""
        low, high = self.range
        part = 1 - loss if self.is_rate else loss
        if self.is_ratio:
            return part / (1 - part) if part < 1 else math.inf
        return low + (high - low) * part

    def score(self, answers: Answers) -> tuple[NDArray[np.bool_] | None, NDArray[Any]]:
        """The rows that count, or None for all, and the loss on every row."""
        assert self.loss is not None
        return None if self.rows is None else self.rows.holds(answers), self.loss(answers)


def _rate(name: str, meaning: str, rows: Condition, title: str | None = None) -> Metric:
    rate = Metric(name, title or name, meaning, _on_the_wrong_side, rows, better="higher")
    return replace(rate, depends_on_mix=rows.reads_model)


ERROR = Metric("error", "error", "the mean loss on new rows", _wrong, depends_on_mix=True)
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
    "coverage",
    "coverage",
    "the share of true values that lie in their interval or set",
    _of_numbers("coverage"),
    better="higher",
    reads="numbers",
)
SELECTIVE_ERROR = Metric(
    "selective_error", "error among the answers", "the share of the answered rows that are wrong"
)
ANSWERED = Metric(
    "answered", "share answered", "the share of all rows that get an answer", better="higher"
)
WITHIN = Metric(
    "within",
    "share within the tolerance",
    "the share of predictions that are off by no more than the tolerance",
    _of_numbers("within"),
    better="higher",
    reads="numbers",
)
MAE = Metric(
    "mae",
    "capped mean absolute error",
    "the mean size of an error, where none counts for more than the cap",
    _of_numbers("mae"),
    scale="cap",
    reads="numbers",
)
AUC = Metric(
    "auc",
    "AUC",
    "the chance that a positive row looks more positive than a negative one, a tie counting half",
    better="higher",
    reads="scores",
)
BRIER = Metric(
    "brier",
    "Brier score",
    "the mean squared distance of the probability from the outcome",
    _squared_error,
    reads="probabilities",
    positive_is_optional=True,
    depends_on_mix=True,
)
CALIBRATION = Metric(
    "calibration",
    "calibration error in these bins",
    "how far a bin's share of positives is from its mean probability, averaged over the rows",
    reads="probabilities",
    depends_on_mix=True,
)
POSITIVE_RATE = Metric(
    "positive_rate", "share of positives", "the share of positives in one bin of probabilities"
)
F1 = Metric(
    "f1",
    "F1",
    "the harmonic mean of precision and sensitivity",
    better="higher",
    positive_is_optional=True,
    from_counts=True,
    depends_on_mix=True,
)
BALANCED_ACCURACY = Metric(
    "balanced_accuracy",
    "balanced accuracy",
    "the mean over the classes of the share that is right",
    better="higher",
    from_counts=True,
)
COST = Metric(
    "cost", "cost", "the mean cost of an answer", _cost, scale="highest_cost", depends_on_mix=True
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
            _selected,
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
# What a monitor can watch. It bounds the average and the recent value of each.
WATCHABLE = ("error", "sensitivity", "specificity", "precision", "npv", "selection_rate")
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
