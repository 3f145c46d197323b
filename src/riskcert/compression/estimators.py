"""What Pick-to-Learn needs from a scikit-learn classifier: fixed seeds, and a score for errors."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from riskcert.compression.pick_to_learn import coarse, faults_of


def seeded(estimator: Any, seed: int) -> Any:
    """A clone in which every ``random_state`` left unset, at any depth, is ``seed``."""
    estimator = clone(estimator)
    unset = {}
    for name, value in estimator.get_params().items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            unset[name] = seed
        elif not hasattr(value, "get_params") and getattr(value, "random_state", seed) is None:
            # A cross-validation splitter has a seed that set_params cannot reach.
            value.random_state = seed
    return estimator.set_params(**unset)


def faults(model: Any, X: Any, y: np.ndarray) -> np.ndarray:
    """How badly the model gets each row wrong. ``predict`` alone decides whether it does."""
    wrong = np.asarray(model.predict(X), dtype=object) != np.asarray(y, dtype=object)
    return faults_of(wrong, class_scores(model, X), class_columns(model.classes_, y))


def class_columns(classes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The position of each label among the classes, or -1."""
    return pd.Index(classes, dtype=object).get_indexer(pd.Index(y, dtype=object))


def class_scores(model: Any, X: Any) -> np.ndarray:
    """A column for each class, larger where it is likelier; zeros if the model has no scores."""
    shape = (len(X), len(model.classes_))
    for method in ("decision_function", "predict_proba"):
        if hasattr(model, method):
            scores = np.asarray(getattr(model, method)(X), dtype=float)
            if scores.ndim == 1:
                scores = np.column_stack([np.zeros_like(scores), scores])
            # One-against-one decision values have a column for each pair of classes.
            if scores.shape == shape:
                return scores
    return np.zeros(shape)


def check_same_fit(first: Any, second: Any, X: Any) -> None:
    """Refuse an estimator whose two fits on the same rows answer differently."""
    scores = [coarse(class_scores(model, X)) for model in (first, second)]
    same_scores = np.allclose(*scores, rtol=0, atol=1, equal_nan=True)
    if not (same_scores and np.array_equal(first.predict(X), second.predict(X))):
        raise ValueError(
            "Compression needs a deterministic estimator, and two fits on the same rows gave "
            'different models. Fix its source of randomness, or use the method "holdout".'
        )
