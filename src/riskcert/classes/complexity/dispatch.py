"""The losses of any kind of class on a sample."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.complexity.balls import NormBall
from riskcert.classes.complexity.cuts import IntervalLosses, StumpLosses, ThresholdLosses
from riskcert.classes.complexity.losses import Losses, SearchableLosses
from riskcert.classes.complexity.optimisers import ExactOptimiser, OptimisedLosses
from riskcert.classes.complexity.tables import finite_losses, searchable_table, table_of_losses
from riskcert.classes.hypotheses.finite import FiniteClass
from riskcert.classes.hypotheses.infinite import (
    InfiniteClass,
    RealIntervals,
    RealThresholds,
    Stumps,
)
from riskcert.classes.hypotheses.members import Features, ListedMember, UserPredictor
from riskcert.classes.hypotheses.online_classes import LittlestoneClass
from riskcert.classes.hypotheses.samples import (
    column_names,
    label_column,
    point_positions,
    real_rows,
    two_labels,
)


class Predictors(tuple[UserPredictor, ...]):
    """A user's list of fixed predictors, with any number of labels."""


Classifiers = FiniteClass | InfiniteClass | ExactOptimiser | Predictors
Hypotheses = Classifiers | NormBall | NDArray[np.float64]


def is_learner(hypotheses: Any) -> bool:
    return hasattr(hypotheses, "get_params") and not isinstance(hypotheses, type)


def as_class(hypotheses: Any) -> Hypotheses:
    """Recognise what a user gave as the class."""
    if isinstance(hypotheses, FiniteClass | InfiniteClass | NormBall | ExactOptimiser):
        return hypotheses
    if isinstance(hypotheses, type):
        raise ValueError(f"Give an instance, such as {hypotheses.__name__}(...), not the type.")
    if isinstance(hypotheses, Mapping | Sequence):
        named = hypotheses if isinstance(hypotheses, Mapping) else dict(enumerate(hypotheses))
        if named and all(callable(h) or hasattr(h, "predict") for h in named.values()):
            return Predictors(UserPredictor(name, predictor) for name, predictor in named.items())
    return table_of_losses(hypotheses)


def losses_on(hypotheses: Hypotheses, X: Any, y: Any) -> Losses:
    """The losses of the members on a sample; without labels, their values."""
    if isinstance(hypotheses, Classifiers):
        return errors_on(hypotheses, X, y)
    if y is not None:
        raise ValueError("These are real values, not labels, so y has no part; leave it out.")
    if isinstance(hypotheses, NormBall):
        return hypotheses.on(real_rows(X))
    columns = slice(None) if X is None else point_positions(X, hypotheses.shape[1])
    return searchable_table(hypotheses[:, columns], lambda row: ListedMember(row, row))


def errors_on(hypotheses: Classifiers, X: Any, y: Any) -> SearchableLosses:
    """The 0-1 losses of a class of classifiers on a sample."""

    def positive(n: int) -> NDArray[np.bool_] | None:
        return None if y is None else two_labels(X, y, n)[0]

    if isinstance(hypotheses, FiniteClass):
        positions = None if X is None else hypotheses.positions(X)
        n = hypotheses.shape[1] if positions is None else len(positions)
        return finite_losses(hypotheses, positions, positive(n))
    if X is None:
        raise ValueError("This class needs the sample's rows: pass X.")
    if isinstance(hypotheses, Predictors):
        return _predictor_losses(hypotheses, X, y)
    if isinstance(hypotheses, ExactOptimiser):
        return OptimisedLosses(hypotheses, X, positive(len(X)))
    if isinstance(hypotheses, LittlestoneClass):
        raise ValueError(
            f"No search for the best member of {hypotheses!r} is built in. To learn it with a "
            "certificate, use certify_scheme with OnlineCompression or Cycling."
        )
    features = Features(hypotheses.features, column_names(X))
    rows = features.read(X)
    if isinstance(hypotheses, RealThresholds):
        return ThresholdLosses(features, rows, positive(len(rows)))
    if isinstance(hypotheses, RealIntervals):
        return IntervalLosses(features, rows, positive(len(rows)))
    if isinstance(hypotheses, Stumps):
        return StumpLosses(features, rows, positive(len(rows)))
    raise ValueError(
        f"No exact search of {type(hypotheses).__name__} is built in, and an inexact one gives "
        'too small a complexity. Use best_member(..., bound="vc"), or supply an ExactOptimiser.'
    )


def _predictor_losses(predictors: Predictors, X: Any, y: Any) -> SearchableLosses:
    if y is None:
        raise ValueError("A list of predictors is scored against labels: pass y.")
    labels = label_column(X, y, len(X))
    wrong = np.array([predictor.predict(X) != labels for predictor in predictors])
    return searchable_table(wrong, predictors.__getitem__)
