"""From how often each true label got each answer, to evidence on claims over several classes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from riskcert.certificate.evidence import evidence
from riskcert.certificate.metrics import BALANCED_ACCURACY, ERROR, F1, Metric
from riskcert.certificate.theorems.classes import BALANCED, F1_BY_CLASS, MOST_CLASSES, TWO_RATES
from riskcert.certificate.theorems.grouped_classes import BALANCED_OF_GROUPS, TWO_RATES_OF_GROUPS

if TYPE_CHECKING:
    import pandas as pd

# A blank answer is wrong, and counts against the positive label whatever the truth is.
BLANK = ""
# The rows with each true label and answer.
Pairs = Mapping[tuple[Any, Any], int]


@dataclass(frozen=True, kw_only=True)
class Labels:
    """The classes that claims speak of, with their ``names``.

    They ``are_fixed`` if every class that can be predicted was known before any row was scored.
    """

    names: Mapping[Any, str]
    are_fixed: bool
    positive: Any = None
    prevalence: float | None = None

    def evidence(self, metric: Metric, pairs: Pairs) -> tuple[str, dict[str, Any]]:
        if metric is BALANCED_ACCURACY:
            return BALANCED.name, self._by_class(pairs, with_answers=False)
        if metric is F1 and self.positive is None:
            fixed = {"fixed_classes": self.are_fixed}
            return F1_BY_CLASS.name, self._by_class(pairs, with_answers=True) | fixed
        misses, rows = [0, 0], [0, 0]
        for (true, answer), count in pairs.items():
            is_negative = true != self.positive
            is_alarm = answer in (self.positive, BLANK)
            rows[is_negative] += count
            misses[is_negative] += count * (
                is_alarm if is_negative and metric is not ERROR else answer != true
            )
        if metric is F1 and self.prevalence is None:
            counted = rows[0] + misses[1]
            fields = _fields([sum(misses)], [counted], counted)
            return F1_BY_CLASS.name, fields | {"fixed_classes": True}
        return TWO_RATES.name, _fields(misses, rows, sum(rows)) | self._stated(metric)

    def evidence_of_groups(
        self, metric: Metric, cells: "pd.DataFrame"
    ) -> tuple[str, dict[str, Any]]:
        """The ``cells`` count ``rows`` by ``group`` and ``true`` label.

        Of those rows, some are ``wrong``, and ``alarms`` are negative but called positive.
        """
        missed, classes = cells["wrong"], [False, True]
        if metric is BALANCED_ACCURACY:
            check_class_count(len(self.names))
            keys, classes = cells["true"], list(self.names)
        else:
            keys = cells["true"] != self.positive
            missed = missed if metric is ERROR else missed.mask(keys, cells["alarms"])
        sums = cells[["rows"]].assign(missed=missed).groupby([keys, cells["group"]]).sum()
        means = {key: own.to_numpy() for key, own in (sums.missed / sums.rows).groupby(level=0)}
        found = (means.get(key, np.zeros(0)) for key in classes)
        classes_met = sums.groupby(level=1).size().to_numpy()
        fields = {
            "class_means": [evidence(each, np.arange(len(each)))[1] for each in found],
            "n": len(classes_met),
            "mirrored": False,
        }
        if metric is not BALANCED_ACCURACY:
            return TWO_RATES_OF_GROUPS.name, fields | self._stated(metric)
        return BALANCED_OF_GROUPS.name, fields | {
            "most_classes": 0 if self.are_fixed else int(classes_met.max()),
            "labels": list(self.names.values()),
        }

    def _stated(self, metric: Metric) -> dict[str, Any]:
        return {"quantity": metric.name, "prevalence": 0.5 if metric.is_ratio else self.prevalence}

    def _by_class(self, pairs: Pairs, with_answers: bool) -> dict[str, Any]:
        check_class_count(len(self.names))
        misses: Counter[Any] = Counter()
        rows: Counter[Any] = Counter()
        for (true, answer), count in pairs.items():
            for label in {true, answer} if with_answers else {true}:
                rows[label] += count
                misses[label] += count * (true != answer)
        counts = ([found[label] for label in self.names] for found in (misses, rows))
        return _fields(next(counts), next(counts), sum(pairs.values())) | {
            "labels": list(self.names.values())
        }


def check_class_count(classes: int) -> None:
    if classes > MOST_CLASSES:
        raise ValueError(
            f"A mean over the classes takes at most {MOST_CLASSES:,} of them, got {classes:,}. "
            "Claim the error, or per_class."
        )


def check_two_classes(classes: int) -> None:
    if classes != 2:
        raise ValueError(
            f"A stated prevalence needs two true labels, but there are {classes:,}. Recode them "
            "as positive and negative, or leave out the prevalence."
        )


def _fields(misses: Sequence[int], rows: Sequence[int], n: int) -> dict[str, Any]:
    return {"class_misses": misses, "class_rows": rows, "n": n, "mirrored": False}
