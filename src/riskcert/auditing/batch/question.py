"""What an audit is asked, fixed before any row is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.scores.rule import ScoreRule
from riskcert.certificate.metrics import (
    AUC,
    ERROR,
    NUMERIC_METRICS,
    USUAL_AT_A_PREVALENCE,
    Metric,
    asked_metrics,
)
from riskcert.certificate.numeric import Measures
from riskcert.certificate.shares import delta_per_attempt
from riskcert.certificate.terms import Costs, Terms, with_cost
from riskcert.tabular.cells import as_numbers
from riskcert.tabular.frames import check_present, listing
from riskcert.tabular.values import find_value

MOST_DEPTH = 3
# Up to this many models times slice columns, gaps need not be asked for.
MOST_UNASKED_GAPS = 12


@dataclass(frozen=True, kw_only=True)
class Question:
    """The settings that `audit` documents, and what the models' columns hold.

    ``given`` is "predictions", "losses", "correct" for marks on which 1 is right, or "scores"
    that rank the rows. Predictions may come with such scores too. A table ``is_long`` if its rows
    name their items.
    """

    given: str
    is_long: bool = False
    claims: Sequence[str] = ("error",)
    positive: Any = None
    depth: int = 1
    cuts: Mapping[str, Sequence[float]] = field(default_factory=dict)
    compare: bool = True
    baseline: str | None = None
    range: tuple[float, float] | None = None
    measures: Measures | None = None
    reference: Any = None
    error_slices: bool = False
    has_scores: bool = False
    cutoff: float | None = None
    lower_is_positive: bool = False
    bins: Any = ()
    cost: Costs | None = None
    prevalence: float | None = None
    two_sided: bool = False
    exact: bool = False
    skip_unlabelled: bool = False
    accept: Sequence[str] = ()
    delta: float = 0.05
    attempts: int = 1

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Each option goes to the setting of the same name."""
        if measures := options["measures"]:
            if options["range"] is not None or options["judge"] is not None:
                raise ValueError("An audit of predicted numbers takes no --range and no --judge.")
            options = {**options, "given": "losses", "claims": measures.claims}
        return cls(**{f.name: options[f.name] for f in fields(cls) if f.name in options})

    def __post_init__(self) -> None:
        delta_per_attempt(self.delta, self.attempts)
        if not isinstance(self.depth, Integral) or not 1 <= self.depth <= MOST_DEPTH:
            raise ValueError(f"depth must be from 1 to {MOST_DEPTH}, got {self.depth!r}.")
        if self.score_rule:
            self._check_scores()
        self.terms.check(self.metrics)
        if self.prevalence is not None and (self.baseline is not None or not self.has_labels):
            raise ValueError(
                "A stated prevalence needs predicted labels, and takes no baseline. Differences in "
                "sensitivity and specificity, and the AUC, hold at any prevalence: leave it out."
            )
        on_classes = any(each is not ERROR and not each.needs_numbers for each in self.metrics)
        if (on_classes or self.prevalence or self.cost) and not self.has_truth:
            raise ValueError(
                "Claims on classes need true labels and predictions, not losses or marks. "
                "To bound the loss within each class, slice by the class column."
            )
        if self.range is not None:
            checked_range(self.range)
            if self.given == "predictions":
                raise ValueError("A range is for losses or scores, not for predicted labels.")

    def _check_scores(self) -> None:
        if self.cutoff is not None and len(self.cost or ()) > 2:
            raise ValueError("A cut-off tells two labels apart, so its cost matrix has two rows.")
        if self.range is not None or self.measures:
            raise ValueError("--score takes no --range, --tolerance or --cap: it is about classes.")
        if self.given == "predictions" and self.cutoff is not None:
            raise ValueError("Labels come either from --prediction or from --cutoff; give one.")
        for metric in self.metrics:
            if not metric.needs_scores and not self.has_labels:
                raise ValueError(
                    f"The {metric.title} needs labels. Give --cutoff T (cutoff= in Python), chosen "
                    "without these rows, or let `riskcert threshold` find one. Scores alone give "
                    "the claims auc, brier and calibration."
                )
        if self.baseline is not None and not self.differences:
            raise ValueError(
                "No difference in AUC or calibration is bounded. Leave out the baseline, and each "
                "model gets a bound of its own. For a difference, claim brier or give a cut-off."
            )

    @cached_property
    def terms(self) -> Terms:
        return Terms.of(self)

    @property
    def counts_pairs(self) -> bool:
        """Whether a claim reads how often each true label got each answer."""
        return self.prevalence is not None or any(metric.from_counts for metric in self.metrics)

    @cached_property
    def score_rule(self) -> ScoreRule | None:
        return ScoreRule.of(self)

    @property
    def has_truth(self) -> bool:
        return self.given in ("predictions", "scores")

    @property
    def has_labels(self) -> bool:
        """Whether the models' answers are right or wrong, so that they have an error."""
        return not self.measures and (self.given != "scores" or self.cutoff is not None)

    @property
    def compares(self) -> bool:
        """Whether models are compared in pairs, which takes a loss on each row as it was drawn."""
        has_losses = self.given != "scores" or self.cutoff is not None
        return bool(self.compare) and has_losses and self.prevalence is None

    @property
    def limits(self) -> tuple[float, float]:
        return self.range or (0.0, 1.0)

    def losses(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Given losses or scores, as losses from 0 to 1."""
        low, high = self.limits
        scaled = scores if self.range is None else ((scores - low) / (high - low)).clip(0, 1)
        return 1 - scaled if self.given == "correct" else scaled

    def baseline_among(self, models: Sequence[str]) -> int | None:
        """The baseline's place among the models."""
        if self.baseline is None:
            return None
        if (found := find_value(self.baseline, models)) is None or len(models) < 2:
            raise ValueError(
                f"The baseline {self.baseline!r} must be one of two or more models. "
                f"The models are {listing(models, 20)}."
            )
        return models.index(found)

    def gap_columns(self, columns: Sequence[str], models: int) -> list[int]:
        """The places of the slice columns whose levels get gaps. The choice reads no row."""
        named = reference_levels(self.reference, columns)
        check_present(named, list(columns), "The set of slice columns")
        is_small = models * len(columns) <= MOST_UNASKED_GAPS
        for_all = is_small and self.baseline is None and not self.error_slices
        return [place for place, name in enumerate(columns) if for_all or name in named]

    @property
    def sliced(self) -> list[Metric]:
        """The metrics that are claimed in each slice."""
        asked = () if self.error_slices else self.metrics
        return [
            metric
            for metric in dict.fromkeys([ERROR] * self.has_labels + [*asked])
            if not metric.per_class
        ]

    @property
    def differences(self) -> list[Metric]:
        """The metrics on which models are compared with the baseline: always the error too."""
        implied = [ERROR] * self.has_labels
        metrics = dict.fromkeys([*implied, *self.metrics]) if self.baseline is not None else ()
        return [each for metric in metrics if (each := metric.difference)]

    @property
    def metrics(self) -> list[Metric]:
        if self.measures:
            return [NUMERIC_METRICS[name] for name in self.measures.claims]
        return asked_metrics(self.claims)

    def stated(self, metric: Metric) -> dict[str, float]:
        """The evidence that the user's terms add to a claim: a highest cost, cap or tolerance."""
        return self.measures.limit(metric) if self.measures else self.terms.scale(metric)

    @property
    def needs_positive(self) -> bool:
        is_named = self.positive is not None
        needing = (
            m.needs_positive and (is_named or not m.positive_is_optional) for m in self.metrics
        )
        return self.has_scores or self.prevalence is not None or any(needing)


def claims_for(options: Mapping[str, Any], *, has_scores: bool, has_labels: bool) -> Sequence[str]:
    """The claims among these options or else the usual ones, and the cost if there is a matrix."""
    if (claims := options.get("claims")) is None:
        claims = (ERROR.name,) * has_labels + (AUC.name,) * has_scores
        claims += USUAL_AT_A_PREVALENCE * (has_labels and options.get("prevalence") is not None)
    return with_cost(claims, options.get("cost"))


def cuts_by_column(cuts: Any) -> dict[str, list[float]]:
    if cuts is not None and not isinstance(cuts, Mapping):
        raise ValueError("cuts takes the points by the name of their column: {'age': [40, 60]}.")
    return {name: cut_points(name, points) for name, points in (cuts or {}).items()}


def cut_points(column: str, given: Any) -> list[float]:
    """One number or several, as a rising list."""
    values = np.atleast_1d(given).tolist()
    points = as_numbers(values)
    if not len(points) or not np.isfinite(points).all():
        raise ValueError(f"The cut points of {column!r} must be numbers, got {values}.")
    return sorted(set(points.tolist()))


def reference_levels(given: Any, columns: Sequence[str]) -> dict[str, Any]:
    """Read a mapping, or texts COLUMN=LEVEL. With one slice column, the level alone will do."""
    if given is None or isinstance(given, Mapping):
        return dict(given or {})
    found: dict[str, Any] = {}
    for entry in given if isinstance(given, list | tuple) else [given]:
        text = entry if isinstance(entry, str) else ""
        named = [name for name in columns if text.casefold().startswith(f"{name}=".casefold())]
        if not named and len(columns) != 1:
            raise ValueError(
                f"A reference is COLUMN=LEVEL for a column that is given as a slice; got {entry!r}."
            )
        name = max(named, key=len) if named else columns[0]
        if name in found:
            raise ValueError(f"Column {name!r} is given two reference levels.")
        found[name] = text[len(name) + 1 :] if named else entry
    return found


def checked_range(given: Any) -> tuple[float, float]:
    """The least and the greatest value that a score can have."""
    limits = as_numbers(np.atleast_1d(np.array(given, dtype=object)).ravel())
    # Limits far from 0 beside their distance would lose the scores' digits when scaled.
    if len(limits) != 2 or not np.abs(limits).max() < 1e6 * (limits[1] - limits[0]) < np.inf:
        raise ValueError(
            f"The range must be LOW,HIGH with LOW below HIGH, as in 1,5; got {given!r}. Take the "
            "limits from the scale itself, never from the values that were seen."
        )
    return float(limits[0]), float(limits[1])
