"""An audit's claims on metrics that are the mean of a loss on each row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from riskcert.auditing.batch.claims import Levels, for_each_model, over_slices
from riskcert.auditing.batch.counts import Counts
from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.slices import in_reading_order
from riskcert.auditing.totals import Totals, of_metric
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
from riskcert.certificate.histograms import Histograms
from riskcert.certificate.metrics import CLASS_COLUMN, ERROR, PAIRED, Metric, Side
from riskcert.certificate.plans import cap_for, part_of_cap
from riskcert.certificate.theorems.base import Proof
from riskcert.tabular.values import short_names


@dataclass(frozen=True)
class MeanProver:
    """With groups, each group counts once in a slice, by its mean there."""

    counts: Counts
    question: Question
    _of_column: dict[int, Totals] = field(default_factory=dict)

    @cached_property
    def groups(self) -> int | None:
        return len(self._units(self._losses)) if self.counts.is_grouped else None

    def singles(self, metric: Metric, share: Fraction) -> Iterator[Claim]:
        units, lines = self._units(self.counts.totals.of(metric.name)), self._lines(metric)
        proofs = self._proofs(metric, units, self.counts.histograms.get(metric.name))
        return for_each_model(
            metric,
            [self.counts.models[line] for line in lines],
            [proofs[line] for line in lines],
            share,
            delta=self.question.delta,
            side="both" if metric.base else None,
        )

    def levels(self, column: int) -> Levels:
        """The levels of one slice column that occur."""
        if self.counts.is_grouped:
            units = self._units(self._losses, column)
            found, cap = units.by(column), self._cap(units)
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
        if self.counts.is_grouped:
            units = self._units(self.counts.totals.at(column, level).of(metric.name))
            return self._proofs(metric, units, None)
        units = self._buckets(column).at(0, level).of(metric.name)
        return self._proofs(metric, units, self.counts.histograms.get((metric.name, column, level)))

    def per_class(self, metric: Metric, share: Fraction) -> Iterator[Family]:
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
        side: Side = "both" if metric.base else "upper"
        return self._over_slices(metric, side, share, slicing, sums, [self._cap(units)])

    def slices(self, metric: Metric, share: Fraction) -> Iterator[Family]:
        partitions, table, caps = self.counts.partitions, self.counts.sliced, []

        def slices_of(member: tuple[int, ...]) -> Totals:
            units = self._units(self._losses, *member)
            caps.append(self._cap(units))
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
        return self._over_slices(metric, "both", share, slicing, sums, caps)

    def pairs(self, share: Fraction) -> Family:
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
        tests = 1 if self.counts.is_grouped or self.question.has_truth else 2
        return Family.prove(
            PAIRED.name,
            theorem,
            columns | {"rival": np.array(self.counts.models)[rival]},
            delta=self.question.delta,
            share=share / tests,
            rule="ordered-pairs/1",
            models=self.counts.models,
            model=model,
        )

    def _proofs(self, metric: Metric, units: Totals, histograms: Histograms | None) -> list[Proof]:
        """``histograms`` are those of the rows. Groups' means get theirs here."""
        if self.groups and affords_histograms(len(self.counts.models), self.groups):
            histograms = histograms_of(units.sums)
        scale = self.question.stated(metric)
        return [(by, own | scale) for by, own in single_evidence(units.by().sums, histograms)]

    def _buckets(self, column: int) -> Totals:
        """Without groups: the sums at each level of one slice column."""
        assert self.counts.sliced is not None
        if column not in self._of_column:
            self._of_column[column] = self.counts.sliced.at("partition", column)
        return self._of_column[column]

    def _lines(self, metric: Metric) -> list[int]:
        """The models that have a claim on this metric."""
        baseline = self.question.baseline_among(self.counts.models) if metric.base else None
        return [line for line in range(len(self.counts.models)) if line != baseline]

    @property
    def _losses(self) -> Totals:
        return self.counts.totals.of(ERROR.name)

    def _units(self, rows: Totals, *keys: Any) -> Totals:
        """What counts as independent within each slice of these keys: rows, or groups' means."""
        if not self.counts.is_grouped:
            return rows
        groups = rows.by("group", *keys)
        return Totals(groups.keys, group_means(groups.sums))

    def _cap(self, units: Totals) -> int:
        """The least cap on how many of these slices one group meets."""
        if not self.counts.is_grouped:
            return 1
        return cap_for(int(np.bincount(units.keys["group"].codes).max()))

    def _over_slices(
        self,
        metric: Metric,
        side: Side,
        share: Fraction,
        slicing: Slicing,
        sums: Sums,
        caps: Sequence[int],
    ) -> Iterator[Family]:
        """A claim for each model and slice. With groups, ``caps`` has one for each partition."""
        theorem, evidence = evidence_of(sums)
        for name, scale in self.question.stated(metric).items():
            evidence[name] = np.full(evidence["n"].shape, scale)
        lines = self._lines(metric)
        models = [self.counts.models[line] for line in lines]
        if metric.base:
            evidence = {name: column[lines] for name, column in evidence.items()}
        proof, delta = (theorem, evidence), self.question.delta
        family = partial(over_slices, metric, models, proof, slicing, delta=delta, side=side)
        if not self.counts.is_grouped:
            yield family(np.arange(len(slicing.partition)), share=share, rule="equal-cells/1")
            return
        # Every cap has its share set aside, so the data may say which one is listed.
        for cap in sorted(set(caps)):
            yield family(
                np.flatnonzero(np.array(caps)[slicing.partition] == cap),
                share=share * part_of_cap(cap),
                rule="cell-size/1",
                settings={"units": self.groups, "cap": cap},
            )
