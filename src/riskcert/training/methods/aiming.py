"""Make a frozen model meet a largest error, a precision or a coverage, on the unread rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from riskcert.auditing.threshold.pilot import ScoredRows
from riskcert.auditing.threshold.search import search_threshold
from riskcert.certificate import CertificateError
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
from riskcert.training.protocols import Model
from riskcert.training.score_claims import with_score_claims
from riskcert.training.scoring import differ, held_out_claims, predictions, scored_claims
from riskcert.training.split.sample import Positions, Rows, Sample


def meet_aim(
    model: Model, sample: Sample, goal: Goal, training: Positions, certifying: Positions
) -> Outcome:
    aim = goal.aim
    assert aim is not None
    rows, outcome = sample.rows(certifying), Outcome(model, [], training, certifying)
    if not aim.makes_sets and not aim.abstains:
        outcome = _with_precision(outcome, sample, rows, goal, aim)
        return with_score_claims(outcome, model, sample, goal)
    predicted = predictions(model, rows)
    if aim.makes_sets:
        outcome = _with_sets(outcome, sample, rows, goal, aim)
    else:
        scored = ScoredRows(
            Abstaining(model).confidence(rows.X), differ(rows.y, predicted), rows.groups
        )
        found = search_threshold(scored, aim, goal.delta, sample.seed)
        predictor = Abstaining(model, found.threshold)
        outcome = replace(outcome, predictor=predictor, claims=found.claims, search=found.record)
    # The labels themselves are as they were, so the unread rows are still a test set for them.
    claims = [*outcome.claims, *held_out_claims(rows, predicted, model.classes_.tolist(), goal)]
    return with_score_claims(replace(outcome, claims=claims), model, sample, goal)


def meet_aim_again(predictor: Any, sample: Sample, goal: Goal, certifying: Positions) -> Outcome:
    """The outcome of a replay, which must arrive at the stored predictor."""
    if not isinstance(predictor, Abstaining | LabelSets | Thresholded):
        raise CertificateError("The certificate is about a threshold, and the model has none.")
    outcome = meet_aim(predictor.model, sample, goal, certifying[:0], certifying)
    stored, fresh = (
        each.cuts if isinstance(each, LabelSets) else each.threshold
        for each in (predictor, outcome.predictor)
    )
    if type(predictor) is not type(outcome.predictor) or not np.allclose(stored, fresh, 1e-9, 0):
        raise CertificateError("The recorded rows give another threshold than the model's.")
    return outcome


def _with_precision(outcome: Outcome, sample: Sample, rows: Rows, goal: Goal, aim: Aim) -> Outcome:
    scorer = Thresholded.around(outcome.predictor, goal.positive, sample.y)
    scored = ScoredRows(scorer.scores(rows.X), differ(rows.y, goal.positive), rows.groups)
    found = search_threshold(scored, aim, goal.delta, sample.seed)
    predictor = replace(scorer, threshold=found.threshold)
    tested = sample.rows(outcome.certifying[found.is_tested])
    # If no threshold passes, nothing is flagged: one more rule that the claims may be about.
    predicted, prove = predictor.predict_known(tested.X), partial(after_search, found.tried + 1)
    claims = [*found.claims, *held_out_claims(tested, predicted, predictor.known, goal, prove)]
    return replace(outcome, predictor=predictor, claims=claims, search=found.record)


def _with_sets(outcome: Outcome, sample: Sample, rows: Rows, goal: Goal, aim: Aim) -> Outcome:
    model, labels = outcome.predictor, np.unique(sample.y)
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
