"""From the counts of an audit to its claims, each with a share of delta fixed beforehand."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.slices import in_reading_order
from riskcert.auditing.batch.tally import Counts
from riskcert.auditing.labels.proving import LabelProver
from riskcert.auditing.scores.proving import ScoreProver
from riskcert.auditing.totals import Coded, Totals, of_metric
from riskcert.certificate import Claim, Family, Slicing
from riskcert.certificate.evidence import (
    Sums,
    affords_histograms,
    evidence_of,
    group_means,
    histograms_of,
    paired_evidence,
    products,
    single_evidence,
)
from riskcert.certificate.metrics import (
    CALIBRATION,
    CLASS_COLUMN,
    ERROR,
    METRICS,
    PAIRED,
    Metric,
    Side,
)
from riskcert.certificate.plans import AuditShares, audit_shares
from riskcert.tabular.values import short_names

# The caps on how many slices of a partition one group may meet are the powers of this.
_CAP_BASE = 4


Proof = tuple[str, dict[str, Any]]


class Levels(NamedTuple):
    """A column's levels in reading order: each one's name, and its number of rows or groups.

    With groups, ``cap`` is a power of 4 such that no group is at more levels than that.
    """

    names: dict[str, str]
    sizes: dict[str, int]
    cap: int | None


def _at(column: Coded, level: Any) -> NDArray[np.intp]:
    return np.flatnonzero((column.levels == level)[column.codes])


@dataclass(frozen=True)
class Prover:
    """Proves what a question asks."""

    counts: Counts
    question: Question

    def singles(self) -> Iterator[Claim]:
        """For each model, the metrics that were asked for, and their differences."""
        for metric, share in self._shares_of_metrics.items():
            if metric.is_joint:
                yield from self.of_scores.singles(metric, share)
            if from_counts := self.question.terms.from_counts(metric):
                yield from self.of_labels.singles(metric, share)
            if metric.per_class or metric.is_joint or from_counts:
                continue
            units, lines = self._units(self.counts.totals.of(metric.name)), self._lines(metric)
            histograms = self.counts.histograms.get(metric.name)
            if self.groups and affords_histograms(len(self.counts.models), self.groups):
                histograms = histograms_of(units.sums)
            for line, proof in enumerate(self._proofs(metric, units, histograms)):
                if line in lines:
                    yield Claim.prove(
                        metric.name,
                        *proof,
                        delta=self.question.delta,
                        share=share / len(lines),
                        side="both" if metric.base else None,
                        model=self.counts.models[line],
                    )

    def singles_at_levels(self) -> Iterator[Claim]:
        """The slices of the metrics that no family serves."""
        sliced, columns = self.question.sliced, range(len(self.counts.partitions.columns))
        for metric in (metric for metric in sliced if metric.from_counts and columns):
            share = self.shares.slices / len(sliced)
            yield from self.of_labels.slices(metric, share, list(map(self.levels, columns)))

    def families(self) -> Iterator[Family]:
        for metric, share in self._shares_of_metrics.items():
            if metric.per_class:
                yield from self._per_class(metric, share)
            if metric is CALIBRATION:
                yield self.of_scores.bins(share)
        if self.shares.slices:
            for metric in self.question.sliced:
                yield from self._slices(metric, self.shares.slices / len(self.question.sliced))
            sliced = [metric for metric in self.question.differences if not metric.per_class]
            for metric in sliced:
                yield from self._slices(metric, self.shares.sliced_differences / len(sliced))
        if self.shares.pairs:
            yield self._pairs()

    def levels(self, column: int) -> Levels:
        """The levels of one slice column that occur."""
        if self._is_grouped:
            units = self._units(self._losses, column)
            found, cap = units.by(column), _CAP_BASE ** self._cap_power(units)
            key = found.keys[column]
        else:
            found, cap = self._buckets(column), None
            key = found.keys[0]
        sizes = dict(zip(key.levels[key.codes], found.sums["n"][0].tolist(), strict=True))
        name = self.counts.partitions.columns[column]
        values = self.counts.partitions.ordered(name, list(sizes), self.question.accept)
        names = dict(zip(values, short_names(values), strict=True))
        return Levels(names, sizes, cap)

    def proofs(self, metric: Metric, column: int, level: str) -> list[Proof]:
        """For each model, the theorem and evidence on a metric at one level of a column."""
        if metric.is_joint:
            return self.of_scores.proofs(metric, column, level)
        if metric.from_counts:
            return self.of_labels.proofs(metric, column, level)
        models = len(self.counts.models)
        if self._is_grouped:
            totals = self.counts.totals
            own = totals.take(_at(totals.keys[column], level)).of(metric.name)
            units = self._units(own)
            affords = affords_histograms(models, self.groups or 0)
            histograms = histograms_of(units.sums) if affords else None
        else:
            buckets = self._buckets(column)
            units = buckets.take(_at(buckets.keys[0], level)).of(metric.name)
            histograms = self.counts.histograms.get((metric.name, column, level))
        return self._proofs(metric, units, histograms)

    def _proofs(self, metric: Metric, units: Totals, histograms: Any) -> list[Proof]:
        scale = self.question.stated(metric)
        return [(by, own | scale) for by, own in single_evidence(units.by().sums, histograms)]

    def _buckets(self, column: int) -> Totals:
        """Without groups: the sums at each level of one slice column."""
        assert self.counts.sliced is not None
        return self.counts.sliced.take(_at(self.counts.sliced.keys["partition"], column))

    @property
    def gap_columns(self) -> list[int]:
        return self.question.gap_columns(self.counts.partitions.columns, len(self.counts.models))

    @cached_property
    def of_scores(self) -> ScoreProver:
        assert self.counts.scores is not None
        assert self.question.score_rule is not None
        return ScoreProver(self.counts, self.question, self.counts.scores, self.question.score_rule)

    @cached_property
    def of_labels(self) -> LabelProver:
        return LabelProver(self.counts, self.question)

    @cached_property
    def groups(self) -> int | None:
        return len(self._units(self._losses)) if self._is_grouped else None

    @property
    def _is_grouped(self) -> bool:
        return "group" in self.counts.totals.keys

    @property
    def shares(self) -> AuditShares:
        return audit_shares(
            slices=bool(self.counts.partitions.columns),
            pairs=self.question.compare and len(self.counts.models) > 1,
            baseline=self.question.baseline is not None,
            gaps=bool(self.gap_columns),
        )

    @property
    def _shares_of_metrics(self) -> dict[Metric, Fraction]:
        """Slices are judged against the error and models ranked by it, so both imply it."""
        implied = [ERROR] if self.shares.slices or len(self.counts.models) > 1 else []
        implied *= self.question.has_labels
        own = [each for each in METRICS.values() if each in {*implied, *self.question.metrics}]
        compared = self.question.differences
        shares = dict.fromkeys(own, self.shares.overall / len(own))
        return shares | {metric: self.shares.differences / len(compared) for metric in compared}

    def _lines(self, metric: Metric) -> list[int]:
        """The models that have a claim on this metric."""
        baseline = self.question.baseline_among(self.counts.models) if metric.base else None
        return [line for line in range(len(self.counts.models)) if line != baseline]

    @property
    def _losses(self) -> Totals:
        return self.counts.totals.of(ERROR.name)

    def _units(self, rows: Totals, *keys: Any) -> Totals:
        """What counts as independent within each slice of these keys: rows, or groups' means."""
        if not self._is_grouped:
            return rows
        groups = rows.by("group", *keys)
        return Totals(groups.keys, group_means(groups.sums))

    def _per_class(self, metric: Metric, share: Fraction) -> Iterator[Family]:
        names = self.counts.spellings.classes(self.question.exact)
        levels = in_reading_order(list(names.values()))
        position = {name: index for index, name in enumerate(levels)}
        losses = self.counts.totals.of(f"{ERROR.name}_difference") if metric.base else self._losses
        units = self._units(losses, "class")
        classes = units.by("class")
        found = classes.keys["class"]
        places = [position[names[key]] for key in found.levels[found.codes]]
        # A class that is only predicted keeps its zeros, and so gets the interval [0, 1].
        sums = {name: np.zeros((len(s), len(levels)), np.int64) for name, s in classes.sums.items()}
        for name, values in classes.sums.items():
            sums[name][:, places] = values
        slicing = Slicing(
            columns=(CLASS_COLUMN,),
            levels=(levels,),
            partitions=((0,),),
            weights=(Fraction(1),),
            partition=np.zeros(len(levels), dtype=np.int64),
            cell=np.arange(len(levels))[:, None],
        )
        powers = np.array([self._cap_power(units)])
        side: Side = "both" if metric.base else "upper"
        return self._over_slices(metric, side, share, slicing, sums, powers)

    def _slices(self, metric: Metric, share: Fraction) -> Iterator[Family]:
        if metric.is_joint:
            return iter([self.of_scores.slices(metric, share)])
        if metric.from_counts:
            return iter(())
        partitions, table, powers = self.counts.partitions, self.counts.sliced, []

        def slices_of(member: tuple[int, ...]) -> Totals:
            units = self._units(self._losses, *member)
            powers.append(self._cap_power(units))
            if metric is not ERROR:
                # Beside the error's, so that a slice with no row of the metric is listed too.
                groups = self.counts.totals.by("group", *member).of(metric.name)
                sums = of_metric(metric.name, group_means(groups.sums))
                units = Totals(units.keys, {**units.sums, **sums})
            return units.by(*member)

        if table is None:
            table = partitions.table(map(slices_of, partitions.members))
        slicing, table = partitions.arrange(table, self.question.accept)
        sums = table.of(metric.name).sums
        return self._over_slices(metric, "both", share, slicing, sums, np.array(powers))

    def _cap_power(self, units: Totals) -> int:
        """The least j such that no group meets more than 4^j of these slices."""
        if not self._is_grouped:
            return 0
        group: Coded = units.keys["group"]
        most = int(np.bincount(group.codes).max())
        return next(power for power in range(most) if _CAP_BASE**power >= most)

    def _over_slices(
        self,
        metric: Metric,
        side: Side,
        share: Fraction,
        slicing: Slicing,
        sums: Sums,
        powers: NDArray[np.int64],
    ) -> Iterator[Family]:
        """A claim for each model and slice. With groups, ``powers`` gives each partition's cap."""
        theorem, evidence = evidence_of(sums)
        for name, scale in self.question.stated(metric).items():
            evidence[name] = np.full(evidence["n"].shape, scale)
        lines = self._lines(metric)
        models = [self.counts.models[line] for line in lines]
        if metric.base:
            evidence = {name: column[lines] for name, column in evidence.items()}

        def family(slices: NDArray[np.intp], **sharing: Any) -> Family:
            every = np.tile(slices, len(models))
            return Family.prove(
                metric.name,
                theorem,
                {name: column[:, slices].ravel() for name, column in evidence.items()},
                delta=self.question.delta,
                side=side,
                models=models,
                model=np.repeat(np.arange(len(models)), len(slices)),
                slicing=replace(
                    slicing, partition=slicing.partition[every], cell=slicing.cell[every]
                ),
                **sharing,
            )

        if not self._is_grouped:
            yield family(np.arange(len(slicing.partition)), share=share, rule="equal-cells/1")
            return
        # Every cap has its share set aside, so the data may say which one is listed.
        for power in np.unique(powers).tolist():
            yield family(
                np.flatnonzero(powers[slicing.partition] == power),
                share=share / ((power + 1) * (power + 2)),
                rule="cell-size/1",
                settings={"units": self.groups, "cap": _CAP_BASE**power},
            )

    def _pairs(self) -> Family:
        """Compare each model with the rivals that did no better; no other could be beaten."""
        units, crossed = self._units(self._losses), self.counts.crossed
        theorem, evidence = paired_evidence(
            units.by().sums, products(units.sums) if crossed is None else crossed
        )
        leads = 2 * evidence.get("errors", evidence.get("total", 0)) <= evidence["n"]
        np.fill_diagonal(leads, False)
        model, rival = np.nonzero(leads)
        columns = {name: column[leads] for name, column in evidence.items()}
        # Where the losses could be either 0/1 or fractions, each of the two tests gets half.
        tests = 1 if self._is_grouped or self.question.has_truth else 2
        return Family.prove(
            PAIRED.name,
            theorem,
            columns | {"rival": np.array(self.counts.models)[rival]},
            delta=self.question.delta,
            share=self.shares.pairs / tests,
            rule="ordered-pairs/1",
            models=self.counts.models,
            model=model,
        )
