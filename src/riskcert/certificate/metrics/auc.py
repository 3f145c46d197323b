"""The AUC: evidence from a ranking of the scores, and the curve that was observed."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import scipy
from msgspec import Struct
from numpy.typing import NDArray

from riskcert import bounds
from riskcert.certificate.histograms import ONE, Histograms
from riskcert.certificate.metrics.answers import Floats
from riskcert.certificate.metrics.base import Joint, Metric, Summary
from riskcert.certificate.metrics.planning import Plan, check_rate_guesses, loss_bound
from riskcert.certificate.plain import Probability
from riskcert.certificate.theorems.auc import AUC_ONE_STEP, AUC_TWO_STEPS, takes_two_steps
from riskcert.certificate.theorems.base import Proof

if TYPE_CHECKING:
    from riskcert.certificate import Certificate, Claim

_POINTS_A_CLASS = 64
_DECIMALS = 4
_MOST_PLANNED = 5_000_000


class RocCurve(Struct, frozen=True, kw_only=True):
    """Some points of the curve that was observed, from (0, 0) to (1, 1). Nothing is proved."""

    model: str | None
    false_positive_rate: Sequence[Probability]
    sensitivity: Sequence[Probability]

    def __post_init__(self) -> None:
        if len(self.false_positive_rate) != len(self.sensitivity):
            raise ValueError("each point of a curve needs both rates")


@dataclass(frozen=True, slots=True)
class Ranking(Summary):
    """The rising scores of each class. Higher means positive."""

    positives: NDArray[Any]
    negatives: NDArray[Any]

    @classmethod
    def of(cls, is_positive: NDArray[np.bool_], scores: NDArray[Any]) -> Self:
        return cls(np.sort(scores[is_positive]), np.sort(scores[~is_positive]))

    def fields(self) -> dict[str, Any]:
        """Evidence for the one-step bound. With one class there is no pair, and nothing counts."""
        return self._fields(self._halves_lost())

    def evidence(self) -> Proof:
        """The theorem that the classes' sizes prescribe, and its fields."""
        fields = self._fields(lost := self._halves_lost())
        if not takes_two_steps(fields["n"], fields["rarer"]):
            return AUC_ONE_STEP.name, fields
        fixed = np.rint(lost / (2 * (fields["n"] - fields["rarer"])) * ONE).astype(np.int64)
        return AUC_TWO_STEPS.name, fields | Histograms.of(fixed[None]).fields()

    def curve(self, model: str | None) -> RocCurve:
        """The rates at some quantiles of each class. A tie gives a sloping line."""
        classes = self.negatives, self.positives
        if not all(map(len, classes)):
            return RocCurve(model=model, false_positive_rate=(), sensitivity=())
        levels = np.linspace(0, 1, _POINTS_A_CLASS)
        cuts = np.concatenate([each[(levels * (len(each) - 1)).astype(int)] for each in classes])
        rates = [
            1 - np.append(each.searchsorted(cuts), each.searchsorted(cuts, "right")) / len(each)
            for each in classes
        ]
        points = np.unique(np.round(rates, _DECIMALS), axis=1)
        if points.shape[1] > 2 * _POINTS_A_CLASS:
            kept = np.linspace(0, points.shape[1] - 1, 2 * _POINTS_A_CLASS)
            points = points[:, kept.round().astype(int)]
        return RocCurve(
            model=model, false_positive_rate=points[0].tolist(), sensitivity=points[1].tolist()
        )

    def _halves_lost(self) -> NDArray[np.intp]:
        """For each row of the rarer class: twice the pairs that it loses, plus those it ties."""
        positives, negatives = self.positives, self.negatives
        if len(positives) > len(negatives):
            return positives.searchsorted(negatives) + positives.searchsorted(negatives, "right")
        won = negatives.searchsorted(positives) + negatives.searchsorted(positives, "right")
        return 2 * len(negatives) - won

    def _fields(self, lost: NDArray[np.intp]) -> dict[str, Any]:
        n, rarer = len(self.positives) + len(self.negatives), len(lost)
        if not rarer:
            return {"n": 0, "rarer": 0, "total": 0.0}
        return {"n": n, "rarer": rarer, "total": n * int(lost.sum()) / (2 * rarer * (n - rarer))}


def _faults(claim: "Claim", certificate: "Certificate") -> Iterator[str]:
    rarer, scores = claim.evidence["rarer"], certificate.record.scores
    assert scores is not None
    if takes_two_steps(claim.n, rarer) != (claim.theorem == AUC_TWO_STEPS.name):
        yield f"The claim on {claim.name} does not use the bound that its classes prescribe."
    if not certificate.record.groups and rarer != min(scores.positives or 0, scores.negatives or 0):
        yield f"The claim on {claim.name} counts other classes than are recorded."


def _rows(bound: float, expected: float, prevalence: float, power: float, delta: float) -> int:
    """For scores that are normal in each class, with one spread."""

    def bound_at(n: int, loss: float) -> float:
        if n > _MOST_PLANNED:
            raise ValueError("That goal takes millions of rows. Choose a more modest one.")
        positives = round(n * prevalence)
        typical = Ranking(_normal(positives) + _shift(1 - loss), _normal(n - positives))
        return loss_bound(typical.evidence(), delta)

    check_rate_guesses("auc", bound, expected, prevalence)
    won = scipy.special.ndtr(_normal(10_000) + _shift(expected))
    sd = float(won.std()) / math.sqrt(prevalence * (1 - prevalence))
    return bounds.planning.rows_for_mean(bound_at, 1 - bound, 1 - expected, sd, power)


def _normal(n: int) -> Floats:
    return np.asarray(scipy.special.ndtri((np.arange(n) + 0.5) / max(n, 1)))


def _shift(auc: float) -> float:
    return math.sqrt(2) * float(scipy.special.ndtri(np.clip(auc, 1e-12, 1 - 1e-12)))


AUC = Metric(
    "auc",
    "AUC",
    "the chance that a positive row looks more positive than a negative one, a tie counting half",
    better="higher",
    loss_in_words=(
        "A pair loses 1 if its negative row looks more positive, and 1/2 for a tie. The AUC is one "
        "minus the mean loss."
    ),
    reads="scores",
    joint=Joint(
        summary=lambda is_positive, scores, _: Ranking.of(is_positive, scores),
        slice_sums=lambda is_positive, scores, _: Ranking.of(is_positive, scores).fields(),
        slice_evidence=lambda sums: (AUC_ONE_STEP.name, dict(sums)),
    ),
    faults=_faults,
    plan=Plan(
        _rows, {"prevalence": None}, ", {prevalence} of rows are positive and the scores are normal"
    ),
)
