"""An audit's claims that are made of many rows' scores together, such as the AUC."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.batch.claims import for_each_model, over_slices
from riskcert.auditing.batch.counts import Counts
from riskcert.auditing.batch.names import tidy_names
from riskcert.auditing.batch.question import Question
from riskcert.auditing.scores.counts import ScoreCounts, ScoredRows
from riskcert.auditing.scores.rule import ScoreRule
from riskcert.auditing.threshold.draw import one_row_per_group
from riskcert.auditing.totals import Coded, Totals, of_metric
from riskcert.certificate import Claim, Family
from riskcert.certificate.metrics import METRICS, Metric
from riskcert.certificate.metrics.base import Joint, Summary
from riskcert.certificate.records import ScoreRecord
from riskcert.certificate.summaries import curves, rates_in_bins
from riskcert.certificate.theorems.base import Proof

_MOST_SLICES = 5_000
_SEED = 0


@dataclass(frozen=True)
class ScoreProver:
    """With groups, these claims count one random row of each, which is independent of the rest."""

    counts: Counts
    question: Question
    kept: ScoreCounts
    rule: ScoreRule
    _tables: dict[Metric, Totals] = field(default_factory=dict)

    def singles(self, metric: Metric, share: Fraction) -> Iterator[Claim]:
        proofs, share = [own.evidence() for own in self._summaries[metric]], share * metric.own_part
        return for_each_model(metric, self.counts.models, proofs, share, delta=self.question.delta)

    def bins(self, metric: Metric, share: Fraction) -> Iterator[Family]:
        summaries, delta = self._summaries[metric], self.question.delta
        return rates_in_bins(summaries, self.counts.models, delta, share)

    def slices(self, metric: Metric, share: Fraction) -> Family:
        slicing, table = self.counts.partitions.arrange(self._table(metric), self.question.accept)
        return over_slices(
            metric,
            self.counts.models,
            _joint(metric).slice_evidence(table.of(metric.name).sums),
            slicing,
            np.arange(len(table)),
            delta=self.question.delta,
            share=share,
            rule="equal-cells/1",
            side="both",
        )

    def proofs(self, metric: Metric, column: int, level: str) -> list[Proof]:
        """For each model, the theorem and evidence at one level of a slice column."""
        table = self._table(metric).at("partition", column).at(0, level)
        theorem, columns = _joint(metric).slice_evidence(table.of(metric.name).sums)
        return [
            (theorem, {name: values.item(line) for name, values in columns.items()})
            for line in range(len(self.counts.models))
        ]

    def record(self) -> ScoreRecord:
        found = (curves(each, self.counts.models) for each in self._summaries.values())
        return ScoreRecord(
            positives=self.kept.positives,
            negatives=self.counts.rows - self.kept.positives,
            cutoff=self.rule.cutoff,
            lower_is_positive=self.rule.lower_is_positive,
            curves=[curve for each in found for curve in each],
        )

    @cached_property
    def _rows(self) -> ScoredRows:
        return ScoredRows.joined(self.kept.rows)

    @cached_property
    def _drawn(self) -> NDArray[np.bool_]:
        marks = np.full(self.counts.rows, self.counts.group is None)
        if self.counts.group is not None:
            groups = tidy_names(self._rows.keys["group"], self.counts.group, self.question.accept)
            rows = np.arange(len(marks))
            marks[one_row_per_group(rows, groups.codes.astype(np.intp), _SEED)] = True
        return marks

    @cached_property
    def _summaries(self) -> dict[Metric, Sequence[Summary]]:
        found = {METRICS[name]: each for name, each in self.kept.summaries.items()}
        for name, lines in self._rows.values.items() if self.kept.rows else ():
            metric, is_positive = METRICS[name], self._rows.is_positive[self._drawn]
            summary, bins = _joint(metric).summary, self.rule.bins
            found[metric] = [summary(is_positive, line[self._drawn], bins) for line in lines]
        return found

    def _table(self, metric: Metric) -> Totals:
        """Every slice that has a row, drawn or not, with the metric's sums."""
        if metric not in self._tables:
            partitions, listed = self.counts.partitions, self.counts.sliced
            if listed is None:
                # With groups, no slice was counted on the way.
                listed = partitions.table(self.counts.totals.by(*at) for at in partitions.members)
            if len(listed) * len(self.counts.models) > _MOST_SLICES:
                raise ValueError(
                    f"The {metric.title} is bounded in at most {_MOST_SLICES:,} slices, counted "
                    "for each model. Use fewer columns, levels or models, or a smaller depth."
                )
            if metric.name not in self.kept.summaries:
                listed = partitions.table(self._of_rows(metric, at) for at in partitions.members)
            self._tables[metric] = listed
        return self._tables[metric]

    def _of_rows(self, metric: Metric, member: tuple[int, ...]) -> Totals:
        """The slices of one partition, each with the metric's sums over its drawn rows."""
        rows, keys = self._rows, [self._rows.keys[column] for column in member]
        sizes = [len(key.levels) for key in keys]
        number = np.ravel_multi_index([key.codes for key in keys], sizes)
        order = np.argsort(number.astype(np.min_scalar_type(np.prod(sizes))), kind="stable")
        starts = np.flatnonzero(np.diff(number[order], prepend=-1))
        drawn = [each[self._drawn[each]] for each in np.split(order, starts[1:])]
        sums_of = _joint(metric).slice_sums
        found = [
            [sums_of(rows.is_positive[each], line[each], self.rule.bins) for each in drawn]
            for line in rows.values[metric.name]
        ]
        columns = {
            name: np.array([[sums[name] for sums in line] for line in found])
            for name in found[0][0]
        }
        levels: dict[int, Coded] = {at: rows.keys[at].take(order[starts]) for at in member}
        sums = {"n": np.diff(starts, append=len(order))[None], **of_metric(metric.name, columns)}
        return Totals(levels, sums)


def _joint(metric: Metric) -> Joint:
    assert metric.joint is not None
    return metric.joint
