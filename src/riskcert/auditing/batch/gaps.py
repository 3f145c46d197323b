"""Each level of a slice column against that column's reference level."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from riskcert.auditing.batch.claims import Levels
from riskcert.auditing.batch.proving import Prover
from riskcert.auditing.batch.question import MOST_UNASKED_GAPS, Question, reference_levels
from riskcert.auditing.batch.ranges import range_names
from riskcert.auditing.batch.slices import MISSING_LEVEL, MOST_GAP_LEVELS
from riskcert.certificate import Claim
from riskcert.certificate.metrics import Metric
from riskcert.certificate.plans import part_of_level
from riskcert.certificate.theorems.classes import BALANCED, BALANCED_GAP
from riskcert.certificate.theorems.gaps import GAP, RATIO
from riskcert.tabular.cells import as_numbers
from riskcert.tabular.frames import listing
from riskcert.tabular.values import find_value

_MOST_GAPS = 5_000


@dataclass(frozen=True)
class Gaps:
    """For each column that gets gaps, its levels and the reference; and ``notes`` on the others."""

    prover: Prover
    columns: dict[int, tuple[Levels, str]]
    notes: list[str]

    @classmethod
    def of(cls, prover: Prover) -> Self:
        names, question = prover.counts.partitions.columns, prover.question
        columns, notes, named = {}, [], reference_levels(question.reference, names)
        if names and not (prover.gap_columns or question.error_slices or question.differences):
            notes.append(
                f"With over {MOST_UNASKED_GAPS} models times slice columns, gaps between levels "
                "are bounded only for a column named by --reference COLUMN=LEVEL."
            )
        for column in prover.gap_columns:
            name, levels = names[column], prover.of_means.levels(column)
            if note := _why_no_gaps(name, levels, is_named=name in named):
                notes.append(note)
            elif name in named:
                columns[column] = levels, _named_level(name, named[name], levels, question)
            elif len(levels.names) > 1:
                largest = max(levels.names, key=lambda at: (at != MISSING_LEVEL, levels.sizes[at]))
                columns[column] = levels, largest
        return cls(prover, columns, notes)

    def claims(self) -> Iterator[Claim]:
        metrics = [metric for metric in self.prover.question.sliced if metric.gaps]
        kinds = sum(len(metric.gaps) for metric in metrics) * len(self.prover.counts.models)
        if kinds * sum(len(levels.names) for levels, _ in self.columns.values()) > _MOST_GAPS:
            raise ValueError(
                f"The levels, models and claims make more than {_MOST_GAPS:,} gaps, which is the "
                "limit. Audit fewer models at a time, or name fewer references."
            )
        for column in self.columns:
            for metric in metrics:
                yield from self._claims(metric, column, kinds * len(self.prover.gap_columns))

    @property
    def references(self) -> dict[str, str] | None:
        """The name of each column's reference level."""
        names = self.prover.counts.partitions.columns
        if not names or self.prover.question.error_slices:
            return None
        return {names[at]: levels.names[level] for at, (levels, level) in self.columns.items()}

    def _claims(self, metric: Metric, column: int, parts: int) -> Iterator[Claim]:
        prover, (levels, reference) = self.prover, self.columns[column]
        others = prover.of(metric).proofs(metric, column, reference)
        # That no group in the sample is at two levels does not show that none can be.
        described = {"apart": levels.cap is None, "reference": levels.names[reference]}
        described |= {} if levels.cap is None else {"most_levels": levels.cap}
        name, groups = prover.counts.partitions.columns[column], prover.of_means.groups
        for level in (level for level in levels.names if level != reference):
            proofs = zip(prover.of(metric).proofs(metric, column, level), others, strict=True)
            for model, ((by, own), (_, other)) in zip(prover.counts.models, proofs, strict=True):
                part = part_of_level(len(levels.names) - 1, own["n"], groups, levels.cap)
                scale = {metric.scale: own[metric.scale]} if metric.scale else {}
                theorem = BALANCED_GAP if by == BALANCED.name else GAP
                for gap in metric.gaps:
                    yield Claim.prove(
                        gap.name,
                        RATIO.name if gap.is_ratio else theorem.name,
                        {"by": by, "own": own, "other": other, "n": own["n"], **described, **scale},
                        delta=prover.question.delta,
                        share=prover.shares.gaps * part / parts,
                        side="both",
                        model=model,
                        slice={name: levels.names[level]},
                    )


def _why_no_gaps(name: str, levels: Levels, *, is_named: bool) -> str | None:
    if len(levels.names) > MOST_GAP_LEVELS:
        fault = f"Column {name!r} has over {MOST_GAP_LEVELS} levels, too many for gaps."
        if is_named:
            raise ValueError(f"{fault} Merge some, or give cut points.")
        return fault
    if (levels.cap or 1) > 1 and not is_named:
        return (
            f"A group can have rows at several levels of {name!r}, so gaps between them need a "
            f"reference that was chosen beforehand: --reference {name}=LEVEL."
        )
    return None


def _named_level(name: str, given: Any, levels: Levels, question: Question) -> str:
    """The level that the user means. With cut points, any number in a range names it."""
    if name in question.cuts and np.isfinite(number := as_numbers([given])[0]):
        given = range_names(question.cuts[name])[bisect_right(question.cuts[name], number)]
    if (level := find_value(given, list(levels.names))) is None:
        raise ValueError(
            f"The reference {given!r} is no level of {name!r}. "
            f"Its levels are {listing(list(levels.names.values()), 20)}."
        )
    return str(level)
