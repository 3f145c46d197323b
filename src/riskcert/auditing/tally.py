"""All that an audit keeps of its rows: integer sums that merge exactly, in any order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.batch import Batch
from riskcert.auditing.cells import Cells, Coded
from riskcert.auditing.losses import products, row_sums
from riskcert.auditing.matching import MOST_LABELS, Spellings, match
from riskcert.auditing.names import read_names, tidy_names
from riskcert.auditing.question import Question
from riskcert.auditing.slices import Partitions, check_claims
from riskcert.tabular.cells import is_missing_mark, spellings
from riskcert.tabular.labels import describe_missing, missing_labels

MOST_COMPARED = 2_000
_SKIP = (
    "Fill the labels in or, if their absence is unrelated to how hard the rows are, pass "
    "--skip-unlabelled (skip_unlabelled=True in Python)."
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Counts:
    """The sums over some labelled rows.

    Attributes
    ----------
    totals
        Keyed by "class" if a claim needs it. With groups, also by "group" and each slice column,
        since a group's mean is known only after the last batch.
    sliced, crossed
        Without groups: the cells of all partitions, and the `products` of the models' losses.
    """

    models: tuple[str, ...]
    truth: str | None
    partitions: Partitions
    totals: Cells
    sliced: Cells | None
    crossed: NDArray[np.int64] | None
    spellings: Spellings

    @property
    def rows(self) -> int:
        return int(self.totals.sums["n"].sum())

    def tidied(self) -> "Counts":
        """After the last batch: the same counts, with one spelling of each group's name."""
        if "group" not in self.totals.keys:
            return self
        keys = {**self.totals.keys, "group": tidy_names(self.totals.keys["group"])}
        return replace(self, totals=Cells(keys, self.totals.sums))

    @classmethod
    def merged(cls, parts: Sequence["Counts"]) -> "Counts":
        first = parts[0]
        if len(parts) == 1:
            return first
        totals = Cells.merged([part.totals for part in parts])
        _check_classes(totals)
        tables = [part.sliced for part in parts if part.sliced is not None]
        sliced = Cells.merged(tables) if tables else None
        check_claims(len(sliced or ()) * len(first.models))
        crossed = [part.crossed for part in parts if part.crossed is not None]
        return cls(
            models=first.models,
            truth=first.truth,
            partitions=first.partitions,
            totals=totals,
            sliced=sliced,
            crossed=np.sum(crossed, axis=0) if crossed else None,
            spellings=Spellings.merged([part.spellings for part in parts]),
        )


@dataclass(frozen=True, slots=True)
class Tally:
    """The counts of some batches.

    Rows whose label is a mark such as NA wait in ``marked``, the first of them at ``marked_at``:
    among numbers it means no label and among words it is a label, which only all rows can tell.
    """

    labelled: Counts | None = None
    marked: Counts | None = None
    marked_at: str = ""
    skipped: int = 0

    @property
    def size(self) -> int:
        counts = [part for part in (self.labelled, self.marked) if part is not None]
        return sum(len(part.totals) + len(part.sliced or ()) for part in counts)

    def settle(self, question: Question) -> tuple[Counts, int]:
        """After the last batch: the counts of the labelled rows, and how many were skipped."""
        counts = _merged([self.labelled, self.marked])
        if counts is None:
            raise ValueError("There are no labelled rows to audit.")
        if self.marked is None or self.labelled is None:
            return counts, self.skipped
        if not missing_labels([*self.marked.spellings.true, *self.labelled.spellings.true]).any():
            return counts, self.skipped
        if not question.skip_unlabelled:
            raise ValueError(
                f"Column {counts.truth!r} has a mark such as NA in place of a label on "
                f"{self.marked.rows:,} of its rows, first at {self.marked_at}. {_SKIP}"
            )
        return self.labelled, self.skipped + self.marked.rows


def merge(parts: Sequence[Tally]) -> Tally:
    return Tally(
        _merged([part.labelled for part in parts]),
        _merged([part.marked for part in parts]),
        next((part.marked_at for part in parts if part.marked_at), ""),
        sum(part.skipped for part in parts),
    )


def tally(batches: Iterable[Batch], question: Question) -> Tally:
    """Count the batches, holding one at a time."""
    pieces = (piece for batch in batches for piece in batch.pieces())
    return accumulate(part for piece in pieces for part in _count(piece, question))


