"""Claims about a frozen classifier's scores, from rows that it has not seen."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.threshold.draw import one_row_per_group
from riskcert.certificate import Claim
from riskcert.certificate.evidence import evidence
from riskcert.certificate.metrics import Answers
from riskcert.certificate.metrics.calibration import TENTHS
from riskcert.certificate.records import ScoreRecord
from riskcert.certificate.summaries import curves, rates_in_bins
from riskcert.training.goal import Goal
from riskcert.training.methods.outcome import Outcome
from riskcert.training.methods.thresholded import Thresholded
from riskcert.training.protocols import Classifier
from riskcert.training.scoring import differ
from riskcert.training.split.sample import Rows, Sample

# Probabilities in single precision may pass 1 by this much.
_ROUNDING = 1e-6


def with_score_claims(outcome: Outcome, model: Classifier, sample: Sample, goal: Goal) -> Outcome:
    """A threshold leaves the scores as they are, so these claims pay nothing for one."""
    shares = {metric: share for metric, share in goal.shares.items() if metric.needs_scores}
    if not shares:
        return outcome
    rows = sample.rows(outcome.certifying)
    answers = _answers(model, rows, goal.positive, {metric.reads for metric in shares})
    drawn = one_row_per_group(np.arange(len(rows.y)), rows.groups, sample.seed)
    claims, families, found = list(outcome.claims), list(outcome.families), []
    for metric, share in shares.items():
        if metric.joint:
            scores = metric.scores_in(answers)[drawn]
            summary = metric.joint.summary(answers.is_positive[drawn], scores, TENTHS)
            families += rates_in_bins([summary], [None], goal.delta, share)
            found += curves([summary], [None])
            proof = summary.evidence()
        else:
            proof = evidence(metric.score(answers)[1], rows.groups)
        share *= metric.own_part
        claims.append(Claim.prove(metric.name, *proof, delta=goal.delta, share=share))
    record = ScoreRecord()
    if goal.positive is not None:
        positives = int(answers.is_positive.sum())
        record = ScoreRecord(positives=positives, negatives=len(rows.y) - positives, curves=found)
    return replace(outcome, claims=claims, families=families, scores=record)


def _answers(model: Classifier, rows: Rows, positive: Any, reads: Collection[str]) -> Answers:
    """What the metrics read of the model."""
    answers = Answers(np.empty(0), is_positive=~differ(rows.y, positive))
    if "scores" in reads:
        answers = answers._replace(scores=_scores(model, rows, positive))
    if "probabilities" not in reads:
        return answers
    chances = _probabilities(model, rows)
    if positive is None:
        return answers._replace(by_class=(chances, ~differ(rows.y[:, None], model.classes_[None])))
    return answers._replace(probabilities=chances[:, ~differ(model.classes_, positive)].sum(axis=1))


def _scores(model: Classifier, rows: Rows, positive: Any) -> NDArray[np.float64]:
    if not hasattr(model, "predict_proba") and not hasattr(model, "decision_function"):
        raise ValueError(
            "The AUC needs an estimator with predict_proba or decision_function. Of labels alone, "
            "claim the sensitivity and the specificity."
        )
    return Thresholded(model, positive, spare=None).scores(rows.X)


def _probabilities(model: Classifier, rows: Rows) -> NDArray[np.float64]:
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
