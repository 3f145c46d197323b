"""The default learner as a scikit-learn classifier, and its form with all choices made."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.frames import as_frame, listing
from riskcert.training.learner._numeric import one_thread
from riskcert.training.learner.blend import Blend
from riskcert.training.learner.features import Features
from riskcert.training.learner.model import BlendModel
from riskcert.training.learner.roster import KINDS, pilot_roster, roster
from riskcert.training.learner.task import Task, some_rows
from riskcert.training.learner.weighing import tune, weigh

# These bound the memory of a fit: a larger table is learned from a random subset of its rows.
_MOST_CELLS = 20_000_000
_MOST_ROWS = 400_000
_NARROWEST, _WIDEST = 800, 5000
_FEWEST_ROWS = 4


class DefaultLearner(ClassifierMixin, BaseEstimator, BlendModel):
    """Blend linear, kernel, network and tree models by cross-validation.

    The effort depends on the table's shape alone, so one seed gives one model.

    Parameters
    ----------
    family : {"auto", "linear", "forest", "boosting", "svm"}
        The kind of members to blend; "auto" tries all.
    random_state : int
    n_jobs : int or None
        Workers that try members at once. The result does not depend on it.
    accept : sequence of str
        Columns that the user has answered for. A calendar date is a feature only if it is here.

    Attributes
    ----------
    classes_ : ndarray
    columns_ : ColumnTypes
    """

    def __init__(
        self,
        family: str = "auto",
        random_state: int = 0,
        n_jobs: int | None = None,
        accept: Sequence[str] = (),
    ) -> None:
        self.accept = accept
        self.family = family
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from a table of any cells. Rows of one group are held out together."""
        self.__dict__.update(vars(self.train(X, y, groups)))
        return self

    def train(self, X: Any, y: Any, groups: Any = None) -> BlendModel:
        """As ``fit``, but give the model apart and leave the learner as it is."""
        if self.family not in KINDS:
            raise ValueError(f"family must be one of {listing(KINDS)}, got {self.family!r}.")
        frame, y, units = _training_rows(X, y, groups, self.random_state)
        classes, labels = np.unique(y, return_inverse=True)
        columns = ColumnTypes.infer(frame, None if groups is None else units, self.accept)
        constant = Blend.constant(labels, len(classes))
        model = BlendModel(classes, np.arange(len(classes)), columns, None, constant)
        if len(classes) < 2 or len(y) < _FEWEST_ROWS or not columns.names:
            return model
        matrix = columns.encode(frame)
        sizes = np.array([len(columns.levels.get(name, ())) for name in columns.names])
        widest = int(np.clip(_MOST_CELLS // len(y), _NARROWEST, _WIDEST))
        with one_thread():
            model.features_ = Features(matrix, sizes, labels, widest, self.random_state)
            task = _task(model, matrix, labels, units, self.random_state)
            del matrix
            model.blend_ = self._blend(task)
        return model

    def frozen(self, model: BlendModel) -> "FrozenLearner":
        """Give a learner that makes none of this model's choices again."""
        return FrozenLearner(self, model)

    def pilot(self, X: Any, y: Any, groups: Any = None) -> tuple["FrozenLearner", pd.DataFrame]:
        """Give a quick stand-in for measuring the learning curve, and X in the form it takes.

        It is refitted many times on parts of X, so the cells are turned into numbers just once.
        """
        pilot = _Pilot(**self.get_params())
        model = pilot.train(X, y, groups)
        numbers = pd.DataFrame(model.columns_.encode(X), columns=model.columns_.names)
        model.columns_ = ColumnTypes(names=model.columns_.names)
        return pilot.frozen(model), numbers

    def check(self, model: Any, X: pd.DataFrame) -> None:
        """Every member scores a row from that row alone, so there is nothing to refuse."""

    def _blend(self, task: Task) -> Blend:
        return weigh(tune(roster(self.family, task), task, self.n_jobs), task)

    def _new_rows(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return super()._new_rows(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


class _Pilot(DefaultLearner):
    def _blend(self, task: Task) -> Blend:
        return weigh(tune(pilot_roster(self.family, task), task, self.n_jobs), task)


@dataclass(frozen=True)
class FrozenLearner:
    """Refit a model's members, keeping its column types, scaling, settings and weights.

    A fit is a deterministic function of the template and the rows given, and is many times
    cheaper than the template's. Labels that the template never met become new classes. A template
    that is a constant guess has no choices to keep, and is fitted afresh.
    """

    learner: DefaultLearner
    template: BlendModel

    def train(self, X: Any, y: Any, groups: Any = None) -> BlendModel:
        """Learn from the given rows, which usually include the template's."""
        template, seed = self.template, self.learner.random_state
        if template.features_ is None:
            return self.learner.train(X, y, groups)
        frame, y, units = _training_rows(X, y, groups, seed)
        met = np.concatenate([template.classes_, np.setdiff1d(y, template.classes_)])
        classes, order = np.unique(met, return_index=True)
        labels = order[np.searchsorted(classes, y)]
        features = copy.copy(template.features_)
        model = BlendModel(classes, order, template.columns_, features, template.blend_)
        with one_thread():
            task = _task(model, model.columns_.encode(frame), labels, units, seed)
            model.blend_ = template.blend_.refit(task)
        return model


def _training_rows(
    X: Any, y: Any, groups: Any, seed: int
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Give the rows to learn from, their labels, and their units numbered in random order."""
    check_aligned({"X": X, "y": y, "groups": groups})
    frame, y = as_frame(X), column_or_1d(y)
    if not len(y):
        raise ValueError("There are no rows to learn from.")
    names = np.arange(len(y)) if groups is None else np.asarray(groups)
    units = pd.factorize(names, use_na_sentinel=False)[0]
    limit = min(_MOST_ROWS, max(2000, 2 * _MOST_CELLS // max(1, frame.shape[1])))
    if len(y) > limit:
        rows = some_rows(len(y), limit, seed)
        frame, y, units = frame.take(rows), y[rows], pd.factorize(units[rows])[0]
    return frame, y, np.random.default_rng(seed).permutation(units.max() + 1)[units]


def _task(
    model: BlendModel, matrix: np.ndarray, labels: np.ndarray, units: np.ndarray, seed: int
) -> Task:
    assert model.features_ is not None
    sources, classes = model.features_.sources, len(model.classes_)
    limit = max(2000, _MOST_CELLS // (len(sources) + 3 * classes))
    if len(labels) > limit:
        rows = some_rows(len(labels), limit, seed)
        matrix, labels, units = matrix[rows], labels[rows], units[rows]
    features = model.features_.prepare(matrix, labels, units)
    return Task(features, sources, labels, classes, units, seed)
