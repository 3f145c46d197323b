"""From the counts of an audit to its claims, each with a share of delta fixed beforehand."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.batch.losses import evidence_of, group_means, paired_evidence, products
from riskcert.auditing.batch.question import CLAIMS, Question
from riskcert.auditing.batch.slices import in_reading_order
from riskcert.auditing.batch.tally import Counts
from riskcert.auditing.matching import key_reader
from riskcert.auditing.totals import Cells, Coded, Sums
from riskcert.certificate import Claim, Family, Slicing
from riskcert.certificate.metrics import CLASS_COLUMN, Side

_QUARTER = Fraction(1, 4)
# The caps on how many cells of a partition one group may meet are the powers of this.
_CAP_BASE = 4


@dataclass(frozen=True)
class Prover:
    """Proves what a question asks. The overall claims keep at least half of delta."""

    counts: Counts
    question: Question

    def singles(self) -> Iterator[Claim]:
        """For each model, the error and the rates that were asked for."""
        models = self.counts.models
        for metric in (name for name in self._claims if name != "per_class"):
            rows = self._losses if metric == "error" else self._misses(metric)
            theorem, evidence = evidence_of(self._units(rows).by().sums)
            for line, model in enumerate(models):
                yield Claim.prove(
                    metric,
                    theorem,
                    {name: column.item(line) for name, column in evidence.items()},
                    delta=self.question.delta,
                    share=self._metric_share / len(models),
                    model=model,
                )

    def families(self) -> Iterator[Family]:
        if "per_class" in self.question.claims:
            yield from self._per_class()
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
        return (1 - self._pair_share - self._slice_share) / len(self._claims)

    @property
    def _claims(self) -> list[str]:
        """Slices are judged against the error and models ranked by it, so both imply it."""
        implied = ["error"] if self._slice_share or len(self.counts.models) > 1 else []
        return [name for name in CLAIMS if name in {*implied, *self.question.claims}]

    @property
    def _losses(self) -> Cells:
        totals = self.counts.totals
        return Cells(totals.keys, {name: s for name, s in totals.sums.items() if name != "flagged"})

    def _misses(self, rate: str) -> Cells:
        """The rows that a rate is about, and those of them that count against it."""
        totals = self.counts.totals
        classes = totals.keys["class"]
        positive = key_reader(self.question.exact)(self.question.positive)
        is_positive = (classes.levels == positive)[classes.codes]
        n, flagged = totals.sums["n"], totals.sums["flagged"]
        missed, false_alarms = totals.sums["errors"] * is_positive, flagged * ~is_positive
        rows, errors = {
            "sensitivity": (n * is_positive, missed),
            "specificity": (n * ~is_positive, false_alarms),
            "precision": (flagged, false_alarms),
            "npv": (n - flagged, missed),
        }[rate]
        return Cells(totals.keys, {"n": rows, "errors": errors})

    def _units(self, rows: Cells, *keys: Any) -> Cells:
        """What counts as independent within each cell of these keys: rows, or groups' means."""
        return group_means(rows.by("group", *keys)) if self._is_grouped else rows

    def _per_class(self) -> Iterator[Family]:
        names = self.counts.spellings.classes(self.question.exact)
        levels = in_reading_order(list(names.values()))
        position = {name: index for index, name in enumerate(levels)}
        units = self._units(self._losses, "class")
        cells = units.by("class")
        found = cells.keys["class"]
        places = [position[names[key]] for key in found.levels[found.codes]]
        # A class that is only predicted keeps its zeros, and so gets the interval [0, 1].
        sums = {name: np.zeros((len(s), len(levels)), np.int64) for name, s in cells.sums.items()}
        for name, values in cells.sums.items():
            sums[name][:, places] = values
        slicing = Slicing(
            columns=(CLASS_COLUMN,),
            levels=(levels,),
            partitions=((0,),),
            weights=(Fraction(1),),
            partition=np.zeros(len(levels), dtype=np.int64),
            cell=np.arange(len(levels))[:, None],
        )
        rungs = np.array([self._rung(units)])
        return self._over_cells("class_error", "upper", self._metric_share, slicing, sums, rungs)

    def _slices(self) -> Iterator[Family]:
        partitions, table, rungs = self.counts.partitions, self.counts.sliced, []

        def cells_of(member: tuple[int, ...]) -> Cells:
            units = self._units(self._losses, *member)
            rungs.append(self._rung(units))
            return units.by(*member)

        if table is None:
            table = partitions.table(map(cells_of, partitions.members))
        slicing, table = partitions.arrange(table, self.question.accept)
        share = self._slice_share
        return self._over_cells("error", "both", share, slicing, table.sums, np.array(rungs))

    def _rung(self, units: Cells) -> int:
        """The least j such that no group meets more than 4^j of these cells."""
        if not self._is_grouped:
            return 0
        group: Coded = units.keys["group"]
        most = int(np.bincount(group.codes).max())
        return next(rung for rung in range(most) if _CAP_BASE**rung >= most)

    def _over_cells(
        self,
        metric: str,
        side: Side,
        share: Fraction,
        slicing: Slicing,
        sums: Sums,
        rungs: NDArray[np.int64],
    ) -> Iterator[Family]:
        """A claim for each model and cell. With groups, ``rungs`` gives each partition's cap."""
        theorem, evidence = evidence_of(sums)
        models = self.counts.models

        def family(cells: NDArray[np.intp], **sharing: Any) -> Family:
            every = np.tile(cells, len(models))
            return Family.prove(
                metric,
                theorem,
                {name: column[:, cells].ravel() for name, column in evidence.items()},
                delta=self.question.delta,
                side=side,
                models=models,
                model=np.repeat(np.arange(len(models)), len(cells)),
                slicing=replace(
                    slicing, partition=slicing.partition[every], cell=slicing.cell[every]
                ),
                **sharing,
            )

        if not self._is_grouped:
            yield family(np.arange(len(slicing.partition)), share=share, rule="equal-cells/1")
            return
        # Every cap has its share set aside, so the data may say which one is listed.
        for rung in np.unique(rungs).tolist():
            yield family(
                np.flatnonzero(rungs[slicing.partition] == rung),
                share=share / ((rung + 1) * (rung + 2)),
                rule="cell-size/1",
                settings={"units": self.groups, "cap": _CAP_BASE**rung},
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
            "paired",
            theorem,
            columns | {"rival": np.array(self.counts.models)[rival]},
            delta=self.question.delta,
            share=self._pair_share / tests,
            rule="ordered-pairs/1",
            models=self.counts.models,
            model=model,
        )
