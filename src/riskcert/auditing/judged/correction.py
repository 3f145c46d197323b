"""An audit with a judge: the labelled rows are audited as any others, and the judge then added."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from riskcert.auditing.batch.names import read_names
from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.rows import Batch
from riskcert.auditing.judged import randomness
from riskcert.auditing.judged.losses import LabelReader, ScoreReader
from riskcert.auditing.judged.units import Groups, Units, in_fixed_point
from riskcert.certificate import Certificate, Claim
from riskcert.certificate.evidence import MOST_ROWS
from riskcert.certificate.histograms import ONE, Histograms
from riskcert.certificate.metrics import ERROR
from riskcert.certificate.records import AuditRecord, JudgeRecord, SampleRecord
from riskcert.certificate.theorems.judged import JUDGED, corrected, judge_weight
from riskcert.tabular.checks import Screening

_ONE_AT_A_TIME = "and pay for K such audits with --attempts K"


class JudgedAudit:
    """Pass the batches through `labelled`, audit what comes out, and give that to `certify`."""

    def __init__(self, question: Question) -> None:
        if question.has_scores:
            raise ValueError(
                "No claim on scores is proved with a judge. Audit the labelled rows alone, with "
                "--skip-unlabelled in place of --judge."
            )
        self._question = question
        self._reader = (LabelReader if question.given == "predictions" else ScoreReader)(question)
        self._units = Units()
        self._groups: Groups | None = None
        self._column, self._rows = "", 0
        self._positions: list[Any] = []

    def labelled(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Yield the rows that have a true label, and keep the counts of the judge's verdicts."""
        for batch in (piece for whole in batches for piece in whole.pieces()):
            _check_provable(batch, self._question)
            self._column = str(batch.judge.columns[0])
            true, judge = self._reader.read(batch)
            if batch.group.shape[1]:
                self._groups = self._groups or Groups(batch.group.columns[0])
                self._groups.add(read_names(batch, batch.group, 0), true, judge)
            else:
                self._units.add(true, judge)
            is_labelled = ~np.isnan(true)
            self._positions.append(self._rows + np.flatnonzero(is_labelled))
            self._rows += len(batch)
            if is_labelled.any():
                yield batch.take(is_labelled)
        if self._rows > MOST_ROWS:
            raise ValueError(f"An audit takes at most {MOST_ROWS:,} rows, got {self._rows:,}.")
        if not any(map(len, self._positions)):
            raise ValueError(
                "No row has a true label, and a judge alone proves nothing. Draw a few hundred "
                "rows with --draw N --to FILE, and label them."
            )
        self._reader.check()
        if self._groups:
            self._units.add(*self._groups.means(self._question.accept))

    def rows_to_check(
        self, first_rows: pd.DataFrame, read: Callable[[list[str]], Iterable[pd.DataFrame]]
    ) -> pd.DataFrame:
        """A long table's start may all be of one kind, so ``read`` its other columns again."""
        # Among sampled rows, large groups would stand out from the labelled ones.
        if self._groups or len(first_rows) == self._rows or first_rows.empty:
            return first_rows
        frames, labelled = read(first_rows.columns.tolist()), np.concatenate(self._positions)
        return randomness.spread_rows(frames, labelled, self._rows, len(first_rows))

    def certify(
        self, alone: Certificate, screening: Screening, some_rows: pd.DataFrame | None = None
    ) -> Certificate:
        """From the certificate of the true labels alone, make that of all the rows.

        ``some_rows`` has the table's other columns, by position, which may show a sorted table.
        """
        units, (true, judge) = self._units, self._units.labelled
        self._check_randomness(screening, some_rows)
        claim, record = alone.claim(), alone.record_as(AuditRecord)
        paid = alone.as_one_of(self._question.attempts, alone.delta).claim()
        found = JudgeRecord(
            column=self._column,
            labelled=len(true),
            judged=units.judged,
            true_mean=_mean(true),
            judge_mean=_mean(judge),
            margin_alone=round(paid.upper - _mean(true), 6),
        )
        sample = SampleRecord(
            rows=self._rows, groups=len(true) + units.judged if self._groups else None
        )
        if weight := judge_weight(len(true), units.judged):
            evidence = self._evidence(weight)
            claim = Claim.prove(
                ERROR.name, JUDGED.name, evidence, delta=alone.delta, model=claim.model
            )
        record = replace(record, sample=sample, judge=found, notes=[*record.notes, *self._notes()])
        if self._question.given == "correct":
            # The sign of the bias must not turn on whether all true scores happen to be 0 or 1.
            record = replace(record, fractional="correct")
        return Certificate.issue("audit", alone.delta, [claim], record=record)

    def _evidence(self, weight: float) -> dict[str, Any]:
        units, (true, judge) = self._units, self._units.labelled
        values = corrected(true, judge, weight)
        estimate = _mean(true) + weight * (units.judged_sum / ONE / units.judged - _mean(judge))
        return {
            "n": len(values),
            "judged": units.judged,
            "total": len(values) * min(max(estimate, 0.0), 1.0),
            **Histograms.of(in_fixed_point(values)).fields(),
            **{f"judge_{name}": value for name, value in units.histogram.fields().items()},
        }

    def _check_randomness(self, screening: Screening, some_rows: pd.DataFrame | None) -> None:
        parts = Histograms.of(in_fixed_point(self._units.labelled[1])), self._units.histogram
        steps = 1 + int(Histograms.merged(parts).keys.max())
        counts = [np.bincount(part.keys, part.counts, steps) for part in parts]
        uneven = [self._column] * randomness.differ(counts[0], counts[1], is_ordered=True)
        if some_rows is not None:
            is_labelled = np.isin(some_rows.index, np.concatenate(self._positions))
            uneven += randomness.uneven_columns(some_rows, is_labelled)
        for column in uneven:
            randomness.stop_unless_accepted(column, self._question.accept, screening)

    def _notes(self) -> Iterator[str]:
        positions = np.concatenate(self._positions)
        if positions[-1] - positions[0] + 1 == len(positions) < self._rows:
            yield (
                "The labelled rows stand together in the table. They are a random draw only if "
                "they were put there after the draw, or if the table's order is random."
            )


def _mean(losses: Any) -> float:
    return int(in_fixed_point(losses).sum()) / ONE / len(losses)


def _check_provable(batch: Batch, question: Question) -> None:
    """With a judge, there is a proof for one mean loss."""
    if batch.judge.shape[1] != 1:
        raise ValueError("Give one judge's column, chosen without looking at these rows.")
    if batch.items.shape[1]:
        raise ValueError(
            "With a judge, give a table with one model's rows, or pick them with --where "
            "COLUMN=VALUE. If an item has several rows, name its column with --group, not --item."
        )
    if batch.models.shape[1] > 1 or question.baseline is not None:
        raise ValueError(
            f"With a judge, audit one model at a time, {_ONE_AT_A_TIME}. To compare two, audit "
            "the difference of their scores, true and judged, as one column with --range=-1,1."
        )
    if batch.slices.shape[1]:
        raise ValueError(
            f"With a judge, audit one slice at a time with --where COLUMN=VALUE, {_ONE_AT_A_TIME}."
        )
    if question.two_sided:
        raise ValueError(
            "With a judge, the error is bounded from above only. Leave out --two-sided."
        )
    if question.metrics != [ERROR] or question.prevalence:
        raise ValueError(
            "With a judge, only the error is bounded. For other claims, leave the judge out and "
            "pass --skip-unlabelled, which audits the labelled rows alone."
        )
