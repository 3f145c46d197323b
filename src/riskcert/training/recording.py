"""What the certificate records about a training run. None of it shapes the model or a bound."""

import hashlib
import json
from typing import Any

import numpy as np

from riskcert.certificate.records import (
    Mix,
    ModelRecord,
    RowRoles,
    SampleRecord,
    TrainingRecord,
    TrivialGuess,
)
from riskcert.certificate.requests import TrainingRequest
from riskcert.tabular.cells import as_text
from riskcert.tabular.checks import Screening
from riskcert.tabular.columns.categories import declared_categories
from riskcert.tabular.columns.vectors import width_of
from riskcert.tabular.values import value_of
from riskcert.training.encoder.frozen import Encoder
from riskcert.training.encoder.notes import block_notes
from riskcert.training.goal import Goal
from riskcert.training.methods.outcome import Outcome
from riskcert.training.protocols import Predictor
from riskcert.training.row_counts import row_counts
from riskcert.training.split.sample import Sample
from riskcert.training.wrapping.settings import settings_of

_FINGERPRINTED_ROWS = 2_000
_NUMBERED_ROWS = 200
_COLUMNS_NAMED = 60


def training_record(
    sample: Sample,
    goal: Goal,
    outcome: Outcome,
    screening: Screening,
    names: dict[str, Any],
    encoder: Encoder | None,
    estimator: Any,
) -> TrainingRecord:
    """``names`` are the request's fields that name columns."""
    columns = outcome.predictor.columns_
    period = sample.period(outcome.certifying)
    labels = sample.y[outcome.certifying] if period else sample.y
    return TrainingRecord(
        request=TrainingRequest(seed=sample.seed, **goal.request, **names),
        sample=SampleRecord(
            rows=len(sample.y),
            columns=sample.X.columns[:_COLUMNS_NAMED].tolist(),
            width=width_of(sample.X),
            categories=declared_categories(sample.X),
            groups=None if sample.groups is None else sample.units,
        ),
        model=ModelRecord(
            description=outcome.predictor.describe(),
            threshold=getattr(outcome.predictor, "threshold", None),
            blocks=outcome.blocks,
            settings=settings_of(estimator),
            predictions_sha256=fingerprint(outcome.predictor, sample),
        ),
        trivial=None if outcome.regression else _commonest(labels),
        regression=outcome.regression,
        terms=goal.terms,
        mix=None if outcome.regression else _mix(sample.y[outcome.certifying], goal),
        scores=outcome.scores,
        search=outcome.search,
        sets=outcome.sets,
        counts=row_counts(sample.X, None if outcome.regression else sample.y, outcome.confusion),
        encoder=encoder.record if encoder else None,
        notes=[*columns.notes(), *block_notes(columns.blocks, encoder)],
        operating_point=outcome.operating_point,
        rows=RowRoles(**outcome.rows),
        period=period,
        **screening.provenance(),
    )


def _mix(y: Any, goal: Goal) -> Mix | None:
    labels, counts = np.unique(y, return_counts=True)
    sizes = dict(zip(map(value_of, labels), counts.tolist(), strict=True))
    positive = None if goal.positive is None else value_of(goal.positive)
    return Mix.needed(sizes, positive, list(goal.shares), goal.terms)


def _commonest(y: Any) -> TrivialGuess:
    labels, counts = np.unique(y, return_counts=True)
    label = value_of(labels[counts.argmax()])
    return TrivialGuess(label=label, errors=len(y) - int(counts.max()), n=len(y))


def fingerprint(predictor: Predictor, sample: Sample) -> str:
    """A hash of predictions, by which a model is recognised under another scikit-learn."""
    rows = sample.X.take(sample.positions(0)[-_FINGERPRINTED_ROWS:])
    models = getattr(predictor, "models", [predictor])
    if hasattr(predictor, "classes_"):
        predictions = [as_text(model.predict(rows)).tolist() for model in models]
    else:
        # Platforms differ in the last digits of a number.
        predictions = [f"{number:z.4g}" for number in predictor.predict(rows[-_NUMBERED_ROWS:])]
    return hashlib.sha256(json.dumps(predictions).encode()).hexdigest()
