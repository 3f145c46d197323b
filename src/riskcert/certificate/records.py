"""Where a certificate's evidence came from: one typed record for each kind of run.

No bound is computed from a record, and none holds users' rows. A field of a record that is left
at its default is not written.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta, Struct

from riskcert.certificate.cover import Cover
from riskcert.certificate.metrics import Metric, metric_of_claim
from riskcert.certificate.metrics.auc import RocCurve
from riskcert.certificate.numeric import Measures
from riskcert.certificate.plain import Count, Number, Probability
from riskcert.certificate.requests import (
    AuditRequest,
    DecisionRequest,
    Label,
    MemberRequest,
    MonitorRequest,
    Request,
    ThresholdRequest,
    TrainingRequest,
)
from riskcert.certificate.terms import NO_TERMS, Terms
from riskcert.tabular.files.source import Source


class Acceptance(Struct, frozen=True):
    """A column that the user vouched for, and the sentence that is assumed of it."""

    column: str
    assumption: str


class SampleRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The numbers of rows and groups, and the first names of the ``width`` columns.

    ``categories`` has the place and type of each column whose numbers were declared categorical.
    """

    rows: Count
    columns: Sequence[str] = ()
    width: Count = 0
    categories: Sequence[tuple[Count, Literal["numbers", "text"]]] = ()
    groups: Count | None


