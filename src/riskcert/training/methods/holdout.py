"""Learn from the front of the shuffled sample, then score the unread rest once."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from riskcert.auditing.confusion import of_predictions
from riskcert.auditing.threshold.draw import one_row_per_group
from riskcert.certificate import Certificate, CertificateError, Claim, Family
from riskcert.certificate.theorems.held_out import BINOMIAL
from riskcert.training.goal import Goal
from riskcert.training.methods.aiming import meet_aim, meet_aim_again
from riskcert.training.methods.decided import Decided, aimed
from riskcert.training.methods.operating import set_threshold
from riskcert.training.methods.outcome import Outcome
from riskcert.training.methods.thresholded import Thresholded, check_scores
from riskcert.training.protocols import Learner, Model, Predictor
from riskcert.training.score_claims import with_score_claims
from riskcert.training.scoring import held_out_claims, predictions
from riskcert.training.split.adaptive import train_adaptively
from riskcert.training.split.sample import Positions, Reader, Sample


def train(learner: Learner, sample: Sample, goal: Goal) -> Outcome:
    if sample.groups is not None:
        goal.terms.check_grouped(list(goal.shares))
    model, training, certifying = fit_on_front(learner, sample, goal)
    if goal.aim or goal.target or any(metric.needs_scores for metric in goal.shares):
        check_scores(model, sample.rows(training).X)
    if goal.aim is not None:
        return meet_aim(model, sample, goal, training, certifying)
    if goal.target is not None:
        return set_threshold(model, sample, goal, training, certifying)
    decided = aimed(model, learner, sample.rows(training), goal)
    return _scored(decided, sample, goal, training, certifying)


def recount(
    predictor: Any, learner: Learner, sample: Sample, goal: Goal, certificate: Certificate
) -> Sequence[Claim | Family]:
    certifying = recorded_rest(sample, certificate)
    if goal.aim is not None:
        return _recounted(meet_aim_again(predictor, sample, goal, certifying), certificate)
    if goal.target is None:
        return _recounted(_scored(predictor, sample, goal, certifying[:0], certifying), certificate)
    if not isinstance(predictor, Thresholded):
        raise CertificateError("The certificate is about a threshold, and the model has none.")
    if any(claim.theorem == BINOMIAL.name for claim in certificate.singles):
        # Such a claim counts rows. With groups, version 0.1.0 made it of one random row from each.
        certifying = one_row_per_group(certifying, sample.groups, sample.seed)
        sample = replace(sample, groups=None)
    outcome = set_threshold(predictor.model, sample, goal, certifying[:0], certifying)
    assert isinstance(outcome.predictor, Thresholded)
    if not math.isclose(outcome.predictor.threshold, predictor.threshold, rel_tol=1e-9):
        raise CertificateError("The recorded rows give another threshold than the model's.")
    return _recounted(outcome, certificate)


def _recounted(outcome: Outcome, certificate: Certificate) -> list[Claim | Family]:
    record = certificate.record
    recorded = record.scores, record.search, record.sets
    if (outcome.scores, outcome.search, outcome.sets) != recorded:
        raise CertificateError("The certificate records other scores than a replay gives.")
    if record.counts and list(record.counts.confusion) != list(outcome.confusion):
        raise CertificateError(
            "The certificate records another confusion table than a replay gives."
        )
    return [*outcome.claims, *outcome.families]


def fit_on_front(
    learner: Learner, sample: Sample, goal: Goal
) -> tuple[Model, Positions, Positions]:
    """A frozen model, the rows that were read to make it, and the rows that were not."""
    reader = Reader(sample)
    model = train_adaptively(learner, reader, goal, sample.seed)
    training = sample.positions(0, reader.units_read)
    learner.check(model, sample.rows(training).X)
    return model, training, sample.positions(reader.units_read)


def recorded_rest(sample: Sample, certificate: Certificate) -> Positions:
    """The recorded certifying rows, which must be all that the seed's shuffle leaves unread."""
    recorded = certificate.record.rows
    training = [row for row in recorded.training or () if row < len(sample.y)]
    units_read = sample.units_in(np.array(training, dtype=np.intp))
    front, rest = sample.positions(0, units_read), sample.positions(units_read)
    if recorded.training != sorted(front.tolist()) or recorded.certifying != sorted(rest.tolist()):
        order = (
            "ordered by time" if certificate.record.period else f"shuffled by seed {sample.seed}"
        )
        raise CertificateError(f"The recorded rows are not a split of the table as {order}.")
    return rest


def _scored(
    model: Predictor, sample: Sample, goal: Goal, training: Positions, certifying: Positions
) -> Outcome:
    rows = sample.rows(certifying)
    predicted = predictions(model, rows)
    claims = list(held_out_claims(rows, predicted, model.classes_.tolist(), goal))
    table = of_predictions(rows.y, predicted)
    outcome = Outcome(model, claims, training, certifying, confusion=table)
    scorer = model.model if isinstance(model, Decided) else model
    outcome = with_score_claims(outcome, scorer, sample, goal)
    claims = [goal.terms.on_asked_sides(claim, goal.delta) for claim in outcome.claims]
    return replace(outcome, claims=claims)
