"""What a run was asked to do. One struct is both a command's options and their record.

A stored request that lacks a field has its default, so a default never changes.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from msgspec import Struct

from riskcert.certificate.numeric import Measures
from riskcert.certificate.plain import Count, Number, Probability
from riskcert.certificate.terms import Costs

Label = str | int | float | bool
# The least and the greatest value that a monitor allows a metric.
Limits = tuple[Probability | None, Probability | None]


class Request:
    """What may be asked of any request. A kind that lacks the option gives this default."""

    __slots__ = ()

    target: str | None = None
    truth: str | None = None
    predictions: Sequence[str] = ()
    scores: Sequence[str] = ()
    score: str | None = None
    judge: str | None = None
    where: Sequence[str] = ()
    group: str | None = None
    time: str | None = None
    item: str | Sequence[str] | None = None
    drop: Sequence[str] = ()
    accept: Sequence[str] = ()
    claims: Sequence[str] = ()
    positive: Label | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    max_error: float | None = None
    precision: float | None = None
    coverage: float | None = None
    tolerance: float | None = None
    cap: float | None = None
    cutoff: float | None = None
    lower_is_positive: bool = False
    compare: bool = False
    margin: float | None = None
    cost: Costs | None = None
    prevalence: float | None = None
    two_sided: bool = False
    bound: str | None = None
    delta: float | None = None
    attempts: int = 1
    seed: int | None = None


class TrainingRequest(Struct, Request, frozen=True, kw_only=True):
    """The options of ``riskcert certify``. As recorded, ``delta`` is that of one attempt."""

    claims: Sequence[str] = ()
    positive: Label | None = None
    sensitivity: Probability | None = None
    specificity: Probability | None = None
    delta: Probability | None = None
    seed: int | None = None
    target: str | None = None
    group: str | None = None
    time: str | None = None
    drop: Sequence[str] = ()
    accept: Sequence[str] = ()
    skip_unlabelled: bool = False
    model: str | None = None
    method: str | None = None
    cost: Costs | None = None
    prevalence: Probability | None = None
    two_sided: bool = False
    # None leaves it to the target's look. In a record, as those of 0.1.0, it stands for classes.
    regression: bool | None = None
    max_error: Probability | None = None
    precision: Probability | None = None
    coverage: Probability | None = None
    tolerance: float | None = None
    cap: float | None = None
    attempts: Count = 1


class AuditRequest(Struct, Request, frozen=True, kw_only=True):
    """The options of ``riskcert audit``. Columns of models may be patterns such as ``pred_*``."""

    truth: str | None = None
    predictions: Sequence[str] = ()
    losses: Sequence[str] = ()
    correct: Sequence[str] = ()
    scores: Sequence[str] = ()
    cutoff: Number | None = None
    lower_is_positive: bool = False
    bins: Sequence[Probability] = ()
    slices: Sequence[str] = ()
    depth: Count = 1
    group: str | None = None
    model_column: str | None = None
    item: str | Sequence[str] | None = None
    where: Sequence[str] = ()
    accept: Sequence[str] = ()
    claims: Sequence[str] = ("error",)
    positive: Label | None = None
    compare: bool = True
    baseline: str | None = None
    margin: float | None = None
    range: tuple[float, float] | None = None
    judge: str | None = None
    reference: Sequence[str] = ()
    cost: Costs | None = None
    prevalence: Probability | None = None
    two_sided: bool = False
    # For a replay of 0.1.0, whose slices were about the error alone and had no gaps.
    error_slices: bool = False
    tolerance: float | None = None
    cap: float | None = None
    lower: Sequence[str] = ()
    upper: Sequence[str] = ()
    failed_as_wrong: bool = False
    exact: bool = False
    skip_unlabelled: bool = False
    delta: Probability | None = 0.05
    attempts: Count = 1

    @property
    def items(self) -> list[str]:
        return [self.item] if isinstance(self.item, str) else list(self.item or ())

    @property
    def measures(self) -> Measures | None:
        """What is bounded, if the models predict numbers."""
        return Measures.asked(bool(self.lower or self.upper), self.tolerance, self.cap, self.claims)

    @property
    def given(self) -> str:
        """What the models' columns hold."""
        if self.scores and not self.predictions:
            return "scores"
        return "predictions" if self.predictions else "losses" if self.losses else "correct"


class ThresholdRequest(Struct, Request, frozen=True, kw_only=True):
    """The options of ``riskcert threshold``. A run from Python names no columns."""

    truth: str | None = None
    correct: str | None = None
    score: str | None = None
    lower_is_positive: bool = False
    positive: Label | None = None
    sensitivity: Probability | None = None
    specificity: Probability | None = None
    precision: Probability | None = None
    max_error: Probability | None = None
    group: str | None = None
    accept: Sequence[str] = ()
    delta: Probability | None = 0.05
    attempts: Count = 1
    skip_unlabelled: bool = False


class MonitorRequest(Struct, Request, frozen=True, kw_only=True):
    """The options of ``riskcert monitor``. A state file supplies the last three.

    ``limit`` is that of the error. ``claims`` are the rates watched beside it, with ``limits``.
    """

    truth: str | None = None
    prediction: str | None = None
    loss: str | None = None
    correct: str | None = None
    limit: Probability | None = None
    claims: Sequence[str] = ()
    positive: Label | None = None
    limits: Mapping[str, Limits] = {}
    delta: Probability | None = None
    exact: bool = False
    skip_unlabelled: bool = False
    accept: Sequence[str] = ()
    in_order: bool = False
    skipped: Sequence[Count] = ()
    earlier_rows: Count = 0


class MemberRequest(Struct, Request, frozen=True, kw_only=True, omit_defaults=True):
    """The options of ``best_member`` and ``certify_margin``."""

    bound: str | None = None
    kernel: dict[str, Any] | None = None
    seed: int | None = None


class DecisionRequest(Struct, Request, frozen=True, kw_only=True):
    """The options of ``certify_decision``. The ``bound`` "exact" is that of ``assume_exact``."""

    bound: Literal["any_solver", "exact"] = "any_solver"
    tolerance: Number
    pilot: Probability
    rounds: Count
    picks: Count
    seed: Count = 0
