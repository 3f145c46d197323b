"""Pretrain on the front of the shuffled sample, then let Pick-to-Learn learn from the rest."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from riskcert.certificate import Certificate, CertificateError, Claim
from riskcert.tabular.columns import FirstRules
from riskcert.training.goal import Goal
from riskcert.training.methods.outcome import Outcome
from riskcert.training.methods.pretraining import pretrain, pretraining_rows
from riskcert.training.protocols import Classifier, Learner, Predictor
from riskcert.training.scoring import differ, predictions, scored_claims
from riskcert.training.split.sample import Positions, Rows, Sample

OTHER_MODEL = (
    "The recorded rows rebuild another model than the stored one. Other versions of scikit-learn "
    "or SciPy can cause that, so use those that the certificate records."
)


def train(learner: Learner, sample: Sample, goal: Goal, first: Classifier | None = None) -> Outcome:
    # The proof needs a condition on the row alone, as the same rows have shaped the model.
    goal.allow_only(lambda metric: not metric.rows_depend_on_model, "compression")
    pretraining, certifying = split_for_pretraining(sample)
    pretrained = pretrain(learner, sample.rows(pretraining), len(certifying), sample.seed, first)
    rows = sample.rows(certifying)
    picked, predictor = pretrained.learn(rows)
    claims = list(_claims(predictor, rows, picked, np.unique(sample.y).tolist(), goal))
    return Outcome(predictor, claims, pretraining, certifying, kept=certifying[picked])


def recount(
    predictor: Predictor, learner: Learner, sample: Sample, goal: Goal, certificate: Certificate
) -> list[Claim]:
    """Run the loop again: the bound holds for the rows that it picks, and no others.

    The default learner starts from its stored pretrained model, as a later release may train
    another. The bound holds for any first model that has not seen the certifying rows.
    """
    if (stored := predictor.columns_).by_first_rules:
        learner = copy.copy(learner)
        learner.accept = FirstRules(stored.dates)
    again = train(learner, sample, goal, predictor.base if learner.frozen(predictor.base) else None)
    check_same_roles(again, certificate)
    if differ(again.predictor.predict(sample.X), predictor.predict(sample.X)).any():
        raise CertificateError(OTHER_MODEL)
    return again.claims


def split_for_pretraining(sample: Sample) -> tuple[Positions, Positions]:
    if sample.groups is not None:
        raise ValueError(
            'The method "compression" needs independent rows, so it takes no groups. '
            'Use the method "holdout".'
        )
    count = pretraining_rows(sample.units)
    return sample.positions(0, count), sample.positions(count)


def check_same_roles(again: Outcome, certificate: Certificate) -> None:
    for role, positions in again.rows.items():
        if getattr(certificate.record.rows, role) != positions.tolist():
            raise CertificateError(f"A new run on this table has other {role} rows than recorded.")


def _claims(
    predictor: Predictor, rows: Rows, picked: Positions, classes: list[Any], goal: Goal
) -> Iterator[Claim]:
    """Count kept rows, and errors outside them, among the rows that each claim is about.

    ``classes`` get equal parts of the per-class share. They must be the sample's, which are
    constants once the labels are given. The model's own classes depend on the picks.
    """
    predicted = predictions(predictor, rows)
    kept = np.isin(np.arange(len(rows.y)), picked)
    for metric, share in goal.shares.items():
        for scored in scored_claims(metric, rows.y, predicted, goal.positive, classes):
            evidence = {
                "n": int(scored.about.sum()),
                "kept": int((scored.about & kept).sum()),
                "errors": int((scored.about & ~kept & scored.losses).sum()),
            }
            yield Claim.prove(
                metric.name,
                "preferent/1",
                evidence,
                delta=goal.delta,
                share=share * scored.part,
                slice=scored.slice,
            )
