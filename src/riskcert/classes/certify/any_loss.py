"""The losses of a finite class under a loss of the user's choosing, with a row for each member."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.complexity.dispatch import Predictors
from riskcert.classes.hypotheses.finite import FiniteClass
from riskcert.classes.hypotheses.members import ListedMember, Member
from riskcert.classes.hypotheses.points import PointIndex
from riskcert.classes.hypotheses.samples import label_column, two_labels
from riskcert.tabular.losses import Loss, checked_losses


@dataclass(frozen=True, eq=False)
class LossMatrix:
    """``values`` are booleans if the loss can only be 0 or 1. ``labels`` are a FiniteClass's."""

    values: NDArray[Any]
    member: Callable[[int], Member]
    loss: str
    labels: NDArray | None = None


def given_losses(matrix: Any, X: Any) -> LossMatrix:
    """A matrix with a row for each member, or a mapping from each member's name to its losses."""
    if hasattr(matrix, "columns"):
        raise ValueError(
            "A frame of losses does not say which way round it is. With a column for each member, "
            "pass dict(frame); with a row for each, frame.to_numpy()."
        )
    names = list(matrix) if isinstance(matrix, Mapping) else None
    if names:
        from riskcert.tabular.alignment import check_aligned

        check_aligned({str(name): line for name, line in matrix.items()})
    lines = matrix if names is None else list(matrix.values())
    values = checked_losses(lines)
    if values.ndim != 2 or not values.size:
        raise ValueError(
            "A matrix of losses has a row for each member and a column for each row of the "
            f"sample; got the shape {values.shape}."
        )
    # The type decides, since values that happen to be 0 or 1 must not choose the theorem.
    if np.asarray(lines).dtype.kind in "biu":
        values = values.astype(bool)
    if X is not None:
        # A series names its points by its index.
        points = tuple(lines[0].index) if hasattr(lines[0], "iloc") else range(values.shape[1])
        values = values[:, PointIndex(points).positions(X)]
    return LossMatrix(
        values, lambda row: ListedMember(row, names[row] if names else row), "given as a matrix"
    )


def scored_losses(hypotheses: Any, X: Any, y: Any, given: Any) -> LossMatrix:
    """Apply a loss to the answers of every member."""
    if isinstance(hypotheses, Predictors):
        truth = label_column(X, y, len(X))
        loss = Loss(given, truth)
        values = np.array([loss(truth, predictor.predict(X)) for predictor in hypotheses])
        return LossMatrix(values, hypotheses.__getitem__, loss.name)
    if not isinstance(hypotheses, FiniteClass):
        raise ValueError(
            f"{type(hypotheses).__name__} is searched exactly only for the count of errors. With "
            "a loss, give a FiniteClass, a list of predictors or a matrix of losses."
        )
    positions = hypotheses.positions(X)
    positive, labels = two_labels(X, y, len(positions))
    truth = labels[positive.astype(int)]
    loss = Loss(given, truth)
    if_negative, if_positive = (loss(truth, np.full_like(truth, label)) for label in labels)
    values = np.where(hypotheses.table.columns(positions), if_positive, if_negative)
    return LossMatrix(values, hypotheses.member, loss.name, labels)
