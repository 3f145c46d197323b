"""Choose the cut-off on a score that guarantees a rate, or the error among the answers."""

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from msgspec.structs import asdict, replace
from numpy.typing import NDArray

from riskcert.auditing.confusion import at_cut_off, named_counts
from riskcert.auditing.threshold.band import roc_band
from riskcert.auditing.threshold.columns import as_correct, as_scores
from riskcert.auditing.threshold.pilot import ScoredRows
from riskcert.auditing.threshold.plan import Target
from riskcert.auditing.threshold.point import operating_point, warn_if_missed
from riskcert.auditing.threshold.search import search_threshold
from riskcert.certificate import Certificate
from riskcert.certificate.aims import Aim, is_out_of_reach
from riskcert.certificate.records import RowCounts, SampleRecord, Shortfall, ThresholdRecord
from riskcert.certificate.requests import ThresholdRequest
from riskcert.certificate.shares import check_delta, delta_per_attempt
from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.checks import Screening, named_index, screen
from riskcert.tabular.groups import number_groups
from riskcert.tabular.labels import check_labels, find_positive
from riskcert.tabular.values import read_values, short_names

# The band already divides its share among all cut-offs, so a small one hardly widens it.
BAND_SHARE = Fraction(1, 50)


@dataclass(frozen=True, kw_only=True)
class ThresholdChoice:
    """The rule "positive when ``score >= threshold``", and what is proven about it.

    With ``lower_is_positive`` the rule is ``score <= threshold``.

    Attributes
    ----------
    shortfall
        None if the target is guaranteed; otherwise how many more rows of which class it takes,
        or groups that have such a row. For a precision or a largest error, ask ``met``.
    """

    threshold: float
    certificate: Certificate
    shortfall: Shortfall | None

    @property
    def met(self) -> bool:
        return self.shortfall is None and not is_out_of_reach(self.certificate)

    @property
    def sensitivity(self) -> float:
        """The guaranteed sensitivity."""
        return self.certificate.claim("sensitivity").lower

    @property
    def specificity(self) -> float:
        """The guaranteed specificity."""
        return self.certificate.claim("specificity").lower

    @property
    def precision(self) -> float:
        """The guaranteed precision, if that was the target."""
        return self.certificate.claim("precision").lower

    @property
    def answered(self) -> float:
        """The guaranteed share of rows that are answered, with ``max_error``."""
        return self.certificate.claim("answered").lower

    def predict(self, scores: Any) -> NDArray[np.bool_]:
        """Tell which scores count as positive or, with ``max_error``, are answered."""
        if self.certificate.record.request.lower_is_positive:
            return as_scores(scores) <= np.float64(self.threshold)
        return as_scores(scores) >= np.float64(self.threshold)


def choose_threshold(
    y_true: Any,
    scores: Any,
    *,
    positive: Any = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    precision: float | None = None,
    max_error: float | None = None,
    lower_is_positive: bool = False,
    groups: Any = None,
    accept: Collection[str] = (),
    delta: float = 0.05,
    attempts: int = 1,
) -> ThresholdChoice:
    """Find the cut-off that guarantees one rate, and bound the other.

    With probability at least ``1 - delta`` both guarantees hold, together with a band on both
    rates at every other cut-off. The rows (or groups) must be independent draws that the scoring
    model has not seen. If they are too few for the target, a warning says so and the result
    guarantees as much as they can. Rows are matched by position, so pandas inputs whose indexes
    differ in order are refused.

    Parameters
    ----------
    y_true
        The true labels. Every label but ``positive`` counts as negative.
    scores
        Any finite numbers, higher for rows that look positive. They may be tied.
    positive
        The positive label. It is never guessed.
    sensitivity, specificity, precision, max_error
        What to guarantee; give exactly one. With ``max_error``, ``y_true`` says whether each answer
        was right, and the scores are confidences. The last two have no band, and if they are out
        of reach the rule takes no row.
    lower_is_positive
        Whether lower scores look positive. The rule is then ``score <= threshold``.
    groups
        The patient, user or document of each row. Groups then count equally: the sensitivity is
        the mean, over groups with a positive row, of the share of those rows that are found.
    accept
        Names that a check stopped on and that you vouch for: "y_true", "groups", or a level of
        the labels' pandas index. The certificate records your word as an assumption.
    attempts
        How many runs you will make in all, if you mean to keep the best. They share ``delta``.

    Examples
    --------
    >>> labels = [0] * 100 + [1] * 100
    >>> choice = choose_threshold(labels, range(200), positive=1, sensitivity=0.9)
    >>> choice.threshold, choice.met
    (104.0, True)
    """
    request = ThresholdRequest(
        positive=positive,
        sensitivity=sensitivity,
        specificity=specificity,
        precision=precision,
        max_error=max_error,
        lower_is_positive=bool(lower_is_positive),
        delta=delta,
        attempts=attempts,
    )
    check_target(request)
    accept = [accept] if isinstance(accept, str) else list(accept)
    check_aligned({"y_true": y_true, "scores": scores, "groups": groups})
    check_labels(y_true, "y_true", accept=accept)
    numbered = None if groups is None else number_groups(groups, accept=accept)
    numbers = as_scores(scores)
    screening = screen(
        named_index({"y_true": y_true, "scores": scores}), y_true, groups=numbered, accept=accept
    )
    labels = y_true if max_error is None else as_correct(y_true, "y_true")
    choice = choose_for_target(labels, numbers, numbered, screening, request)
    screening.warn()
    warn_if_missed(choice.certificate)
    return choice


