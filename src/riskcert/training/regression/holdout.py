"""Learn a number from the front of the shuffled sample, then size the intervals on the rest.

The rest moves neither the predictions nor the shape of the intervals, so it is also a test set for
the claims on the size of the errors.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from riskcert.certificate import Certificate, CertificateError, Claim
from riskcert.certificate.coverage import coverage_claim, least_cut
from riskcert.certificate.metrics import COVERAGE, MAE
from riskcert.certificate.metrics.numbers import outside
from riskcert.certificate.shares import delta_for
from riskcert.training.methods.holdout import cut_alike, fit_on_front, recorded_rest
from riskcert.training.methods.outcome import Outcome
from riskcert.training.regression.goal import RegressionGoal
from riskcert.training.regression.intervals import Intervals, Tolerant
from riskcert.training.regression.learner.estimator import NumberLearner
from riskcert.training.regression.scoring import check_recorded, observations
from riskcert.training.scoring import evidence_for
from riskcert.training.split.sample import Positions, Rows, Sample


def train(learner: NumberLearner, sample: Sample, goal: RegressionGoal) -> Outcome:
    model, training, certifying = fit_on_front(replace(learner, level=goal.coverage), sample, goal)
    if goal.coverage is None:
        return _scored(Tolerant(model, goal.tolerance), sample, training, certifying, goal)
    intervals = Intervals.around(
        model, sample.y[training], sample.units_in(training), goal.coverage
    )
    return _scored(intervals, sample, training, certifying, goal)


def recount(
    predictor: Intervals | Tolerant,
    learner: NumberLearner,
    sample: Sample,
    goal: RegressionGoal,
    certificate: Certificate,
) -> list[Claim]:
    certifying = recorded_rest(sample, certificate)
    training = sample.positions(0, sample.units - sample.units_in(certifying))
    if ("reach" in predictor.cut_offs) != bool(goal.coverage):
        raise CertificateError("The certificate and the model differ in having intervals.")
    again = _scored(predictor, sample, training, certifying, goal)
    if not cut_alike(again.predictor, predictor, 1e-6):
        raise CertificateError("The recorded rows give other intervals than the model's.")
    assert again.regression is not None
    check_recorded(certificate, again.regression)
    return again.claims


def _scored(
    predictor: Intervals | Tolerant,
    sample: Sample,
    training: Positions,
    certifying: Positions,
    goal: RegressionGoal,
) -> Outcome:
    rows, known = sample.rows(certifying), sample.y[training]
    if MAE in goal.shares and goal.cap is None:
        goal = replace(goal, cap=_cap_for(known))
    claims, ends = [], None
    if goal.coverage is None:
        predicted = predictor.predict(rows.X)
    else:
        predicted, reach = predictor.predict_with_reach(rows.X)
        share, scores = goal.shares[COVERAGE], predictor.scores(rows.y, predicted, reach)
        cut = least_cut(scores, rows.groups, goal.coverage, delta_for(goal.delta, share))
        predictor = predictor.at(cut)
        # Counted on the very ends that users get, so no rounding stands between them and the claim.
        ends = predictor.ends(predicted, reach)
        missed = outside(rows.y, *ends.T)
        claims.append(
            coverage_claim(
                missed, rows.groups, level=goal.coverage, cut=cut, delta=goal.delta, share=share
            )
        )
    claims += _on_errors(rows, predicted, goal)
    seen = observations(rows, predicted, ends, known, goal)
    return Outcome(predictor, claims, training, certifying, regression=seen)


def _on_errors(rows: Rows, predicted: np.ndarray, goal: RegressionGoal) -> Iterator[Claim]:
    for metric, share in goal.shares.items():
        if limit := metric.limit:
            value = getattr(goal, limit.option)
            theorem, fields = evidence_for(goal, limit.loss(rows.y, predicted, value), rows.groups)
            fields[limit.option] = value
            yield Claim.prove(metric.name, theorem, fields, delta=goal.delta, share=share)


def _cap_for(y: np.ndarray) -> float:
    """A round number that few training values lie further than from their median."""
    gaps = np.abs(y - np.median(y))
    return float(f"{np.quantile(gaps, 0.95) or gaps.max() or 1:.2g}")
