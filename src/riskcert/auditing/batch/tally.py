"""Counting batch after batch, while rows with no label are refused, skipped or held apart."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from riskcert.auditing.batch.counting import count_losses, count_predictions
from riskcert.auditing.batch.counts import Counts
from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.rows import Batch
from riskcert.auditing.matching import read_labels
from riskcert.tabular.cells import is_missing_mark
from riskcert.tabular.labels import SKIP_REMEDY, describe_doubt, describe_missing, missing_marks
from riskcert.tabular.values import is_accepted

_WAITING_FOR_EACH_HELD = 3
_SKIP = (
    f"Fill the labels in or, if their absence is unrelated to how hard the rows are, {SKIP_REMEDY}."
)


@dataclass(frozen=True, slots=True)
class Tally:
    """The counts of some batches.

    Rows whose label is a mark such as NA wait in ``marked``, and ``marked_at`` has each mark's
    first place. What a mark means depends on the other labels, which only all rows can tell.
    """

    labelled: Counts | None = None
    marked: Mapping[str, Counts] = field(default_factory=dict)
    marked_at: Mapping[str, str] = field(default_factory=dict)
    skipped: int = 0

    @property
    def size(self) -> int:
        return sum(len(part.totals) + len(part.sliced or ()) for part in self._parts)

    @property
    def _parts(self) -> list[Counts]:
        return [part for part in (self.labelled, *self.marked.values()) if part is not None]

    @property
    def marks(self) -> tuple[set[str], set[str]]:
        """After the last batch: the marks that stand for no label, and those in doubt."""
        labels = [label for part in self._parts for label in part.spellings.true]
        return missing_marks(labels if self.marked else ())

    def settle(self, question: Question) -> tuple[Counts, int]:
        """After the last batch: the counts of the labelled rows, and how many were skipped."""
        missing, doubtful = self.marks
        marked_rows = sum(self.marked[mark].rows for mark in missing)
        if missing and not question.skip_unlabelled:
            mark = next(mark for mark in self.marked_at if mark in missing)
            column, place = str(self.marked[mark].truth), self.marked_at[mark]
            raise ValueError(
                describe_doubt(mark, column, place)
                if doubtful
                else f"Column {column!r} has a mark such as NA in place of a label on "
                f"{marked_rows:,} of its rows, first at {place}. {_SKIP}"
            )
        labels = [part for mark, part in self.marked.items() if mark not in missing]
        counts = _merged([self.labelled, *labels])
        if counts is None:
            raise ValueError("There are no labelled rows to audit.")
        return counts, self.skipped + marked_rows


def merge(parts: Sequence[Tally]) -> Tally:
    places: dict[str, str] = {}
    for part in parts:
        places |= {mark: place for mark, place in part.marked_at.items() if mark not in places}
    marked = {
        mark: Counts.merged([part.marked[mark] for part in parts if mark in part.marked])
        for mark in places
    }
    labelled = _merged([part.labelled for part in parts])
    return Tally(labelled, marked, places, sum(part.skipped for part in parts))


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


def _merged(parts: Sequence[Counts | None]) -> Counts | None:
    present = [part for part in parts if part is not None]
    return Counts.merged(present) if present else None


def _tally_losses(batch: Batch, question: Question) -> Iterator[Tally]:
    scores = batch.scores(question.skip_unlabelled, question.limits)
    if (blank := np.isnan(scores[0])).any():
        yield Tally(skipped=int(blank.sum()))
        batch, scores = batch.take(~blank), scores[:, ~blank]
    if len(batch):
        yield Tally(count_losses(batch, scores, question))


def _tally_predictions(batch: Batch, question: Question) -> Iterator[Tally]:
    column = batch.truth.columns[0]
    codes, spelled = read_labels(batch.truth.iloc[:, 0], question.exact)
    blank = np.array([not text.strip() for text in spelled])
    marks = np.array([is_missing_mark(text) for text in spelled])
    if is_accepted(column, question.accept):
        marks = blank
    if not marks.any():
        yield Tally(count_predictions(batch, codes, spelled, question))
        return
    if blank.any() and not question.skip_unlabelled:
        rows = describe_missing(np.flatnonzero(blank[codes]), column, batch.place)
        raise ValueError(f"{rows} {_SKIP}")
    yield Tally(skipped=int(blank[codes].sum()))
    if len(plain := batch.take(~marks[codes])):
        yield from _tally_predictions(plain, question)
    for code in np.flatnonzero(marks & ~blank):
        mark, marked = spelled[code], batch.take(codes == code)
        counts = count_predictions(marked, np.zeros(len(marked), np.intp), [mark], question)
        yield Tally(marked={mark: counts}, marked_at={mark: marked.place(0)})