def check_target(request: ThresholdRequest) -> Aim | Target:
    """The one thing that the request asks to guarantee."""
    aim = Aim.asked(asdict(request))
    if aim and aim.abstains and request.positive is not None:
        raise ValueError(
            "A largest error is about right and wrong answers, so it takes no positive label. To "
            "guarantee the rows that are called positive, ask for a precision."
        )
    return aim or Target.of(request.sensitivity, request.specificity)


def choose_for_target(
    labels: Any,
    scores: NDArray[np.floating],
    groups: NDArray[np.intp] | None,
    screening: Screening,
    request: ThresholdRequest,
) -> ThresholdChoice:
    """Do the work of `choose_threshold` on checked rows that line up and passed screening."""
    target, own_delta = check_target(request), delta_per_attempt(request.delta, request.attempts)
    codes, values = read_values(labels)
    if request.max_error is None:
        names = short_names(values)
        label = find_positive(names, request.positive)
        is_positive = codes == names.index(label)
    else:
        label, is_positive = None, labels
    scores = -scores if request.lower_is_positive else scores
    if isinstance(target, Aim):
        rows = ScoredRows(scores.astype(np.float64), ~is_positive, groups)
        found = search_threshold(rows, target, own_delta)
        claims, band, shortfall = found.claims, [], None
        recorded: dict[str, Any] = {"search": found.record}
    else:
        assert label is not None
        point = operating_point(is_positive, scores, target, own_delta, 1 - BAND_SHARE, groups)
        claims, shortfall = list(point.claims), point.shortfall
        band = list(roc_band(is_positive, scores, own_delta, BAND_SHARE, groups))
        recorded = {"operating_point": point.record(label)}
    flagged = scores >= np.float64(claims[0].evidence["threshold"])
    tables = [] if label is None else [at_cut_off(None, label, is_positive, flagged)]
    record = ThresholdRecord(
        counts=RowCounts(classes=named_counts(codes, values), confusion=tables),
        request=replace(request, positive=label),
        sample=SampleRecord(rows=len(scores), groups=None if groups is None else groups.max() + 1),
        **recorded,
        **screening.provenance(),
    )
    certificate = Certificate.issue("threshold", own_delta, claims, band, record)
    if request.lower_is_positive:
        certificate = _with_negated_thresholds(certificate)
    if request.attempts > 1:
        certificate = certificate.as_one_of(int(request.attempts), check_delta(request.delta))
    threshold = certificate.singles[0].evidence["threshold"]
    return ThresholdChoice(threshold=threshold, certificate=certificate, shortfall=shortfall)


def _with_negated_thresholds(certificate: Certificate) -> Certificate:
    """Put cut-offs that were found on negated scores back on the user's scale."""

    def negated(proved: Any) -> Any:
        if "threshold" not in proved.evidence:
            return proved
        evidence = {**proved.evidence, "threshold": 0.0 - proved.evidence["threshold"]}
        return dataclasses.replace(proved, evidence=evidence)

    singles, families = map(negated, certificate.singles), map(negated, certificate.families)
    return dataclasses.replace(certificate, singles=tuple(singles), families=tuple(families))
