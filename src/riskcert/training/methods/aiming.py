"""Make a frozen model meet a largest error, a precision or a coverage, on the unread rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from riskcert.auditing.threshold.pilot import ScoredRows
from riskcert.auditing.threshold.search import search_threshold
from riskcert.certificate.aims import Aim
from riskcert.certificate.coverage import coverage_claim, least_cut
from riskcert.certificate.evidence import after_search
from riskcert.certificate.metrics import CLASS_ERROR, ERROR
from riskcert.certificate.records import SetSizes
from riskcert.certificate.shares import delta_for
from riskcert.training.goal import Goal
from riskcert.training.methods.abstaining import Abstaining, LabelSets
from riskcert.training.methods.outcome import Outcome
from riskcert.training.methods.thresholded import Thresholded
from riskcert.training.protocols import Classifier
from riskcert.training.scoring import differ, held_out_claims, predictions, scored_claims
from riskcert.training.split.sample import Positions, Rows, Sample


def meet_aim(
    model: Classifier, sample: Sample, goal: Goal, training: Positions, certifying: Positions
) -> Outcome:
    aim = goal.aim
    assert aim is not None
    outcome = Outcome(model, [], training, certifying)
    if not aim.makes_sets and not aim.abstains:
        return _with_precision(outcome, model, sample, goal, aim)
    rows = sample.rows(certifying)
    predicted = predictions(model, rows)
    if aim.makes_sets:
        outcome = _with_sets(outcome, model, np.unique(sample.y), rows, goal, aim)
    else:
        scored = ScoredRows(
            Abstaining(model).confidence(rows.X), differ(rows.y, predicted), rows.groups
        )
        found = search_threshold(scored, aim, goal.delta, sample.seed)
        predictor = Abstaining(model, found.threshold)
        outcome = replace(outcome, predictor=predictor, claims=found.claims, search=found.record)
    # The labels themselves are as they were, so the unread rows are still a test set for them.
    claims = [*outcome.claims, *held_out_claims(rows, predicted, model.classes_.tolist(), goal)]
    return replace(outcome, claims=claims)


def _with_precision(
    outcome: Outcome, model: Classifier, sample: Sample, goal: Goal, aim: Aim
) -> Outcome:
    rows = sample.rows(outcome.certifying)
    scorer = Thresholded.around(model, goal.positive, sample.y)
    scored = ScoredRows(scorer.scores(rows.X), differ(rows.y, goal.positive), rows.groups)
    found = search_threshold(scored, aim, goal.delta, sample.seed)
    predictor = replace(scorer, threshold=found.threshold)
    tested = sample.rows(outcome.certifying[found.is_tested])
    # If no threshold passes, nothing is flagged: one more rule that the claims may be about.
    predicted, prove = predictor.predict_known(tested.X), partial(after_search, found.tried + 1)
    claims = [*found.claims, *held_out_claims(tested, predicted, predictor.known, goal, prove)]
    return replace(outcome, predictor=predictor, claims=claims, search=found.record)


def _with_sets(
    outcome: Outcome, model: Classifier, labels: np.ndarray, rows: Rows, goal: Goal, aim: Aim
) -> Outcome:
    sets, claims = LabelSets(model, labels, np.full(len(labels), np.inf)), []
    misfits, truth = sets.misfits(rows.X), np.searchsorted(labels, rows.y)
    own, known = misfits[np.arange(len(truth)), truth], model.classes_.tolist()
    by_class = CLASS_ERROR in goal.shares
    # The rows and shares are those of a claim on the error, overall or for each class.
    parts = scored_claims(CLASS_ERROR if by_class else ERROR, rows.y, rows.y, None, known)
    listed = sorted({*known, *rows.y.tolist()}) if by_class else [labels]
    for label, (about, _, slice, part) in zip(listed, parts, strict=True):
        share = aim.shares[aim.metric] * part
        groups = None if rows.groups is None else rows.groups[about]
        spent = delta_for(goal.delta, share)
        cut = least_cut(own[about], groups, aim.level, spent) if spent else np.inf
        sets.cuts[np.searchsorted(labels, label)] = cut
        # Even the widest set lacks the labels that the table lacks, so it proves nothing overall.
        share *= by_class or cut < np.inf
        settings: dict[str, Any] = {"level": aim.level, "delta": goal.delta, "slice": slice}
        claims.append(coverage_claim(own[about] > cut, groups, cut=cut, share=share, **settings))
    sizes = np.bincount((misfits <= sets.cuts).sum(axis=1), minlength=2).tolist()
    return replace(outcome, predictor=sets, claims=claims, sets=SetSizes(rows_by_size=sizes))
