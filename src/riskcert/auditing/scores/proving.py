"""Evidence on the AUC and on calibration, which are no means of a loss on each row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.batch.claims import Proof, for_each_model, over_slices
from riskcert.auditing.batch.counts import Counts
from riskcert.auditing.batch.names import tidy_names
from riskcert.auditing.batch.question import Question
from riskcert.auditing.scores.counts import ScoreCounts, ScoredRows, sums_by_bin
from riskcert.auditing.scores.rule import ScoreRule
from riskcert.auditing.threshold.draw import one_row_per_group
from riskcert.auditing.totals import Coded, Totals, of_metric
from riskcert.certificate import Claim, Family
from riskcert.certificate.calibration import Binned, rates_in_bins
from riskcert.certificate.histograms import ONE
from riskcert.certificate.metrics import AUC, CALIBRATION, Metric
from riskcert.certificate.plans import FOR_BINS, part_beside_bins
from riskcert.certificate.ranking import Ranking
from riskcert.certificate.records import ScoreRecord
from riskcert.certificate.theorems.auc import AUC_ONE_STEP
from riskcert.certificate.theorems.calibration import CALIBRATION_BENTKUS

_MOST_SLICES = 5_000
_SEED = 0


@dataclass(frozen=True)
class ScoreProver:
    """With groups, these claims count one random row of each, which is independent of the rest."""

    counts: Counts
    question: Question
    kept: ScoreCounts
    rule: ScoreRule

    def singles(self, metric: Metric, share: Fraction) -> Iterator[Claim]:
        found: Sequence[Binned | Ranking] = self._rankings if metric is AUC else self._binned
        proofs, share = [own.evidence() for own in found], share * part_beside_bins(metric)
        return for_each_model(metric, self.counts.models, proofs, share, delta=self.question.delta)

    def bins(self, share: Fraction) -> Family:
        delta = self.question.delta
        return rates_in_bins(self._binned, self.counts.models, delta, share * FOR_BINS)

    def slices(self, metric: Metric, share: Fraction) -> Family:
        slicing, table = self.counts.partitions.arrange(self._table(metric), self.question.accept)
        return over_slices(
            metric,
            self.counts.models,
            self._evidence(metric, table),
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
        theorem, columns = self._evidence(metric, table)
        return [
            (theorem, {name: values.item(line) for name, values in columns.items()})
            for line in range(len(self.counts.models))
        ]

    def record(self) -> ScoreRecord:
        ranked = zip(self.counts.models, self._rankings, strict=False)
        return ScoreRecord(
            positives=self.kept.positives,
            negatives=self.counts.rows - self.kept.positives,
            cutoff=self.rule.cutoff,
            lower_is_positive=self.rule.lower_is_positive,
            curves=[ranking.curve(model) for model, ranking in ranked],
        )

    @cached_property
    def _rows(self) -> ScoredRows:
        return ScoredRows.joined(self.kept.rows)

    @cached_property
    def _drawn(self) -> NDArray[np.intp] | slice:
        if self.counts.group is None:
            return slice(None)
        groups = tidy_names(self._rows.keys["group"], self.counts.group, self.question.accept)
        rows = np.arange(len(groups.codes))
        return one_row_per_group(rows, groups.codes.astype(np.intp), _SEED)

    @cached_property
    def _rankings(self) -> list[Ranking]:
        if AUC not in self.question.metrics:
            return []
        is_positive, lines = self._rows.is_positive[self._drawn], self._rows.values[AUC.name]
        return [Ranking.of(is_positive, line[self._drawn]) for line in lines]

    @cached_property
    def _binned(self) -> list[Binned]:
        if self.kept.binned:
            return list(self.kept.binned)
        is_positive, lines = self._rows.is_positive, self._rows.values[CALIBRATION.name]
        drawn, bins = self._drawn, self.rule.bins
        return [Binned.of(is_positive[drawn], line[drawn], bins) for line in lines]

    @cached_property
    def _tables(self) -> dict[Metric, Totals]:
        return {}

    def _table(self, metric: Metric) -> Totals:
        """Every slice that has a row, drawn or not, with the metric's sums."""
        if metric not in self._tables:
            listed = self.counts.sliced or self._listed()
            if len(listed) * len(self.counts.models) > _MOST_SLICES:
                raise ValueError(
                    f"The {metric.title} is bounded in at most {_MOST_SLICES:,} slices, counted "
                    "for each model. Use fewer columns, levels or models, or a smaller depth."
                )
            if metric is AUC:
                listed = self.counts.partitions.table(map(self._ranked, self._members))
            self._tables[metric] = listed
        return self._tables[metric]

    @property
    def _members(self) -> list[tuple[int, ...]]:
        return self.counts.partitions.members

    @cached_property
    def _is_drawn(self) -> NDArray[np.bool_]:
        marks = np.zeros(len(self._rows.is_positive), bool)
        marks[self._drawn] = True
        return marks

    def _listed(self) -> Totals:
        """With groups: the table that adding up would have given, had the draw been known."""
        rows, drawn = self._rows, self._is_drawn
        sums = {"n": np.ones((1, len(drawn)), np.uint8)}
        if (lines := rows.values.get(CALIBRATION.name)) is not None:
            own = sums | dict(sums_by_bin(rows.is_positive, lines, self.rule.bins))
            sums |= of_metric(CALIBRATION.name, {name: each * drawn for name, each in own.items()})
        levels = {name: key for name, key in rows.keys.items() if name != "group"}
        return self.counts.partitions.count(Totals(levels, sums))

    def _ranked(self, member: tuple[int, ...]) -> Totals:
        """The slices of one partition, each with its evidence on the AUC."""
        rows, keys = self._rows, [self._rows.keys[column] for column in member]
        sizes = [len(key.levels) for key in keys]
        number = np.ravel_multi_index([key.codes for key in keys], sizes)
        order = np.argsort(number.astype(np.min_scalar_type(np.prod(sizes))), kind="stable")
        starts = np.flatnonzero(np.diff(number[order], prepend=-1))
        drawn = [each[self._is_drawn[each]] for each in np.split(order, starts[1:])]
        found = [
            [Ranking.of(rows.is_positive[each], line[each]).fields() for each in drawn]
            for line in rows.values[AUC.name]
        ]
        columns = {
            name: np.array([[fields[name] for fields in line] for line in found])
            for name in AUC_ONE_STEP.fields
        }
        levels: dict[int, Coded] = {at: rows.keys[at].take(order[starts]) for at in member}
        sums = {"n": np.diff(starts, append=len(order))[None], **of_metric(AUC.name, columns)}
        return Totals(levels, sums)

    def _evidence(self, metric: Metric, table: Totals) -> Proof:
        """The theorem for slices, and its fields with a line for each model."""
        sums = dict(table.of(metric.name).sums)
        if metric is AUC:
            return AUC_ONE_STEP.name, sums
        n = sums.pop("n")
        total = np.abs(list(sums.values())).sum(axis=0) / ONE
        n, bins = np.broadcast_to(n, total.shape), np.full(total.shape, len(sums))
        return CALIBRATION_BENTKUS.name, {"n": n, "bins": bins, "total": total}
