"""What the certificate records about a training run. None of it shapes the model or a bound."""

import hashlib
import json
from typing import Any

import numpy as np

from riskcert.certificate.records import (
    ModelRecord,
    RowRoles,
    SampleRecord,
    TrainingRecord,
    TrivialGuess,
)
from riskcert.certificate.requests import TrainingRequest
from riskcert.tabular.cells import as_text
from riskcert.tabular.checks import Screening
from riskcert.tabular.values import value_of
from riskcert.training.goal import Goal
from riskcert.training.methods.outcome import Outcome
from riskcert.training.protocols import Predictor
from riskcert.training.split.sample import Sample

_FINGERPRINTED_ROWS = 2_000
_COLUMNS_NAMED = 60


def training_record(
    sample: Sample, goal: Goal, outcome: Outcome, screening: Screening, names: dict[str, Any]
) -> TrainingRecord:
    """``names`` are the request's fields that name columns."""
    rates: dict[str, Any] = dict([goal.target] if goal.target else [])
    labels, counts = np.unique(sample.y, return_counts=True)
    commonest, count = value_of(labels[counts.argmax()]), len(sample.y)
    return TrainingRecord(
        request=TrainingRequest(
            claims=goal.claims,
            positive=goal.positive,
            delta=goal.delta,
            seed=sample.seed,
            **rates,
            **names,
        ),
        sample=SampleRecord(
            rows=count,
            columns=sample.X.columns[:_COLUMNS_NAMED].tolist(),
            width=sample.X.shape[1],
            groups=None if sample.groups is None else sample.units,
        ),
        model=ModelRecord(
            description=outcome.predictor.describe(),
            threshold=getattr(outcome.predictor, "threshold", None),
            blocks=outcome.blocks,
            predictions_sha256=fingerprint(outcome.predictor, sample),
        ),
        trivial=TrivialGuess(label=commonest, errors=count - int(counts.max()), n=count),
        notes=outcome.predictor.columns_.notes(),
        operating_point=outcome.operating_point,
        rows=RowRoles(**outcome.rows),
        **screening.provenance(),
    )


def fingerprint(predictor: Predictor, sample: Sample) -> str:
    """A hash of predictions, by which a model is recognised under another scikit-learn."""
    rows = sample.X.take(sample.positions(0)[-_FINGERPRINTED_ROWS:])
    models = getattr(predictor, "models", [predictor])
    predictions = [as_text(model.predict(rows)).tolist() for model in models]
    return hashlib.sha256(json.dumps(predictions).encode()).hexdigest()
