"""An audit's claims that are put together from counts in several classes."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import pandas as pd

from riskcert.auditing.batch.claims import Levels, for_each_model
from riskcert.auditing.batch.counts import Counts
from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.slices import MOST_GAP_LEVELS, in_reading_order
from riskcert.auditing.labels.counts import ALARMS, sides_of_cutoff
from riskcert.auditing.matching import key_reader
from riskcert.certificate import Claim
from riskcert.certificate.metrics import Metric
from riskcert.certificate.metrics.labels import Labels, check_two_classes
from riskcert.certificate.records import Mix
from riskcert.certificate.theorems.base import Proof
from riskcert.tabular.costs import check_covered

_MOST_AT_LEVELS = 5_000


@dataclass(frozen=True)
class LabelProver:
    counts: Counts
    question: Question

    def singles(self, metric: Metric, share: Fraction) -> Iterator[Claim]:
        proofs, delta = self.proofs(metric), self.question.delta
        return for_each_model(metric, self.counts.models, proofs, share, delta=delta)

    def slices(self, metric: Metric, share: Fraction, columns: list[Levels]) -> Iterator[Claim]:
        """Each column has an equal part, which goes unspent if it has too many levels."""
        few = {at: c for at, c in enumerate(columns) if len(c.names) <= MOST_GAP_LEVELS}
        if len(self.counts.models) * sum(len(c.names) for c in few.values()) > _MOST_AT_LEVELS:
            raise ValueError(
                f"The models and levels make over {_MOST_AT_LEVELS:,} claims on the "
                f"{metric.title}, which is the limit. Audit fewer at a time."
            )
        for column, levels in few.items():
            for level, name in levels.names.items():
                yield from for_each_model(
                    metric,
                    self.counts.models,
                    self.proofs(metric, column, level),
                    share / (len(columns) * len(levels.names)),
                    delta=self.question.delta,
                    side="both",
                    slice={self.counts.partitions.columns[column]: name},
                )

    def proofs(
        self, metric: Metric, column: int | None = None, level: str | None = None
    ) -> list[Proof]:
        lines = range(len(self.counts.models))
        if self.counts.is_grouped:
            return [self._labels.evidence_of_groups(metric, self._cells(at)) for at in lines]
        return [self._labels.evidence(metric, self.counts.pairs[at, column, level]) for at in lines]

    def _cells(self, line: int) -> pd.DataFrame:
        """One model's counts by group and true label."""
        totals = self.counts.totals
        true = pd.Series(totals.keys["class"].levels[totals.keys["class"].codes], dtype=object)
        if self.question.cutoff is not None:
            positive, other = sides_of_cutoff(self.question)
            true = true.where(true == positive, other)
        cells = {"group": totals.keys["group"].codes, "true": true, "rows": totals.sums["n"][0]}
        cells["wrong"] = totals.sums["errors"][line]
        if self.question.needs_positive:
            cells["alarms"] = totals.of(ALARMS).sums["errors"][line]
        return pd.DataFrame(cells)

    @cached_property
    def _labels(self) -> Labels:
        question = self.question
        key, known = key_reader(question.exact), self.counts.spellings.classes(question.exact)
        keys = {true for true, _ in self.counts.pairs[0, None, None]}
        if question.cutoff is not None:
            keys = set(sides_of_cutoff(question))
            others = [name for k, name in known.items() if k != key(question.positive)]
            known = dict.fromkeys(keys, " or ".join(others) or "other") | known
        by_name = {known.get(each, each): each for each in keys}
        return Labels(
            names={by_name[name]: name for name in in_reading_order(list(by_name))},
            are_fixed=False,
            positive=key(question.positive) if question.needs_positive else None,
            prevalence=question.prevalence,
        )


def check_labels(counts: Counts, question: Question) -> None:
    """Refuse what the terms do not cover, which only all the rows can tell."""
    seen, key = counts.spellings, key_reader(question.exact)
    if question.prevalence is not None:
        check_two_classes(len(set(map(key, seen.true))))
    if question.cost is not None:
        answers = (answer for column in seen.predicted.values() for answer in column)
        check_covered(question.cost, seen.true, answers, key)


def mix_of(counts: Counts, question: Question, positive: str | None) -> Mix | None:
    names = counts.spellings.classes(question.exact)
    sizes = {names[key]: rows for key, rows in counts.spellings.class_sizes(question.exact).items()}
    return Mix.needed(sizes, positive, question.metrics, question.terms)
