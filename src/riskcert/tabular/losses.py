"""A user's own loss for a prediction: a function, or a matrix over the labels."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_MOST_CLASSES, _MOSTLY_WRONG = 20, 0.75
_ROUNDING = 1e-6
_RESCALE = "Divide by a range fixed beforehand, and clip: never use the largest that was seen."


class Loss:
    """Gives booleans if the loss ``is_zero_one``, and otherwise numbers from 0 to 1.

    That is read from the type that the function returns, or from the whole matrix. Values that
    merely happen to be 0 or 1 must not choose the theorem.
    """

    def __init__(self, given: Any, labels: NDArray[Any]) -> None:
        self._function = given if callable(given) else _Matrix(given)
        name = getattr(given, "__name__", "") if callable(given) else "a matrix"
        self.name = name if name and name != "<lambda>" else "a function"
        if isinstance(given, np.vectorize) and not given.otypes:
            # It casts every loss to the type of the first, so after a 0, 0.5 would become 0.
            self._function = partial(_row_by_row, given.pyfunc)
        self.is_zero_one = isinstance(self._function, _Matrix) and self._function.is_zero_one
        if callable(given):
            trial = self._function(labels.copy(), labels.copy())
            # A list's whole numbers may be its only ones, as in "0 if right else 0.5".
            kinds = "biu" if hasattr(trial, "dtype") else "b"
            self.is_zero_one = np.asarray(trial).dtype.kind in kinds

    def __call__(self, truth: NDArray[Any], predicted: NDArray[Any]) -> NDArray[Any]:
        """A row with no prediction has the loss 1."""
        losses = np.ones(len(truth), bool if self.is_zero_one else np.float64)
        if (answered := ~pd.isna(predicted)).any():
            losses[answered] = self._checked(truth[answered], predicted[answered])
        return losses

    def _checked(self, truth: NDArray[Any], predicted: NDArray[Any]) -> NDArray[Any]:
        losses = checked_losses(self._function(truth.copy(), predicted.copy()))
        if losses.shape != truth.shape:
            raise ValueError(
                f"loss(y_true, y_pred) must give one number for each of the {len(truth):,} rows, "
                f"but gave the shape {losses.shape}. Do not take their mean."
            )
        if self.is_zero_one and (fractions := losses[losses % 1 != 0]).size:
            raise ValueError(
                f"The loss gave whole numbers for right answers, and now {fractions[0]}. Its type "
                "chooses the bound, so make it give floats for every row: 0.0 in place of 0."
            )
        lesser = np.argsort(losses, kind="stable")[: (len(losses) + 1) // 2]
        apart = checked_losses(self._function(truth[lesser], predicted[lesser]))
        if not np.allclose(apart, losses[lesser], rtol=0, atol=_ROUNDING):
            raise ValueError(f"A row's loss changes with the other rows passed along. {_RESCALE}")
        return losses


def _row_by_row(function: Any, truth: NDArray[Any], predicted: NDArray[Any]) -> list[Any]:
    return list(map(function, truth.tolist(), predicted.tolist()))


def checked_losses(given: Any) -> NDArray[Any]:
    """The losses as floats, if each lies between 0 and 1."""
    try:
        values = np.asarray(np.ma.filled(np.ma.array(given, dtype=np.float64), np.nan))
    except (TypeError, ValueError) as error:
        raise ValueError(f"Losses must be an array of numbers from 0 to 1 ({error}).") from error
    if (outside := values[~((values >= 0) & (values <= 1))]).size:
        raise ValueError(f"A loss is {outside[0]}, but each must lie between 0 and 1. {_RESCALE}")
    return values


def is_quantity(truth: NDArray[Any]) -> bool:
    """Whether the labels are numbers with too many values for classes."""
    values = pd.Series(truth).infer_objects()
    return values.dtype.kind in "iuf" and values.nunique() > _MOST_CLASSES


def check_not_regression(truth: NDArray[Any], predicted: NDArray[Any] | None = None) -> None:
    """Refuse to count exact matches between quantities, where nearly every answer is an error."""
    is_regression: Any = is_quantity(truth) and np.any(truth % 1 != 0)
    if predicted is not None:
        is_regression |= is_quantity(truth) and np.mean(predicted != truth) > _MOSTLY_WRONG
    if predicted is not None and predicted.dtype.kind == "f":
        fractions = predicted[np.isfinite(predicted) & (predicted != np.round(predicted))]
        is_regression |= not set(fractions.tolist()) <= set(truth.tolist())
    if is_regression:
        raise ValueError(
            "This looks like regression, and without a loss every inexact answer counts as an "
            "error. Pass one from 0 to 1, such as loss=lambda y, p: abs(y - p) > 2 or "
            "loss=lambda y, p: numpy.minimum(abs(y - p) / 10, 1). If the numbers are classes, "
            "pass loss=numpy.not_equal."
        )


class _Matrix:
    """Rows are true labels and columns predicted ones: a frame's own, or else 0, 1, ..."""

    def __init__(self, given: Any) -> None:
        values = checked_losses(given)
        if values.ndim != 2:
            raise ValueError(
                "loss must be a function of (y_true, y_pred), or a matrix with a row for each true "
                f"label and a column for each predicted one; got the shape {values.shape}."
            )
        self._values, self.is_zero_one = values, bool(np.isin(values, (0, 1)).all())
        self._labels = getattr(given, "axes", [range(size) for size in values.shape])

    def __call__(self, truth: NDArray[Any], predicted: NDArray[Any]) -> NDArray[Any]:
        return self._values[self._places(truth, 0), self._places(predicted, 1)]

    def _places(self, labels: NDArray[Any], axis: int) -> NDArray[np.intp]:
        places = {label: place for place, label in enumerate(self._labels[axis])}
        try:
            return np.array([places[label] for label in labels.tolist()], dtype=np.intp)
        except KeyError as error:
            raise ValueError(
                f"The matrix of losses has no {('row', 'column')[axis]} for the label {error}. "
                "Give a frame with the true labels as its index and the predicted as its columns."
            ) from None
