"""Set a frozen model's threshold on the unread rows, and certify what follows from it."""

from dataclasses import replace
from functools import partial

from riskcert.auditing.confusion import at_cut_off
from riskcert.auditing.threshold.band import roc_band
from riskcert.auditing.threshold.point import operating_point, rows_after_threshold
from riskcert.certificate.evidence import after_threshold
from riskcert.tabular.values import value_of
from riskcert.training.goal import BAND_SHARE, Goal
from riskcert.training.methods.outcome import Outcome
from riskcert.training.methods.thresholded import Thresholded
from riskcert.training.protocols import Classifier
from riskcert.training.scoring import differ, held_out_claims
from riskcert.training.split.sample import Positions, Sample


def set_threshold(
    model: Classifier, sample: Sample, goal: Goal, training: Positions, certifying: Positions
) -> Outcome:
    assert goal.target is not None
    rows, scorer = sample.rows(certifying), Thresholded.around(model, goal.positive, sample.y)
    is_positive, scores = ~differ(rows.y, goal.positive), scorer.scores(rows.X)

    point = operating_point(
        is_positive, scores, goal.target, goal.delta, goal.threshold_share, rows.groups, sample.seed
    )
    band = roc_band(is_positive, scores, goal.delta, BAND_SHARE, rows.groups, sample.seed)
    predictor = replace(scorer, threshold=point.threshold)

    is_left, candidates = rows_after_threshold(point.row, rows.units)
    rest = sample.rows(certifying[is_left])
    predicted, prove = predictor.predict_known(rest.X), partial(after_threshold, candidates)
    claims = [*point.claims, *held_out_claims(rest, predicted, predictor.known, goal, prove)]
    table = at_cut_off(None, value_of(goal.positive), is_positive, scores >= point.threshold)
    return Outcome(
        predictor,
        claims,
        training,
        certifying,
        families=list(band),
        operating_point=point.record(goal.positive),
        confusion=[table],
    )
