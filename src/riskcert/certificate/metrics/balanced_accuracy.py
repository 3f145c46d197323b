"""Balanced accuracy, in which every class counts equally."""

from typing import TYPE_CHECKING

from riskcert.certificate.metrics.answers import Floats
from riskcert.certificate.metrics.base import Metric
from riskcert.certificate.metrics.deciding import DecisionRule
from riskcert.certificate.metrics.labels import Labels, Pairs, check_class_count, class_means
from riskcert.certificate.metrics.planning import Plan, check_rate_guesses, rows_for_two_classes
from riskcert.certificate.theorems.base import Proof
from riskcert.certificate.theorems.classes import BALANCED
from riskcert.certificate.theorems.grouped_classes import BALANCED_OF_GROUPS

if TYPE_CHECKING:
    import pandas as pd


def _of_pairs(labels: Labels, pairs: Pairs) -> Proof:
    return BALANCED.name, labels.by_class(pairs, with_answers=False)


def _of_groups(labels: Labels, cells: "pd.DataFrame") -> Proof:
    check_class_count(len(labels.names))
    most = 0 if labels.are_fixed else int(cells.groupby("group")["true"].nunique().max())
    stated = {"most_classes": most, "labels": list(labels.names.values())}
    return BALANCED_OF_GROUPS.name, class_means(cells, list(labels.names)) | stated


class _EqualClasses(DecisionRule):
    @property
    def weights(self) -> Floats:
        return 1 / (self.counts / len(self.truth))


def _rows(bound: float, expected: float, prevalence: float, **chances: float) -> int:
    def alarms(rate: float, positives: int, negatives: int) -> int:
        return round(rate * negatives)

    check_rate_guesses("balanced-accuracy", bound, expected, prevalence)
    spread = 1 / (4 * (1 - prevalence))
    return rows_for_two_classes(_of_pairs, alarms, spread, bound, expected, prevalence, **chances)


BALANCED_ACCURACY = Metric(
    "balanced_accuracy",
    "balanced accuracy",
    "the mean over the classes of the share that is right",
    better="higher",
    from_counts=True,
    of_pairs=_of_pairs,
    of_groups=_of_groups,
    decision_rule=_EqualClasses,
    plan=Plan(
        _rows,
        {"prevalence": None},
        ", {prevalence} of rows are positive, and the sensitivity equals the specificity",
    ),
)
