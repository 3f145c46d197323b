"""F1: of the positive label or, with none, the mean over the classes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate.metrics.answers import Floats
from riskcert.certificate.metrics.base import Metric
from riskcert.certificate.metrics.deciding import DecisionRule
from riskcert.certificate.metrics.labels import Labels, Pairs, class_fields
from riskcert.certificate.metrics.planning import Plan, check_rate_guesses, rows_for_two_classes
from riskcert.certificate.theorems.base import Proof
from riskcert.certificate.theorems.classes import F1_BY_CLASS

if TYPE_CHECKING:
    from riskcert.certificate import Certificate, Claim

# Among the other classes, which an F1 does not tell apart, the likeliest is answered.
_TIE_BREAK = 1e-5


def _of_pairs(labels: Labels, pairs: Pairs) -> Proof:
    if labels.positive is None:
        fields = labels.by_class(pairs, with_answers=True)
        return F1_BY_CLASS.name, fields | {"fixed_classes": labels.are_fixed}
    misses, rows = labels.two_classes(pairs, counts_alarms=True)
    counted = rows[0] + misses[1]
    fields = class_fields([sum(misses)], [counted], counted)
    return F1_BY_CLASS.name, fields | {"fixed_classes": True}


def _faults(claim: "Claim", certificate: "Certificate") -> Iterator[str]:
    record, evidence = certificate.record, claim.evidence
    is_macro = record.positive_label is None
    # An audit learns its classes from the rows that it scores.
    is_fixed = not (is_macro and record.is_audit)
    if record.terms.prevalence is None and (
        (evidence["fixed_classes"], "labels" in evidence) != (is_fixed, is_macro)
    ):
        yield f"The claim on {claim.name} shares delta among its classes in another way."


class _HighestF1(DecisionRule):
    """Answering a class raises its F1 just where its probability is above half that F1."""

    rounds = 3

    def losses(self, answers: NDArray[np.intp]) -> Floats:
        right = np.eye(len(self.is_positive))
        shares = self.counts * self.weights / (self.counts @ self.weights)
        # Always answering a class has this F1, so the search starts no lower.
        f1 = np.maximum(self._f1(answers), 2 * shares / (1 + shares))
        gains = (2 * right - f1) * self.is_positive / shares
        gains /= np.abs(gains).max(initial=1e-9)
        return np.asarray(-self.weights[:, None] * (gains + _TIE_BREAK * right))

    def loss(self, answers: NDArray[np.intp]) -> float:
        return float(((1 - self._f1(answers)) * self.is_positive).sum())

    def _f1(self, answers: NDArray[np.intp]) -> Floats:
        weights, size = self.weights[self.truth], len(self.is_positive)
        right = np.bincount(self.truth, weights * (answers == self.truth), size)
        both = np.bincount(self.truth, weights, size) + np.bincount(answers, weights, size)
        return np.asarray(2 * right / both.clip(1e-12))


def _rows(bound: float, expected: float, prevalence: float, **chances: float) -> int:
    def alarms(rate: float, positives: int, negatives: int) -> int:
        return min(round(rate * positives), negatives)

    check_rate_guesses("f1", bound, expected, prevalence)
    if prevalence * (2 - expected) > 1:
        raise ValueError("With so many positives, flagging every row has a higher F1 than that.")
    spread = 1 - expected / 2
    return rows_for_two_classes(_of_pairs, alarms, spread, bound, expected, prevalence, **chances)


F1 = Metric(
    "f1",
    "F1",
    "the harmonic mean of precision and sensitivity",
    better="higher",
    macro_title="macro F1",
    positive_is_optional=True,
    from_counts=True,
    depends_on_mix=True,
    of_pairs=_of_pairs,
    faults=_faults,
    decision_rule=_HighestF1,
    plan=Plan(
        _rows,
        {"prevalence": None},
        ", {prevalence} of rows are positive, and the sensitivity equals the precision",
    ),
)
