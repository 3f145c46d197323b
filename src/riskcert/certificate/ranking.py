"""From scores to evidence on the AUC, and to the curve that was observed."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate.histograms import ONE, Histograms
from riskcert.certificate.records import RocCurve
from riskcert.certificate.theorems.auc import AUC_ONE_STEP, AUC_TWO_STEPS, takes_two_steps

_POINTS_A_CLASS = 64
_DECIMALS = 4


@dataclass(frozen=True, slots=True)
class Ranking:
    """The rising scores of each class. Higher means positive."""

    positives: NDArray[Any]
    negatives: NDArray[Any]

    @classmethod
    def of(cls, is_positive: NDArray[np.bool_], scores: NDArray[Any]) -> Self:
        return cls(np.sort(scores[is_positive]), np.sort(scores[~is_positive]))

    def fields(self) -> dict[str, Any]:
        """Evidence for the one-step bound. With one class there is no pair, and nothing counts."""
        return self._fields(self._halves_lost())

    def evidence(self) -> tuple[str, dict[str, Any]]:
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