def accumulate(parts: Iterable[Tally]) -> Tally:
    """Merge tallies as they come."""
    held, waiting = [Tally()], 0
    for part in parts:
        held.append(part)
        waiting += part.size
        # Merging only when as much is waiting as is held keeps many groups at linear cost.
        if waiting >= held[0].size:
            held, waiting = [merge(held)], 0
    return merge(held)


def _merged(parts: Sequence[Counts | None]) -> Counts | None:
    present = [part for part in parts if part is not None]
    return Counts.merged(present) if present else None


def _count(batch: Batch, question: Question) -> Iterator[Tally]:
    if question.given == "predictions":
        return _count_predictions(batch, question)
    return _count_scores(batch, question)


def _count_scores(batch: Batch, question: Question) -> Iterator[Tally]:
    scores = batch.scores(allow_blank_rows=question.skip_unlabelled)
    if (blank := np.isnan(scores[0])).any():
        yield Tally(skipped=int(blank.sum()))
        batch, scores = batch.take(~blank), scores[:, ~blank]
    if len(batch):
        rows = Cells({}, row_sums(1 - scores if question.given == "correct" else scores))
        yield Tally(_add_up(batch, rows, Spellings({}, {}), question))


def _count_predictions(batch: Batch, question: Question) -> Iterator[Tally]:
    codes, spelled = spellings(batch.truth.iloc[:, 0])
    marks = np.array([is_missing_mark(text) for text in spelled])
    if not marks.any():
        yield Tally(_match_and_add(batch, codes, spelled, question))
        return
    blank = np.array([not text.strip() for text in spelled])[codes]
    if blank.any() and not question.skip_unlabelled:
        rows = describe_missing(np.flatnonzero(blank), batch.truth.columns[0], batch.place)
        raise ValueError(f"{rows} {_SKIP}")
    yield Tally(skipped=int(blank.sum()))
    if len(plain := batch.take(~marks[codes])):
        yield from _count_predictions(plain, question)
    if len(marked := batch.take(marks[codes] & ~blank)):
        counts = _match_and_add(marked, *spellings(marked.truth.iloc[:, 0]), question)
        yield Tally(marked=counts, marked_at=marked.place(0))


def _match_and_add(
    batch: Batch, codes: NDArray[np.intp], spelled: list[str], question: Question
) -> Counts:
    matched = match(batch, codes, spelled, question)
    sums = row_sums(matched.wrong)
    if matched.flagged is not None:
        sums["flagged"] = matched.flagged.view(np.uint8)
    keys = {"class": matched.truth} if question.needs_classes else {}
    return _add_up(batch, Cells(keys, sums), matched.spellings, question)


def _add_up(batch: Batch, rows: Cells, seen: Spellings, question: Question) -> Counts:
    models = tuple(batch.models.columns)
    compared = question.compare and len(models) > 1
    if compared and len(models) > MOST_COMPARED:
        raise ValueError(
            f"At most {MOST_COMPARED:,} models can be compared in pairs, got {len(models):,}. "
            "Pass --no-compare (compare=False in Python) to bound each on its own."
        )
    partitions = Partitions.of(list(batch.slices.columns), question.depth, question.cuts)
    levels = partitions.read(batch.slices)
    keys: dict[Any, Coded] = dict(rows.keys)
    sliced = crossed = None
    if batch.group.shape[1]:
        keys["group"] = read_names(batch, batch.group, 0)
        keys.update(levels)
    else:
        losses = {name: values for name, values in rows.sums.items() if name != "flagged"}
        sliced = partitions.count(Cells(levels, losses)) if levels else None
        crossed = products(losses) if compared else None
    totals = Cells(keys, rows.sums).by(*keys)
    _check_classes(totals)
    return Counts(
        models=models,
        truth=next(iter(batch.truth.columns), None),
        partitions=partitions,
        totals=totals,
        sliced=sliced,
        crossed=crossed,
        spellings=seen,
    )


def _check_classes(totals: Cells) -> None:
    if "class" in totals.keys and len(totals.keys["class"].levels) > MOST_LABELS:
        raise ValueError(
            f"Claims on classes take at most {MOST_LABELS:,} true labels. Ask for the error alone."
        )
