"""What an entry of the table of metrics consists of."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from numpy.typing import NDArray

from riskcert.certificate.evidence import Sums
from riskcert.certificate.metrics.answers import Answers, Condition, Floats, Mask, cost, wrong
from riskcert.certificate.metrics.deciding import DecisionRule
from riskcert.certificate.metrics.planning import Plan
from riskcert.certificate.theorems.base import Proof

if TYPE_CHECKING:
    from riskcert.certificate import Certificate, Claim
    from riskcert.certificate.metrics.auc import RocCurve

Side = Literal["upper", "lower", "both"]

_DIFFERENCE, _GAP, _RATIO = "difference in {}", "gap in {}", "ratio of {}s"


class Summary(Protocol):
    """All that a claim needs of one model's scores."""

    def evidence(self) -> Proof: ...

    def curve(self, model: str | None) -> "RocCurve | None":
        """What was observed, if a curve goes beside the claim."""
        return None

    def bins(self) -> Sums:
        """Columns of evidence, if an interval in each bin goes beside the claim."""
        return {}


class Joint(NamedTuple):
    """How a metric is made of many rows' scores together.

    The functions take which rows are positive, a model's scores, and the edges between bins.

    Attributes
    ----------
    summary
        For the claim on all rows.
    slice_sums, slice_evidence
        A few numbers for the rows of one slice, and the proof that columns of those give.
    row_sums, merged
        If rows need not be held: what each adds to ``slice_sums``, and how summaries add up.
    part_for_bins
        The part of the metric's share that goes to an interval in each bin.
    """

    summary: Callable[[Mask, Floats, Sequence[float]], Summary]
    slice_sums: Callable[[Mask, Floats, Sequence[float]], Mapping[str, Any]]
    slice_evidence: Callable[[Sums], Proof]
    row_sums: Callable[[Mask, Floats, Sequence[float]], Sums] | None = None
    merged: Callable[[Any], Summary] | None = None
    part_for_bins: Fraction = Fraction(0)


class Limit(NamedTuple):
    """The ``option`` that a metric measures errors against, and its ``title`` with that value.

    ``loss`` takes the true numbers, the predicted ones and the value.
    """

    option: str
    title: str
    loss: Callable[[Floats, Floats, float], NDArray[Any]]


@dataclass(frozen=True, slots=True)
class Metric:
    """One thing that a claim can bound.

    Attributes
    ----------
    title, meaning
        Its words: "sensitivity" is "the share of positives that are found".
    short_title, macro_title
        Its title in a list, and with no positive label, if they differ.
    title_around
        What its title makes of that of the metric that it comes from, as in "gap in {}".
    loss_in_words, claim_in_words
        What a loss is, unless it is a wrong answer; and a claim on a number, around its bound.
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
    is_auxiliary
        Whether it only goes with other claims, as a family that is about no slices.
    of_pairs, of_groups
        The proof from counts in classes, of rows and of groups, if two miss rates do not give it.
    joint, limit, decision_rule, plan
        See their classes.
    faults
        What `verify` checks of a single claim on it, beside the theorem: each yields a sentence.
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
    is_auxiliary: bool = False
    short_title: str | None = None
    macro_title: str | None = None
    title_around: str = "{}"
    loss_in_words: str = ""
    claim_in_words: tuple[str, str] = ("", "")
    of_pairs: Callable[..., Proof] | None = None
    of_groups: Callable[..., Proof] | None = None
    joint: Joint | None = None
    limit: Limit | None = None
    decision_rule: type[DecisionRule] | None = None
    plan: Plan | None = None
    faults: Callable[["Claim", "Certificate"], Iterator[str]] | None = None

    def __hash__(self) -> int:
        return hash(self.name)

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
        return self.needs_scores or self.rows is not None or self.loss not in (None, wrong, cost)

    @property
    def needs_scores(self) -> bool:
        return self.reads in ("scores", "probabilities")

    @property
    def needs_numbers(self) -> bool:
        return self.reads == "numbers"

    @property
    def needs_costs(self) -> bool:
        return self.compared.loss is cost

    @property
    def is_error(self) -> bool:
        """Whether it is about the loss as it was given: a wrong answer, or the user's own."""
        return self.compared.loss is wrong

    @property
    def own_part(self) -> Fraction:
        """What the claim on all rows keeps of the metric's share."""
        return 1 - self.joint.part_for_bins if self.joint else Fraction(1)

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
            title=_DIFFERENCE.format(self.title),
            title_around=_DIFFERENCE,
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
            _GAP.format(self.title),
            f"the {self.title} at a level of a column minus that at the reference level",
            better=self.better,
            range=(-1.0, 1.0),
            scale=self.scale,
            gap_in=self,
            title_around=_GAP,
        )
        ratio = replace(
            gap,
            name=f"{self.name}_ratio",
            title=_RATIO.format(self.title),
            title_around=_RATIO,
            meaning=f"the {self.title} at a level of a column over that at the reference level",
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

    def scores_in(self, answers: Answers) -> Any:
        return answers.scores if self.reads == "scores" else answers.probabilities

    def score(self, answers: Answers) -> tuple[Mask | None, NDArray[Any]]:
        """The rows that count, or None for all, and the loss on every row."""
        assert self.loss is not None
        return None if self.rows is None else self.rows.holds(answers), self.loss(answers)
