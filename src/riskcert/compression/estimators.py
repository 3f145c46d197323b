"""What Pick-to-Learn needs from a model: a score for its errors, and repeatable fits."""

from typing import Any

import numpy as np
import pandas as pd

from riskcert.compression.pick_to_learn import CORRECT, faults_of
from riskcert.tabular.losses import Loss

_ROUNDING = 1e-6
_SCORERS = ("decision_function", "predict_proba")


def predictions_of(model: Any, xs: np.ndarray) -> np.ndarray:
    predictions = np.asarray(model.predict(xs.copy()))
    if predictions.shape not in {(len(xs),), (len(xs), 1)}:
        raise ValueError(
            f"predict must return one label per row: got shape {predictions.shape} "
            f"for {len(xs)} rows."
        )
    return predictions.reshape(len(xs))


def losses_of(loss: Loss | None, ys: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    return predictions != ys if loss is None else loss(ys, predictions)


def faults(model: Any, X: Any, y: np.ndarray) -> np.ndarray:
    """How badly the model gets each row wrong. ``predict`` alone decides whether it does."""
    wrong = np.asarray(model.predict(X), dtype=object).ravel() != np.asarray(y, dtype=object)
    if not hasattr(model, "classes_"):
        return np.where(wrong, _confidence(model, X), CORRECT)
    return faults_of(wrong, class_scores(model, X), class_columns(model.classes_, y))


def _confidence(model: Any, X: Any) -> np.ndarray:
    """How sure a model is of its answers, if its scores' columns have no names."""
    for method in _SCORERS:
        if hasattr(model, method):
            scores = np.asarray(getattr(model, method)(X), dtype=float).reshape(len(X), -1)
            sure = np.ptp(scores, axis=1) if scores.shape[1] > 1 else np.abs(scores[:, 0])
            return np.nan_to_num(sure, nan=np.inf)
    return np.zeros(len(X))


def class_columns(classes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The position of each label among the classes, or -1."""
    return pd.Index(classes, dtype=object).get_indexer(pd.Index(y, dtype=object))


def class_scores(model: Any, X: Any) -> np.ndarray:
    """A column for each class, larger where it is likelier; zeros if the model has no scores."""
    if not hasattr(model, "classes_"):
        return _confidence(model, X)[:, None]
    shape = (len(X), len(model.classes_))
    for method in _SCORERS:
        if hasattr(model, method):
            scores = np.asarray(getattr(model, method)(X), dtype=float)
            if scores.ndim == 1:
                scores = np.column_stack([np.zeros_like(scores), scores])
            # One-against-one decision values have a column for each pair of classes.
            if scores.shape == shape:
                return scores
    return np.zeros(shape)


def check_repeatable(first: Any, second: Any, X: Any) -> None:
    """Test an estimator by two of its fits on the same rows, and refuse it if it fails.

    The two must score ``X`` alike, and a row's scores must not change with the rows beside it.
    """
    scores = class_scores(first, X)
    same_labels = np.array_equal(first.predict(X), second.predict(X))
    if not (same_labels and _alike(scores, class_scores(second, X)).all()):
        raise ValueError(
            "Compression needs a deterministic estimator, and two fits on the same rows gave "
            'different models. Fix its source of randomness, or use the method "holdout".'
        )
    # Some rows may differ, as rounding can tip a tie between nearest neighbours.
    half = len(X) // 2
    alike = _alike(scores[half:], class_scores(first, X[half:]))
    if 2 * alike.sum() < len(alike):
        raise ValueError(
            "The estimator's scores for a row change with the other rows passed along, so the "
            "picks would not be stable. Compute statistics in fit, never in transform or predict."
        )


def _alike(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.isclose(first, second, rtol=_ROUNDING, atol=_ROUNDING, equal_nan=True).all(axis=1)
