"""Claims about a frozen classifier's scores, from rows that it has not seen."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert._util.row_by_row import check_row_by_row
from riskcert.auditing.threshold.draw import one_row_per_group
from riskcert.certificate import Claim
from riskcert.certificate.calibration import TENTHS, Binned, rates_in_bins
from riskcert.certificate.evidence import evidence
from riskcert.certificate.metrics import AUC, BRIER, CALIBRATION
from riskcert.certificate.plans import FOR_BINS
from riskcert.certificate.ranking import Ranking
from riskcert.certificate.records import ScoreRecord
from riskcert.training.goal import Goal
from riskcert.training.methods.outcome import Outcome
from riskcert.training.methods.thresholded import Thresholded
from riskcert.training.scoring import differ
from riskcert.training.split.sample import Rows, Sample

# Probabilities in single precision may pass 1 by this much.
_ROUNDING = 1e-6


def with_score_claims(outcome: Outcome, model: Any, sample: Sample, goal: Goal) -> Outcome:
    """A threshold leaves the scores as they are, so these claims pay nothing for one."""
    shares = {metric: share for metric, share in goal.shares.items() if metric.needs_scores}
    if not shares:
        return outcome
    rows, seen = sample.rows(outcome.certifying), sample.rows(outcome.training).X
    is_positive = ~differ(rows.y, goal.positive)
    drawn = one_row_per_group(np.arange(len(rows.y)), rows.groups, sample.seed)
    proofs, families, curves = {}, [], []
    if AUC in shares:
        scores = _scorer(model, goal.positive)
        check_row_by_row(scores, seen)
        ranking = Ranking.of(is_positive[drawn], scores(rows.X)[drawn])
        proofs[AUC], curves = ranking.evidence(), [ranking.curve(None)]
    if shares.keys() - {AUC}:
        by_class = _probabilities(model, rows)
        check_row_by_row(lambda X: np.max(model.predict_proba(X), axis=1), seen)
        of_positive = by_class[:, ~differ(model.classes_, goal.positive)].sum(axis=1)
    if BRIER in shares:
        if goal.positive is None:
            losses = _half_sum_of_squares(by_class, rows.y, model.classes_)
        else:
            losses = (of_positive - is_positive) ** 2
        proofs[BRIER] = evidence(losses, rows.groups)
    if CALIBRATION in shares:
        binned = Binned.of(is_positive[drawn], of_positive[drawn], TENTHS)
        proofs[CALIBRATION] = binned.evidence()
        families = [rates_in_bins([binned], [None], goal.delta, shares[CALIBRATION] * FOR_BINS)]
        shares[CALIBRATION] *= 1 - FOR_BINS
    claims = [
        Claim.prove(metric.name, *proofs[metric], delta=goal.delta, share=share)
        for metric, share in shares.items()
    ]
    record = ScoreRecord()
    if goal.positive is not None:
        positives, negatives = int(is_positive.sum()), int((~is_positive).sum())
        record = ScoreRecord(positives=positives, negatives=negatives, curves=curves)
    return replace(
        outcome,
        claims=[*outcome.claims, *claims],
        families=[*outcome.families, *families],
        scores=record,
    )


def _scorer(model: Any, positive: Any) -> Callable[[Any], NDArray[np.float64]]:
    if not hasattr(model, "predict_proba") and not hasattr(model, "decision_function"):
        raise ValueError(
            "The AUC needs an estimator with predict_proba or decision_function. Of labels alone, "
            "claim the sensitivity and the specificity."
        )
    return Thresholded(model, positive, spare=None).scores


def _probabilities(model: Any, rows: Rows) -> NDArray[np.float64]:
    if not hasattr(model, "predict_proba"):
        raise ValueError(
            "The Brier score and calibration need an estimator with predict_proba. Wrap yours in "
            "CalibratedClassifierCV, or claim the auc."
        )
    shape = len(rows.y), len(model.classes_)
    found = np.asarray(model.predict_proba(rows.X), float) if len(rows.y) else np.zeros(shape)
    is_valid = found.shape == shape and np.all(found >= -_ROUNDING)
    if not is_valid or not np.all(found.sum(axis=1) <= 1 + _ROUNDING * shape[1]):
        raise ValueError(
            "The estimator's predict_proba must give each class a number from 0 to 1, with a sum "
            "of at most 1, but did not on every row. Mend it, or claim the auc."
        )
    return found.clip(0, 1)


def _half_sum_of_squares(
    by_class: NDArray[np.float64], y: NDArray[Any], classes: NDArray[Any]
) -> NDArray[np.float64]:
    """A label that the model does not know has the probability 0."""
    is_true = ~differ(y[:, None], classes[None])
    squares = ((by_class - is_true) ** 2).sum(axis=1) + ~is_true.any(axis=1)
    return np.asarray(np.minimum(squares / 2, 1.0))
