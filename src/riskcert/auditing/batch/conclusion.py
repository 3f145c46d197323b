"""The last step of an audit: check what only all rows can tell, and issue the certificate."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from riskcert.auditing.batch.counts import Counts
from riskcert.auditing.batch.gaps import Gaps
from riskcert.auditing.batch.proving import Prover
from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.row_counts import row_counts
from riskcert.auditing.batch.slices import MOST_MEASUREMENTS
from riskcert.auditing.batch.tally import Tally
from riskcert.auditing.labels.proving import check_labels, mix_of
from riskcert.auditing.matching import SCORE_HINT, key_reader
from riskcert.certificate import Certificate, Family
from riskcert.certificate.evidence import MOST_ROWS
from riskcert.certificate.metrics import ERROR, NUMERIC_METRICS
from riskcert.certificate.records import AuditRecord, SampleRecord
from riskcert.tabular.cells import as_numbers, spell
from riskcert.tabular.frames import listing
from riskcert.tabular.labels import find_positive
from riskcert.tabular.values import accept_option


def conclude(tally: Tally, question: Question) -> Certificate:
    counts, skipped, doubtful = tally.settle(question)
    if counts.rows > MOST_ROWS:
        raise ValueError(f"An audit takes at most {MOST_ROWS:,} rows, got {counts.rows:,}.")
    if counts.truth is not None:
        counts.spellings.check(counts.truth, question.exact)
        counts.spellings.check_vocabulary()
    positive = _positive(counts, question) if question.needs_positive else None
    check_labels(counts, question)
    prover = Prover(counts.tidied(question.accept), question)
    families = list(prover.families())
    gaps = Gaps.of(prover)
    singles = [question.terms.on_asked_sides(claim, question.delta) for claim in prover.singles()]
    singles += [*prover.singles_at_levels(), *gaps.claims()]
    baseline = question.baseline_among(counts.models)
    given: Any = question.given
    # The sign of a compared score must not turn on whether all its values happen to be 0 or 1.
    is_mean = question.range or (given == "correct" and baseline is not None)
    is_mean = is_mean or np.any(counts.totals.sums.get("fractional", 0))
    record = AuditRecord(
        sample=SampleRecord(rows=counts.rows, groups=prover.of_means.groups),
        notes=[
            *_notes(counts, skipped, doubtful, question),
            *_hints_on_cuts(families),
            *gaps.notes,
        ],
        fractional=given if is_mean and not question.measures else None,
        range=question.range,
        measures=question.measures,
        baseline=None if baseline is None else counts.models[baseline],
        references=gaps.references,
        positive=positive,
        terms=question.terms,
        mix=mix_of(counts, question, positive),
        counts=row_counts(counts, question, skipped, positive),
        scores=prover.of_scores.record() if counts.scores else None,
    )
    return Certificate.issue("audit", question.delta, singles, families, record)


def _positive(counts: Counts, question: Question) -> str:
    classes = counts.spellings.classes(question.exact)
    found = find_positive(classes.values(), question.positive)
    if key_reader(question.exact)(question.positive) not in classes:
        raise ValueError(
            f"With exact matching, spell the positive label {found!r}, "
            f"not {spell(question.positive)!r}."
        )
    return found


def _hints_on_cuts(families: list[Family]) -> Iterator[str]:
    """Whole numbers may be codes, so many of them are allowed where measurements are refused."""
    sliced = (family for family in families if family.metric in (ERROR.name, *NUMERIC_METRICS))
    slicing = next((family.slicing for family in sliced), None)
    for name, levels in zip(slicing.columns, slicing.levels, strict=True) if slicing else ():
        if (numbers := np.isfinite(as_numbers(levels)).sum()) > MOST_MEASUREMENTS:
            yield (
                f"Each of the {numbers:,} numbers in column {name!r} is a slice of its own. For "
                f"ranges, give cut points, as in --slice {name}:40,60 (cuts= in Python)."
            )


def _notes(counts: Counts, skipped: int, doubtful: set[str], question: Question) -> Iterator[str]:
    seen = counts.spellings
    if skipped:
        unit = "item" if question.is_long else "row"
        yield (
            f"{unit.title()}s left out for want of a label: {skipped:,}. The bounds speak for such "
            f"{unit}s only if a label's absence is unrelated to how hard the {unit} is."
        )
    if doubtful:
        yield (
            f"Taken for a missing label: {listing(sorted(doubtful))}. If that is a label, pass "
            f"{accept_option(str(counts.truth))}."
        )
    if question.has_scores and len(set(map(key_reader(question.exact), seen.true))) > 2:
        yield "For the scores, every label but the positive one counts as negative."
    for name in seen.graded_columns()[:1]:
        yield f"Column {name!r} predicts several numbers that are no true label. {SCORE_HINT}"
    if blank := sum(seen.blanks().values()):
        costing = ", at the highest cost for its true label" * bool(question.cost)
        yield f"Blank predictions, each counted as wrong{costing}: {blank:,}."
    if respelled := seen.respelled(question.exact):
        yield (
            f"Predictions matched to a label that is spelled differently, such as 1.0 to 1 or yes "
            f"to Yes: {respelled:,}. Exact matching (--exact) counts them as wrong."
        )
