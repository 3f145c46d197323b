"""Counting batch after batch, while rows with no label are refused, skipped or held apart."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from riskcert.auditing.batch.counting import count_losses, count_predictions
from riskcert.auditing.batch.counts import Counts
from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.rows import Batch
from riskcert.auditing.marks import Marks
from riskcert.auditing.matching import read_labels
from riskcert.tabular.labels import SKIP_REMEDY, describe_missing

_UNMARKED = ""
_WAITING_FOR_EACH_HELD = 3
_SKIP = (
    f"Fill the labels in or, if their absence is unrelated to how hard the rows are, {SKIP_REMEDY}."
)


@dataclass(frozen=True, slots=True)
class Tally:
    """The counts of some batches. Rows whose label is a mark such as NA wait under that mark."""

    counts: Mapping[str, Counts] = field(default_factory=dict)
    marks: Marks = field(default_factory=Marks)
    skipped: int = 0

    @property
    def size(self) -> int:
        return sum(len(part.totals) + len(part.sliced or ()) for part in self.counts.values())

    def settle(self, question: Question) -> tuple[Counts, int, set[str]]:
        """After the last batch: the labelled rows' counts, the rows skipped, the marks in doubt."""
        labels = (label for part in self.counts.values() for label in part.spellings.true)
        missing, doubtful = self.marks.missing(labels, skip=question.skip_unlabelled)
        marked_rows = sum(self.counts[mark].rows for mark in missing)
        if missing and not question.skip_unlabelled:
            raise ValueError(
                f"Column {self.marks.column!r} has a mark such as NA in place of a label on "
                f"{marked_rows:,} of its rows, first at {next(iter(self.marks.places.values()))}. "
                f"{_SKIP}"
            )
        # In one order wherever the batches were cut, as a row is drawn from each group.
        kept = [key for key in (_UNMARKED, *self.marks.places) if key not in missing]
        if not (parts := [self.counts[key] for key in kept if key in self.counts]):
            raise ValueError("There are no labelled rows to audit.")
        return Counts.merged(parts), self.skipped + marked_rows, doubtful


def merge(parts: Sequence[Tally]) -> Tally:
    by_mark = defaultdict(list)
    for part in parts:
        for mark, counts in part.counts.items():
            by_mark[mark].append(counts)
    return Tally(
        {mark: Counts.merged(counts) for mark, counts in by_mark.items()},
        reduce(Marks.then, (part.marks for part in parts)),
        sum(part.skipped for part in parts),
    )


def tally(batches: Iterable[Batch], question: Question) -> Tally:
    """Count the batches, holding one at a time."""
    pieces = (piece for batch in batches for piece in batch.pieces())
    count = _tally_predictions if question.has_truth else _tally_losses
    return accumulate(part for piece in pieces for part in count(piece, question))


def accumulate(parts: Iterable[Tally]) -> Tally:
    """Merge tallies as they come."""
    held, waiting = [Tally()], 0
    for part in parts:
        held.append(part)
        waiting += part.size
        # Merging only when more is waiting than is held keeps many groups at linear cost.
        if waiting >= _WAITING_FOR_EACH_HELD * held[0].size:
            held, waiting = [merge(held)], 0
    return merge(held)


def _tally_losses(batch: Batch, question: Question) -> Iterator[Tally]:
    scores = batch.scores(question.skip_unlabelled, question.limits)
    if (blank := np.isnan(scores[0])).any():
        yield Tally(skipped=int(blank.sum()))
        batch, scores = batch.take(~blank), scores[:, ~blank]
    if len(batch):
        yield Tally({_UNMARKED: count_losses(batch, scores, question)})


def _tally_predictions(batch: Batch, question: Question) -> Iterator[Tally]:
    column = batch.truth.columns[0]
    codes, spelled = read_labels(batch.truth.iloc[:, 0], question.exact)
    blank = np.array([not text.strip() for text in spelled])
    marks = Marks.of(column, codes, spelled, batch.place, question.accept)
    if not (blank.any() or marks.places):
        yield Tally({_UNMARKED: count_predictions(batch, codes, spelled, question)})
        return
    if blank.any() and not question.skip_unlabelled:
        rows = describe_missing(np.flatnonzero(blank[codes]), column, batch.place)
        raise ValueError(f"{rows} {_SKIP}")
    yield Tally(marks=marks, skipped=int(blank[codes].sum()))
    is_marked = np.array([text in marks.places for text in spelled])
    if len(plain := batch.take(~(blank | is_marked)[codes])):
        yield from _tally_predictions(plain, question)
    for code in np.flatnonzero(is_marked):
        mark, marked = spelled[code], batch.take(codes == code)
        counts = count_predictions(marked, np.zeros(len(marked), np.intp), [mark], question)
        yield Tally({mark: counts})
