"""From one batch of labelled rows to its counts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.batch.counts import Counts
from riskcert.auditing.batch.names import read_names
from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.rows import Batch
from riskcert.auditing.batch.slices import MOST_GAP_LEVELS, Partitions
from riskcert.auditing.confusion import MOST_MODELS, count_pairs
from riskcert.auditing.labels.counts import ALARMS, Answered
from riskcert.auditing.matching import Spellings, match
from riskcert.auditing.scores.counts import ScoreCounts, sums_for_slices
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
from riskcert.certificate.metrics import ERROR, METRICS, Answers

MOST_COMPARED = 2_000


def count_losses(batch: Batch, scores: NDArray[np.float64], question: Question) -> Counts:
    answers = Answers(question.losses(scores), of_numbers=batch.of_numbers)
    return _add_up(batch, answers, {}, Spellings({}, {}), question)


def count_predictions(
    batch: Batch, codes: NDArray[np.intp], spelled: list[str], question: Question
) -> Counts:
    """The true labels are given as ``codes``, which are positions in ``spelled``."""
    positive = question.positive if question.needs_positive else None
    labels = batch.models if question.given == "predictions" else batch.models.iloc[:, :0]
    matched = match(codes, spelled, labels, question.exact, positive)
    answers, seen = matched.answers, matched.spellings
    if rule := question.score_rule:
        scores = rule.read(batch.ranks_by, batch.place)
        answers = rule.answers(answers, scores, batch.ranks_by)
        if rule.cutoff is not None and positive is not None and len(scores) <= MOST_MODELS:
            flags = zip(batch.models, answers.flagged, strict=True)
            pairs = {name: count_pairs(answers.is_positive, "01", own, "01") for name, own in flags}
            seen = replace(seen, pairs=pairs)
    answered = None
    if question.counts_pairs or question.cost:
        answered = Answered.of(matched.truth, labels, answers, question)
        answers = answers._replace(costs=question.cost and answered.costs(question))
    by_class = any(each.per_class for each in question.metrics)
    by_class |= question.counts_pairs and not batch.group.columns.empty
    keys = {"class": matched.truth} if by_class else {}
    return _add_up(batch, answers, keys, seen, question, answered)


def _add_up(
    batch: Batch,
    answers: Answers,
    classes: Mapping[str, Coded],
    seen: Spellings,
    question: Question,
    answered: Answered | None = None,
) -> Counts:
    models, is_grouped = tuple(batch.models.columns), not batch.group.columns.empty
    is_paired = question.compares and len(models) > 1 and question.baseline is None
    if is_paired and len(models) > MOST_COMPARED:
        raise ValueError(
            f"At most {MOST_COMPARED:,} models can be compared in pairs, got {len(models):,}. "
            "Pass --no-compare (compare=False in Python) to bound each on its own."
        )
    partitions = Partitions.of(list(batch.slices.columns), question.depth, question.cuts)
    with_gaps = question.gap_columns(partitions.columns, len(models))
    levels = partitions.read(batch.slices, batch.place)
    _check_terms(question, is_grouped=is_grouped, is_sliced=bool(levels))
    by_metric = _row_sums(answers, models, question)
    if is_grouped and question.counts_pairs and answers.is_positive is not None:
        by_metric[ALARMS] = row_sums(answers.flagged & ~answers.is_positive)
    sums = {k: v for name, own in by_metric.items() for k, v in of_metric(name, own).items()}
    keys: dict[Any, Coded] = dict(classes)
    sliced, histograms, kept = None, {}, None
    rule = None if answers.scores is None else question.score_rule
    if is_grouped:
        keys["group"] = read_names(batch, batch.group, 0)
        keys.update(levels)
    else:
        if levels:
            of_scores = sums_for_slices(answers, rule) if rule else {}
            sliced = partitions.count(Totals(levels, {**sums, **of_scores}))
        if affords_histograms(len(models), len(batch)):
            histograms = _histograms(by_metric, {at: levels[at] for at in with_gaps}, question)
    if rule:
        held = {name: key for name, key in (keys | levels).items() if name != "class"}
        kept = ScoreCounts.of(answers, held, rule)
    return Counts(
        models=models,
        truth=next(iter(batch.truth.columns), None),
        group=next(iter(batch.group.columns), None),
        partitions=partitions,
        totals=Totals(keys, sums).by(*keys),
        sliced=sliced,
        crossed=products(by_metric[ERROR.name]) if is_paired and not is_grouped else None,
        histograms=histograms,
        pairs=answered.counted(levels) if answered and question.counts_pairs else {},
        spellings=seen,
        scores=kept,
    )


def _check_terms(question: Question, *, is_grouped: bool, is_sliced: bool) -> None:
    if is_grouped:
        question.terms.check_grouped(question.metrics, is_sliced=is_sliced)
    if is_sliced and question.prevalence is not None:
        raise ValueError(
            "Each slice has a prevalence of its own. Audit one at a time, with --where and its "
            "--prevalence, or slice the sensitivity and specificity, which need none."
        )


def _row_sums(answers: Answers, models: Sequence[str], question: Question) -> dict[str, Sums]:
    """What each row adds to the sums of each metric. Those by class share the error's."""
    sums: dict[str, Sums] = {ERROR.name: row_sums(answers.wrong)}
    # With no positive label named, the last step refuses and lists the labels.
    if question.needs_positive and answers.is_positive is None:
        return sums
    for metric in question.metrics:
        if metric.loss and (metric.needs_positive or metric.scale or metric.needs_numbers):
            counted, losses = metric.score(answers)
            sums[metric.name] = row_sums(losses, counted)
    baseline = question.baseline_among(models)
    for metric in (metric for metric in question.differences if not metric.per_class):
        assert metric.base is not None
        assert baseline is not None
        counted, losses = metric.base.score(answers)
        sums[metric.name] = difference_sums(losses, counted, baseline)
    return sums


def _histograms(
    by_metric: Mapping[str, Sums], columns: Mapping[int, Coded], question: Question
) -> dict[Any, Histograms]:
    """Of each metric whose losses may be fractions: on all rows, and at these columns' levels."""
    found: dict[Any, Histograms] = {}
    for name, rows in by_metric.items():
        metric = METRICS[name]
        if question.has_truth and not (metric.base or metric.needs_scores or metric.scale):
            continue
        found[name] = histograms_of(rows)
        for column, levels in () if metric.base else columns.items():
            occurring = np.flatnonzero(np.bincount(levels.codes))
            for code in occurring if len(occurring) <= MOST_GAP_LEVELS else ():
                own = {key: sums[:, levels.codes == code] for key, sums in rows.items()}
                found[name, column, levels.levels[code]] = histograms_of(own)
    return found
