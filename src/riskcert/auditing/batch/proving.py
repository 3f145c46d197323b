"""From the counts of an audit to its claims, each with a share of delta fixed beforehand."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.slices import in_reading_order
from riskcert.auditing.batch.tally import Counts
from riskcert.auditing.totals import Coded, Totals
from riskcert.certificate import Claim, Family, Slicing
from riskcert.certificate.evidence import Sums, evidence_of, group_means, paired_evidence, products
from riskcert.certificate.metrics import CLASS_COLUMN, ERROR, METRICS, PAIRED, Metric, Side

_QUARTER = Fraction(1, 4)
# The caps on how many slices of a partition one group may meet are the powers of this.
_CAP_BASE = 4


@dataclass(frozen=True)
class Prover:
    """Proves what a question asks. The overall claims keep at least half of delta."""

    counts: Counts
    question: Question

    def singles(self) -> Iterator[Claim]:
        """For each model, the error and the rates that were asked for."""
        models = self.counts.models
        for metric in (metric for metric in self._metrics if not metric.per_class):
            rows = self.counts.totals.of(metric.name)
            theorem, evidence = evidence_of(self._units(rows).by().sums)
            for line, model in enumerate(models):
                yield Claim.prove(
                    metric.name,
                    theorem,
                    {name: column.item(line) for name, column in evidence.items()},
                    delta=self.question.delta,
                    share=self._metric_share / len(models),
                    model=model,
                )

    def families(self) -> Iterator[Family]:
        for metric in (metric for metric in self._metrics if metric.per_class):
            yield from self._per_class(metric)
        if self._slice_share:
            yield from self._slices()
        if self._pair_share:
            yield self._pairs()

    @cached_property
    def groups(self) -> int | None:
        return len(self._units(self._losses)) if self._is_grouped else None

    @property
    def _is_grouped(self) -> bool:
        return "group" in self.counts.totals.keys

    @property
    def _pair_share(self) -> Fraction:
        return _QUARTER if self.question.compare and len(self.counts.models) > 1 else Fraction(0)

    @property
    def _slice_share(self) -> Fraction:
        return 2 * _QUARTER - self._pair_share if self.counts.partitions.columns else Fraction(0)

    @property
    def _metric_share(self) -> Fraction:
        return (1 - self._pair_share - self._slice_share) / len(self._metrics)

    @property
    def _metrics(self) -> list[Metric]:
        """Slices are judged against the error and models ranked by it, so both imply it."""
        implied = [ERROR] if self._slice_share or len(self.counts.models) > 1 else []
        return [each for each in METRICS.values() if each in {*implied, *self.question.metrics}]

    @property
    def _losses(self) -> Totals:
        return self.counts.totals.of(ERROR.name)

    def _units(self, rows: Totals, *keys: Any) -> Totals:
        """What counts as independent within each slice of these keys: rows, or groups' means."""
        if not self._is_grouped:
            return rows
        groups = rows.by("group", *keys)
        return Totals(groups.keys, group_means(groups.sums))

    def _per_class(self, metric: Metric) -> Iterator[Family]:
        names = self.counts.spellings.classes(self.question.exact)
        levels = in_reading_order(list(names.values()))
        position = {name: index for index, name in enumerate(levels)}
        units = self._units(self._losses, "class")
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
        return self._over_slices(metric, "upper", self._metric_share, slicing, sums, powers)

    def _slices(self) -> Iterator[Family]:
        partitions, table, powers = self.counts.partitions, self.counts.sliced, []

        def slices_of(member: tuple[int, ...]) -> Totals:
            units = self._units(self._losses, *member)
            powers.append(self._cap_power(units))
            return units.by(*member)

        if table is None:
            table = partitions.table(map(slices_of, partitions.members))
        slicing, table = partitions.arrange(table, self.question.accept)
        share = self._slice_share
        return self._over_slices(ERROR, "both", share, slicing, table.sums, np.array(powers))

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
        models = self.counts.models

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
        tests = 1 if self._is_grouped or self.question.given == "predictions" else 2
        return Family.prove(
            PAIRED.name,
            theorem,
            columns | {"rival": np.array(self.counts.models)[rival]},
            delta=self.question.delta,
            share=self._pair_share / tests,
            rule="ordered-pairs/1",
            models=self.counts.models,
            model=model,
        )
