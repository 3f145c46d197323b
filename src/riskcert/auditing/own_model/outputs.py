"""What a model says about some rows, in one form for every kind of model."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Outputs(NamedTuple):
    """A label or number for each row, and perhaps ``scores``, a column for each of ``classes``."""

    predictions: NDArray[Any] | None
    scores: NDArray[Any] | None = None
    classes: list[Any] | None = None
    are_margins: bool = False


# It takes rows, and whether their scores are needed.
Model = Callable[[Any, bool], Outputs]


def estimator_outputs(estimator: Any, X: Any, with_scores: bool) -> Outputs:
    """Ask an object with ``predict``. Each call gets its own copy, as some change their input."""

    def call(method: str) -> NDArray[Any]:
        found = np.asarray(getattr(estimator, method)(X.copy() if hasattr(X, "copy") else X))
        return found[:, 0] if found.shape[1:] == (1,) and method == "predict" else found

    predictions = call("predict")
    known = getattr(estimator, "classes_", None)
    classes = None if known is None else np.asarray(known, dtype=object).tolist()
    if with_scores and hasattr(estimator, "predict_proba"):
        return Outputs(predictions, call("predict_proba"), classes)
    if with_scores and classes and hasattr(estimator, "decision_function"):
        margins = call("decision_function")
        both = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        return Outputs(predictions, both, classes, are_margins=True)
    return Outputs(predictions, None, classes)