class RowRoles(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Rising positions, from 0, of the rows in each role that the method has."""

    training: Sequence[Count] | None = None
    certifying: Sequence[Count] | None = None
    kept: Sequence[Count] | None = None


class Period(Struct, frozen=True, kw_only=True):
    """The first and last time of the certifying rows, and of the earlier, training ones.

    The ``left_out`` rows are those of training groups that did not come before ``first``.
    """

    first: str
    last: str
    trained_from: str
    trained_to: str
    left_out: Count


class ModelRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The model in words, and what a replay knows it by. ``loss`` names a user's own loss."""

    description: str
    threshold: Number | None = None
    blocks: Sequence[Count] = ()
    rules: Sequence[str] = ()
    settings: Sequence[str] = ()
    grid: Count | None = None
    loss: str | None = None
    predictions_sha256: str | None = None


class EncoderRecord(Struct, frozen=True, omit_defaults=True):
    """A sentence encoder: the SHA-256 of each of its files, and its ``revision`` on the Hub."""

    name: str
    files: Mapping[str, str]
    revision: str | None = None


class ModelFileRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The file behind an audit's ``model``. Unless it was ``run_as`` a format, on the user's word.

    ``weights`` has the SHA-256 of each further file that it reads. ``features`` are the columns
    that it was given, and ``labels`` the names given to its classes, both in its order.
    ``saved_under`` is the version that saved it, if not the ``runtime`` that ran it.
    """

    name: str
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
    model: str | None
    run_as: Literal["onnx", "skops"] | None = None
    weights: Mapping[str, str] = {}
    features: Sequence[str] = ()
    by_position: bool = False
    labels: Sequence[str] = ()
    runtime: str | None = None
    saved_under: str | None = None


class TrivialGuess(Struct, frozen=True, kw_only=True):
    """How always guessing the commonest class fares."""

    label: str
    errors: Count
    n: Annotated[int, Meta(ge=1)]

    @property
    def error(self) -> float:
        return self.errors / self.n


class Mix(Struct, frozen=True):
    """``rows`` of the scored ones have the positive label or, with none, the commonest."""

    label: str
    rows: Count
    of: Count

    @classmethod
    def needed(
        cls, sizes: Mapping[str, int], positive: str | None, metrics: Sequence[Metric], terms: Terms
    ) -> "Mix | None":
        """From the classes' sizes, if a claim other than the plain error depends on them."""
        mixed = [m for m in metrics if m.depends_on_mix and not (m.is_error or m.needs_scores)]
        if not sizes or not (mixed or terms.prevalence):
            return None
        label = max(sorted(sizes), key=sizes.__getitem__) if positive is None else positive
        return cls(label, sizes.get(label, 0), sum(sizes.values()))


class Performance(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What predictions of a number did on the scored rows. ``width`` is that of their intervals."""

    error: Number | None = None
    capped_error: Number | None = None
    within: Probability | None = None
    width: Number | None = None


class Bin(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Means over ``n`` scored rows with similar predictions."""

    n: Count
    predicted: Number
    actual: Number
    lower: Number | None = None
    upper: Number | None = None


class RegressionRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A model of a number beside always guessing the training rows' ``median``. Nothing is proved.

    ``widths`` has the mean width in each of a few equal parts of the rows, the narrowest first.
    """

    median: Number
    model: Performance
    guess: Performance
    bins: Sequence[Bin] = ()
    widths: Sequence[Number] = ()


@dataclass(frozen=True, slots=True)
class Shortfall:
    """The target takes ``needed`` rows (or groups) of the class ``rows_of``, not ``present``."""

    rows_of: str
    present: Count
    needed: Count

    @property
    def more_rows(self) -> int:
        return self.needed - self.present


class CutOff(Struct, frozen=True, kw_only=True):
    """The target of a cut-off. The threshold itself is in the claims' evidence."""

    rate: Literal["sensitivity", "specificity"]
    level: Probability
    shortfall: Shortfall | None
    positive: Label


class Outlook(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Estimates for a target that was out of reach. Nothing is proved.

    ``error`` is the least that as many rows could prove, and the target would take ``growth`` times
    as many. Either is None where the rows do not show it.
    """

    error: Probability | None = None
    growth: Number | None = None


class Search(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A search for a threshold: the rows (or groups) of its pilot and its tests, and what was seen.

    From strict to lax, ``errors`` is the error among the rows taken, and ``shares`` the share
    answered or the sensitivity. The threshold itself is in the claim's evidence.
    """

    pilot: Count
    tested: Count
    shares: Sequence[Probability] = ()
    errors: Sequence[Probability] = ()
    outlook: Outlook | None = None

    def __post_init__(self) -> None:
        if len(self.shares) != len(self.errors):
            raise ValueError("each share needs its error")


class SetSizes(Struct, frozen=True, kw_only=True):
    """How many certifying rows had a set of 0, 1, 2, ... labels."""

    rows_by_size: Annotated[Sequence[Count], Meta(min_length=1)]


class MonitorStatus(Struct, frozen=True, kw_only=True):
    """The rows that a monitor counted and left out, its limit, and whether that was broken."""

    n: Count
    limit: Probability | None
    alarm: bool
    pending: Count = 0
    waiting: Count = 0
    skipped: Count = 0


class JudgeRecord(Struct, frozen=True, kw_only=True):
    """How many rows (or groups) had a true label, and how many only the judge's verdict.

    The rest is about the labelled ones, as losses from 0 to 1: their true mean, the judge's, and
    how far above their mean a bound from them alone would have been.
    """

    column: str
    labelled: Annotated[int, Meta(ge=1)]
    judged: Count
    true_mean: Number
    judge_mean: Number
    margin_alone: Number


class ScoreRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The scored rows with and without the positive label, if one is named, and how scores read.

    A score at the ``cutoff``, or beyond it, predicts the positive label.
    """

    positives: Count | None = None
    negatives: Count | None = None
    cutoff: Number | None = None
    lower_is_positive: bool = False
    curves: Sequence[RocCurve] = ()


class Confusion(Struct, frozen=True, kw_only=True):
    """For each true class, its rows with each of the ``answers``. None is any other, or a blank."""

    model: str | None
    answers: Sequence[str | None]
    counts: Mapping[str, Sequence[Count]]

    def __post_init__(self) -> None:
        if any(len(line) != len(self.answers) for line in self.counts.values()):
            raise ValueError("A confusion table needs a count for each answer")


class RowCounts(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Rows that were left out; and of the others, those of each class and level, and with blanks.

    ``blanks`` lists only columns that have some, and passes over the last ``unread_columns``.
    ``confusion`` is of rows that the model has not seen.
    """

    unselected: Count = 0
    unlabelled: Count = 0
    classes: Mapping[str, Count] = {}
    levels: Mapping[str, Mapping[str, Count]] = {}
    blanks: Mapping[str, Count] = {}
    unread_columns: Count = 0
    confusion: Sequence[Confusion] = ()


class Run:
    """What may be asked of any record. A kind of run that lacks the field gives this default.

    Attributes
    ----------
    subject, noun, measure
        Its words for what is certified, for a row, and for the error if that has another name.
    is_audit
        Whether it is about named models, whose classes are known only from the rows it scores.
    is_live
        Whether it is about the rows so far, and goes on.
    tables_its_counts
        Whether a report has tables of its rows, where small counts can be withheld.
    """

    __slots__ = ()

    subject = "model"
    noun = "row"
    measure: str | None = None
    is_audit = is_live = False
    tables_its_counts = True

    skipped: Sequence[Count] = ()
    fractional: Literal["losses", "correct"] | None = None
    range: tuple[Number, Number] | None = None
    measures: Measures | None = None
    baseline: str | None = None
    parts: Sequence[Source] = ()
    judge: JudgeRecord | None = None


class Record(Struct, Run, frozen=True, kw_only=True, omit_defaults=True):
    """What any run may record."""

    software: Mapping[str, str] = {}
    request: Request
    sample: SampleRecord | None = None
    model: ModelRecord | None = None
    encoder: EncoderRecord | None = None
    model_file: ModelFileRecord | None = None
    trivial: TrivialGuess | None = None
    regression: RegressionRecord | None = None
    scores: ScoreRecord | None = None
    counts: RowCounts | None = None
    cover: Cover = Cover()
    terms: Terms = NO_TERMS
    mix: Mix | None = None
    notes: Sequence[str] = ()
    operating_point: CutOff | None = None
    search: Search | None = None
    sets: SetSizes | None = None
    rows: RowRoles = RowRoles()
    period: Period | None = None
    warnings: Sequence[str] = ()
    accepted: Sequence[Acceptance] = ()
    data: Source | None = None
    unlabelled: Source | None = None
    files: Mapping[str, str] = {}

    @property
    def groups(self) -> int | None:
        """The number of groups in the sample, if its rows are grouped."""
        return self.sample.groups if self.sample else None

    @property
    def categories(self) -> Sequence[tuple[int, Literal["numbers", "text"]]]:
        return self.sample.categories if self.sample else ()

    @property
    def asked_metrics(self) -> set[str]:
        return set(map(metric_of_claim, self.request.claims))

    @property
    def main_metric(self) -> str:
        """What models are ranked and paired by, and what their slices are judged by."""
        return self.measures.claims[0] if self.measures and self.measures.claims else "error"

    @property
    def tables(self) -> dict[str, Source]:
        """The tables that were read, by the option of ``verify`` that gives each."""
        tables = {"data": self.data, "unlabelled": self.unlabelled}
        return {option: table for option, table in tables.items() if table}

    @property
    def positive_label(self) -> Label | None:
        """The label that sensitivity and precision are about."""
        return (self.operating_point or self.request).positive


class TrainingRecord(Record, frozen=True, kw_only=True):
    """A model fitted by riskcert. ``skipped`` rows had no label, and ``rows`` passes over them."""

    request: TrainingRequest = TrainingRequest()
    skipped: Sequence[Count] = ()


class AuditRecord(Record, frozen=True, kw_only=True):
    """An audit.

    ``fractional`` says what was given, if some values lie between 0 and 1 or have a ``range`` of
    their own, or if scores are compared with a baseline. Claims are always about the loss scaled to
    0 to 1. ``baseline`` names the model that differences are taken from. ``parts`` are the files,
    if ``data`` is logs or several tables. ``references`` has the level of each column that gaps are
    taken from; it is None with no slices, or if they are about the error alone, as in 0.1.0.
    """

    is_audit = True

    # An audit from Python records no request, so nothing counts as asked for.
    request: AuditRequest = AuditRequest(claims=(), compare=False, delta=None)
    fractional: Literal["losses", "correct"] | None = None
    range: tuple[Number, Number] | None = None
    measures: Measures | None = None
    baseline: str | None = None
    references: dict[str, str] | None = None
    parts: Sequence[Source] = ()
    judge: JudgeRecord | None = None
    positive: Label | None = None

    @property
    def positive_label(self) -> Label | None:
        return self.request.positive if self.positive is None else self.positive


class ThresholdRecord(Record, frozen=True, kw_only=True):
    """A cut-off on given scores."""

    subject = "cut-off"

    # Release 0.1.0 recorded none from Python.
    request: ThresholdRequest = ThresholdRequest(delta=None)

    def __post_init__(self) -> None:
        if (self.operating_point is None) == (self.search is None):
            raise ValueError("it needs either an operating_point or a search")


class MonitorRecord(Record, frozen=True, kw_only=True):
    """A monitor. ``alarm_waits`` if the rows behind the blank at ``stopped_at`` would raise it."""

    is_live, tables_its_counts = True, False

    request: MonitorRequest = MonitorRequest()
    monitor: MonitorStatus
    stopped_at: str | None = None
    alarm_waits: bool = False

    @property
    def asked_metrics(self) -> set[str]:
        return {f"average_{name}" for name in self.request.claims}


class MemberRecord(Record, frozen=True, kw_only=True):
    """A member of a class of hypotheses."""

    request: MemberRequest = MemberRequest()


class DecisionRecord(Record, frozen=True, kw_only=True):
    """A decision. Its rows are scenarios, and the ``training`` ones the pilot."""

    subject, noun, measure = "decision", "scenario", "violation rate"
    tables_its_counts = False

    request: DecisionRequest
    sample: SampleRecord


# Every other method fits a model, and has a TrainingRecord.
RECORD_OF_METHOD: Mapping[str, type[Record]] = {
    "audit": AuditRecord,
    "threshold": ThresholdRecord,
    "monitor": MonitorRecord,
    "best_member": MemberRecord,
    "margin": MemberRecord,
    "decision": DecisionRecord,
}
