"""From how often each true label got each answer, to evidence on claims over several classes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from riskcert.certificate.evidence import evidence
from riskcert.certificate.theorems.base import Proof
from riskcert.certificate.theorems.classes import MOST_CLASSES, TWO_RATES
from riskcert.certificate.theorems.grouped_classes import TWO_RATES_OF_GROUPS

if TYPE_CHECKING:
    import pandas as pd

    from riskcert.certificate.metrics.base import Metric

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

    def evidence(self, metric: "Metric", pairs: Pairs) -> Proof:
        if metric.of_pairs and not (self.prevalence and metric.depends_on_mix):
            return metric.of_pairs(self, pairs)
        misses, rows = self.two_classes(pairs, counts_alarms=metric.needs_positive)
        return TWO_RATES.name, class_fields(misses, rows, sum(rows)) | self._stated(metric)

    def evidence_of_groups(self, metric: "Metric", cells: "pd.DataFrame") -> Proof:
        """The ``cells`` count ``rows`` by ``group`` and ``true`` label.

        Of those rows, some are ``wrong``, and ``alarms`` are negative but called positive.
        """
        if metric.of_groups:
            return metric.of_groups(self, cells)
        is_negative, missed = cells["true"] != self.positive, cells["wrong"]
        missed = missed.mask(is_negative, cells["alarms"]) if metric.needs_positive else missed
        fields = class_means(cells.assign(true=is_negative, wrong=missed), [False, True])
        return TWO_RATES_OF_GROUPS.name, fields | self._stated(metric)

    def two_classes(self, pairs: Pairs, *, counts_alarms: bool) -> tuple[list[int], list[int]]:
        """The misses and the rows of the positives, and of the negatives.

        A negative row is missed by any wrong answer, or only by one that raises an alarm.
        """
        misses, rows = [0, 0], [0, 0]
        for (true, answer), count in pairs.items():
            is_negative, is_alarm = true != self.positive, answer in (self.positive, BLANK)
            is_missed = is_alarm if is_negative and counts_alarms else answer != true
            rows[is_negative] += count
            misses[is_negative] += count * is_missed
        return misses, rows

    def by_class(self, pairs: Pairs, *, with_answers: bool) -> dict[str, Any]:
        """Each class counts its own rows and, ``with_answers``, those predicted as it."""
        check_class_count(len(self.names))
        misses: Counter[Any] = Counter()
        rows: Counter[Any] = Counter()
        for (true, answer), count in pairs.items():
            for label in {true, answer} if with_answers else {true}:
                rows[label] += count
                misses[label] += count * (true != answer)
        missed, counted = ([found[label] for label in self.names] for found in (misses, rows))
        fields = class_fields(missed, counted, sum(pairs.values()))
        return fields | {"labels": list(self.names.values())}

    def _stated(self, metric: "Metric") -> dict[str, Any]:
        return {"quantity": metric.name, "prevalence": 0.5 if metric.is_ratio else self.prevalence}


def class_fields(misses: Sequence[int], rows: Sequence[int], n: int) -> dict[str, Any]:
    return {"class_misses": misses, "class_rows": rows, "n": n, "mirrored": False}


def class_means(cells: "pd.DataFrame", classes: Sequence[Any]) -> dict[str, Any]:
    """For each class, the evidence on the share that is wrong in each group."""
    sums = cells.groupby(["true", "group"])[["rows", "wrong"]].sum()
    means = {key: own.to_numpy() for key, own in (sums.wrong / sums.rows).groupby(level=0)}
    found = (means.get(key, np.zeros(0)) for key in classes)
    return {
        "class_means": [evidence(each, np.arange(len(each)))[1] for each in found],
        "n": cells["group"].nunique(),
        "mirrored": False,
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
