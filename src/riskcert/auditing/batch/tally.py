"""All that an audit keeps of its rows: integer sums that merge exactly, in any order."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.batch.names import read_names, tidy_names
from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.rows import Batch
from riskcert.auditing.batch.slices import MOST_GAP_LEVELS, Partitions, check_claims
from riskcert.auditing.confusion import MOST_MODELS, count_pairs
from riskcert.auditing.labels.counts import ALARMS, Answered, PairCounts, merged_pairs, with_answers
from riskcert.auditing.matching import MOST_LABELS, Spellings, match, read_labels
from riskcert.auditing.scores.counts import ScoreCounts, sums_by_bin
from riskcert.auditing.totals import Coded, Totals, of_metric
from riskcert.certificate.evidence import (
    Sums,
    affords_histograms,
    difference_sums,
    histograms_of,
    products,
    row_sums,
)
from riskcert.certificate.histograms import Histograms
from riskcert.certificate.metrics import CALIBRATION, ERROR, METRICS, Answers
from riskcert.tabular.cells import is_missing_mark
from riskcert.tabular.labels import SKIP_REMEDY, describe_doubt, describe_missing, missing_marks
from riskcert.tabular.values import is_accepted

MOST_COMPARED = 2_000
_WAITING_FOR_EACH_HELD = 3
_SKIP = (
    f"Fill the labels in or, if their absence is unrelated to how hard the rows are, {SKIP_REMEDY}."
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
        Without groups: the buckets of all partitions, and the `products` of the models' losses.
    histograms
        Without groups: of each metric whose losses may be fractions, unless they cost too much.
        For gaps there is also one for each (metric, column, level).
    """

    models: tuple[str, ...]
    truth: str | None
    group: str | None
    partitions: Partitions
    totals: Totals
    sliced: Totals | None
    crossed: NDArray[np.int64] | None
    histograms: Mapping[Any, Histograms]
    spellings: Spellings
    scores: ScoreCounts | None
    pairs: PairCounts

    @property
    def rows(self) -> int:
        return int(self.totals.sums["n"].sum())

    def tidied(self, accept: Collection[str]) -> "Counts":
        """After the last batch: the same counts, with one spelling of each group's name."""
        if self.group is None:
            return self
        keys = {
            **self.totals.keys,
            "group": tidy_names(self.totals.keys["group"], self.group, accept),
        }
        return replace(self, totals=Totals(keys, self.totals.sums))

    @classmethod
    def merged(cls, parts: Sequence["Counts"]) -> "Counts":
        first = parts[0]
        if len(parts) == 1:
            return first
        totals = Totals.merged([part.totals for part in parts])
        _check_classes(totals)
        tables = [part.sliced for part in parts if part.sliced is not None]
        sliced = Totals.merged(tables) if tables else None
        check_claims(len(sliced or ()) * len(first.models))
        crossed = [part.crossed for part in parts if part.crossed is not None]
        return cls(
            models=first.models,
            truth=first.truth,
            group=first.group,
            partitions=first.partitions,
            totals=totals,
            sliced=sliced,
            crossed=np.sum(crossed, axis=0) if crossed else None,
            histograms={
                key: Histograms.merged([p.histograms[key] for p in parts if key in p.histograms])
                for key in {key for part in parts for key in part.histograms}
                if affords_histograms(len(first.models), sum(part.rows for part in parts))
            },
            pairs=merged_pairs([part.pairs for part in parts]),
            spellings=Spellings.merged([part.spellings for part in parts]),
            scores=first.scores and ScoreCounts.merged([p.scores for p in parts if p.scores]),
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
    return accumulate(part for piece in pieces for part in _count(piece, question))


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


def _count(batch: Batch, question: Question) -> Iterator[Tally]:
    if question.has_truth:
        return _count_predictions(batch, question)
    return _count_scores(batch, question)


def _count_scores(batch: Batch, question: Question) -> Iterator[Tally]:
    scores = batch.scores(question.skip_unlabelled, question.limits)
    if (blank := np.isnan(scores[0])).any():
        yield Tally(skipped=int(blank.sum()))
        batch, scores = batch.take(~blank), scores[:, ~blank]
    if len(batch):
        answers = Answers(question.losses(scores), of_numbers=batch.of_numbers)
        yield Tally(_add_up(batch, answers, {}, Spellings({}, {}), question))


def _count_predictions(batch: Batch, question: Question) -> Iterator[Tally]:
    column = batch.truth.columns[0]
    codes, spelled = read_labels(batch.truth.iloc[:, 0], question.exact)
    blank = np.array([not text.strip() for text in spelled])
    marks = np.array([is_missing_mark(text) for text in spelled])
    if is_accepted(column, question.accept):
        marks = blank
    if not marks.any():
        yield Tally(_match_and_add(batch, codes, spelled, question))
        return
    if blank.any() and not question.skip_unlabelled:
        rows = describe_missing(np.flatnonzero(blank[codes]), column, batch.place)
        raise ValueError(f"{rows} {_SKIP}")
    yield Tally(skipped=int(blank[codes].sum()))
    if len(plain := batch.take(~marks[codes])):
        yield from _count_predictions(plain, question)
    for code in np.flatnonzero(marks & ~blank):
        mark, marked = spelled[code], batch.take(codes == code)
        counts = _match_and_add(marked, np.zeros(len(marked), np.intp), [mark], question)
        yield Tally(marked={mark: counts}, marked_at={mark: marked.place(0)})


def _match_and_add(
    batch: Batch, codes: NDArray[np.intp], spelled: list[str], question: Question
) -> Counts:
    positive = question.positive if question.needs_positive else None
    labels = batch.models if question.given == "predictions" else batch.models.iloc[:, :0]
    matched = match(codes, spelled, labels, question.exact, positive)
    by_class = any(each.per_class for each in question.metrics)
    by_class |= question.counts_pairs and batch.group.shape[1] > 0
    keys = {"class": matched.truth} if by_class else {}
    if (rule := question.score_rule) is None:
        answers, answered = with_answers(matched.answers, matched.truth, labels, question)
        return _add_up(batch, answers, keys, matched.spellings, question, None, answered)
    scores = rule.read(batch.ranks_by, batch.place)
    answers = rule.answers(matched.answers, scores, batch.ranks_by)
    seen = matched.spellings
    if rule.cutoff is not None and question.given == "scores" and len(scores) <= MOST_MODELS:
        flags = (
            dict(zip(batch.models, answers.flagged, strict=True)) if positive is not None else {}
        )
        pairs = {
            name: count_pairs(answers.is_positive, "01", own, "01") for name, own in flags.items()
        }
        seen = replace(seen, pairs=pairs)
    answers, answered = with_answers(answers, matched.truth, labels, question)
    return _add_up(batch, answers, keys, seen, question, scores, answered)


def _row_sums(answers: Answers, models: Sequence[str], question: Question) -> dict[str, Sums]:
    """What each row adds to the sums of each metric. Those by class share the error's."""
    sums: dict[str, Sums] = {ERROR.name: row_sums(answers.wrong)}
    # With no positive label named, the last step refuses and lists the labels.
    if question.needs_positive and answers.is_positive is None:
        return sums
    for metric in (
        metric
        for metric in question.metrics
        if metric.loss and (metric.needs_positive or metric.scale or metric.needs_numbers)
    ):
        counted, losses = metric.score(answers)
        sums[metric.name] = row_sums(losses, counted)
    baseline = question.baseline_among(models)
    for metric in (metric for metric in question.differences if not metric.per_class):
        assert metric.base is not None
        assert baseline is not None
        counted, losses = metric.base.score(answers)
        sums[metric.name] = difference_sums(losses, counted, baseline)
    return sums


def _add_up(
    batch: Batch,
    answers: Answers,
    classes: Mapping[str, Coded],
    seen: Spellings,
    question: Question,
    scores: NDArray[np.float64] | None = None,
    answered: Answered | None = None,
) -> Counts:
    models = tuple(batch.models.columns)
    compared = question.compare and len(models) > 1 and question.baseline is None
    if compared and len(models) > MOST_COMPARED:
        raise ValueError(
            f"At most {MOST_COMPARED:,} models can be compared in pairs, got {len(models):,}. "
            "Pass --no-compare (compare=False in Python) to bound each on its own."
        )
    partitions = Partitions.of(list(batch.slices.columns), question.depth, question.cuts)
    levels = partitions.read(batch.slices, batch.place)
    if batch.group.shape[1]:
        question.terms.check_grouped(question.metrics, is_sliced=bool(levels))
    if levels and question.prevalence is not None:
        raise ValueError(
            "Each slice has a prevalence of its own. Audit one at a time, with --where and its "
            "--prevalence, or slice the sensitivity and specificity, which need none."
        )
    by_metric = _row_sums(answers, models, question)
    if batch.group.shape[1] and question.counts_pairs and answers.is_positive is not None:
        by_metric[ALARMS] = row_sums(answers.flagged & ~answers.is_positive)
    sums = {k: v for name, own in by_metric.items() for k, v in of_metric(name, own).items()}
    keys: dict[Any, Coded] = dict(classes)
    rule = None if answers.is_positive is None else question.score_rule
    sliced, crossed = None, None
    histograms: dict[Any, Histograms] = {}
    if batch.group.shape[1]:
        keys["group"] = read_names(batch, batch.group, 0)
        keys.update(levels)
    else:
        losses = by_metric[ERROR.name]
        in_bins: Sums = {}
        if rule and levels and CALIBRATION in question.metrics:
            by_bin = sums_by_bin(answers.is_positive, answers.probabilities, rule.bins)
            in_bins = of_metric(CALIBRATION.name, {"n": sums["n"], **by_bin})
        sliced = partitions.count(Totals(levels, {**sums, **in_bins})) if levels else None
        crossed = products(losses) if compared else None
        if affords_histograms(len(models), len(batch)):
            is_scored = not question.has_truth
            histograms = {
                name: histograms_of(own)
                for name, own in by_metric.items()
                if is_scored or (each := METRICS[name]).base or each.needs_scores or each.scale
            }
            for column in question.gap_columns(partitions.columns, len(models)):
                histograms |= _by_level(histograms, by_metric, column, levels[column])
    totals = Totals(keys, sums).by(*keys)
    _check_classes(totals)
    kept = None
    if rule and scores is not None:
        held = {name: key for name, key in (keys | levels).items() if name != "class"}
        kept = ScoreCounts.of(answers, scores, held, question.metrics, rule.bins)
    return Counts(
        models=models,
        truth=next(iter(batch.truth.columns), None),
        group=next(iter(batch.group.columns), None),
        partitions=partitions,
        totals=totals,
        sliced=sliced,
        crossed=crossed,
        histograms=histograms,
        pairs=answered.counted(levels) if answered and question.counts_pairs else {},
        spellings=seen,
        scores=kept,
    )


def _by_level(
    overall: Mapping[Any, Histograms], rows: Mapping[str, Sums], column: int, levels: Coded
) -> dict[Any, Histograms]:
    names = [name for name in rows if name in overall and not METRICS[name].base]
    occurring = np.flatnonzero(np.bincount(levels.codes)) if names else ()
    return {
        (name, column, levels.levels[code]): histograms_of(
            {key: sums[:, levels.codes == code] for key, sums in rows[name].items()}
        )
        for code in occurring
        for name in names
        if len(occurring) <= MOST_GAP_LEVELS
    }


def _check_classes(totals: Totals) -> None:
    if "class" in totals.keys and len(totals.keys["class"].levels) > MOST_LABELS:
        raise ValueError(
            f"Claims on classes take at most {MOST_LABELS:,} true labels. Ask for the error alone."
        )
