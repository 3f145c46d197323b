"""Learn from the front of the shuffled sample, then score the unread rest once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskcert.auditing.confusion import of_predictions
from riskcert.auditing.threshold.draw import one_row_per_group
from riskcert.certificate import Certificate, CertificateError, Claim, Family
from riskcert.certificate.theorems.held_out import BINOMIAL
from riskcert.training.goal import Goal
from riskcert.training.methods.aiming import meet_aim
from riskcert.training.methods.decided import aimed
from riskcert.training.methods.operating import set_threshold
from riskcert.training.methods.outcome import Outcome
from riskcert.training.methods.thresholded import check_scores
from riskcert.training.protocols import Classifier, Learner, LearnerOf, M_co, Predictor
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
    if not (goal.aim or goal.target):
        model = aimed(model, learner, sample.rows(training), goal)
    return _certified(model, sample, goal, training, certifying)


def recount(
    predictor: Classifier, learner: Learner, sample: Sample, goal: Goal, certificate: Certificate
) -> Sequence[Claim | Family]:
    certifying, model = recorded_rest(sample, certificate), predictor
    if goal.aim or goal.target:
        if not predictor.cut_offs:
            raise CertificateError("The certificate is about a threshold, and the model has none.")
        model = predictor.base
    if goal.target and any(claim.theorem == BINOMIAL.name for claim in certificate.singles):
        # Such a claim counts rows. With groups, version 0.1.0 made it of one random row from each.
        certifying = one_row_per_group(certifying, sample.groups, sample.seed)
        sample = replace(sample, groups=None)
    outcome = _certified(model, sample, goal, certifying[:0], certifying)
    if not cut_alike(outcome.predictor, predictor, 1e-9):
        raise CertificateError("The recorded rows give another threshold than the model's.")
    record = certificate.record
    recorded = record.scores, record.search, record.sets
    if (outcome.scores, outcome.search, outcome.sets) != recorded:
        raise CertificateError("The certificate records other scores than a replay gives.")
    if record.counts and list(record.counts.confusion) != list(outcome.confusion):
        raise CertificateError(
            "The certificate records another confusion table than a replay gives."
        )
    return [*outcome.claims, *outcome.families]


def cut_alike(fresh: Predictor, stored: Predictor, rounding: float) -> bool:
    """Whether a replay has set the stored limits, on the same things."""
    new, old = fresh.cut_offs, stored.cut_offs
    return new.keys() == old.keys() and all(np.allclose(new[k], old[k], rounding, 0) for k in old)


def fit_on_front(
    learner: LearnerOf[M_co], sample: Sample, goal: Goal
) -> tuple[M_co, Positions, Positions]:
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


def _certified(
    model: Classifier, sample: Sample, goal: Goal, training: Positions, certifying: Positions
) -> Outcome:
    certify = meet_aim if goal.aim else set_threshold if goal.target else _scored
    outcome = certify(model, sample, goal, training, certifying)
    outcome = with_score_claims(outcome, model, sample, goal)
    claims = [goal.terms.on_asked_sides(claim, goal.delta) for claim in outcome.claims]
    return replace(outcome, claims=claims)


def _scored(
    model: Classifier, sample: Sample, goal: Goal, training: Positions, certifying: Positions
) -> Outcome:
    rows = sample.rows(certifying)
    predicted = predictions(model, rows)
    claims = list(held_out_claims(rows, predicted, model.classes_.tolist(), goal))
    table = of_predictions(rows.y, predicted)
    return Outcome(model, claims, training, certifying, confusion=table)
