"""The default learner as a scikit-learn classifier, and its form with all choices made."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.frames import as_frame, listing
from riskcert.training.learner._numeric import batches, one_thread
from riskcert.training.learner.blend import Blend
from riskcert.training.learner.features import Features
from riskcert.training.learner.roster import FAMILIES, pilot_roster, roster
from riskcert.training.learner.task import Task, some_rows
from riskcert.training.learner.weighing import tune, weigh

# These bound the memory of a fit: a larger table is learned from a random subset of its rows.
_MOST_CELLS = 20_000_000
_MOST_ROWS = 400_000
_NARROWEST, _WIDEST = 800, 5000
_BATCH_ROWS = 2400
_FEWEST_ROWS = 4


class _Predictor(ClassifierMixin, BaseEstimator):
    """What a fitted learner holds. ``order_`` gives the blend's code for each of ``classes_``."""

    classes_: np.ndarray
    columns_: ColumnTypes
    features_: Features | None
    blend_: Blend
    order_: np.ndarray

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give each row's probability of each of ``classes_``, from that row alone."""
        check_is_fitted(self)
        frame = as_frame(X)
        chances = np.empty((len(frame), len(self.classes_)))
        for batch, block in self._blocks(frame):
            chances[batch] = block
        return chances

    def predict(self, X: Any) -> np.ndarray:
        """Give each row's most probable label."""
        check_is_fitted(self)
        frame = as_frame(X)
        codes = np.empty(len(frame), dtype=np.intp)
        for batch, block in self._blocks(frame):
            codes[batch] = block.argmax(axis=1)
        return self.classes_[codes]

    def describe(self) -> str:
        """Say in words what the model is."""
        return self.blend_.describe()

    def _blocks(self, frame: pd.DataFrame) -> Iterator[tuple[slice, np.ndarray]]:
        for batch in batches(len(frame), _BATCH_ROWS):
            matrix = self.columns_.encode(frame.iloc[batch])
            with one_thread(fitting=False):
                features = matrix if self.features_ is None else self.features_(matrix)
                chances = self.blend_.probabilities(features)
            yield batch, chances[:, self.order_]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


class DefaultLearner(_Predictor):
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

    # Models stored before this parameter existed have no such attribute.
    accept: Sequence[str] = ()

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
        if self.family not in FAMILIES:
            raise ValueError(f"family must be one of {listing(FAMILIES)}, got {self.family!r}.")
        frame, y, units = _training_rows(X, y, groups, self.random_state)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.order_ = np.arange(len(self.classes_))
        self.columns_ = ColumnTypes.infer(frame, None if groups is None else units, self.accept)
        self.features_, self.blend_ = None, Blend.constant(labels, len(self.classes_))
        if len(self.classes_) < 2 or len(y) < _FEWEST_ROWS or not self.columns_.names:
            return self
        matrix = self.columns_.encode(frame)
        sizes = np.array([len(self.columns_.levels.get(name, ())) for name in self.columns_.names])
        widest = int(np.clip(_MOST_CELLS // len(y), _NARROWEST, _WIDEST))
        with one_thread():
            self.features_ = Features(matrix, sizes, labels, widest, self.random_state)
            task = _task(self, matrix, labels, units, self.random_state)
            del matrix
            self.blend_ = self._blend(task)
        return self

    def frozen(self) -> "FrozenLearner":
        """Give an unfitted learner that makes none of this one's choices again."""
        check_is_fitted(self)
        return FrozenLearner(self)

    def pilot(self, X: Any, y: Any, groups: Any = None) -> tuple["FrozenLearner", pd.DataFrame]:
        """Give a quick stand-in for measuring the learning curve, and X in the form it takes.

        It is refitted many times on parts of X, so the cells are turned into numbers just once.
        """
        pilot = _Pilot(**self.get_params()).fit(X, y, groups)
        numbers = pd.DataFrame(pilot.columns_.encode(X), columns=pilot.columns_.names)
        pilot.columns_ = ColumnTypes(names=pilot.columns_.names)
        return pilot.frozen(), numbers

    def _blend(self, task: Task) -> Blend:
        return weigh(tune(roster(self.family, task), task, self.n_jobs), task)


class _Pilot(DefaultLearner):
    def _blend(self, task: Task) -> Blend:
        return weigh(tune(pilot_roster(self.family, task), task, self.n_jobs), task)


class FrozenLearner(_Predictor):
    """Refit a fitted learner's members, keeping its column types, scaling, settings and weights.

    A fit is a deterministic function of the template and the rows given, and is many times
    cheaper than the template's. Labels that the template never met become new classes. A template
    that is a constant guess has no choices to keep, and is fitted afresh.
    """

    def __init__(self, template: DefaultLearner) -> None:
        self.template = template

    def __sklearn_clone__(self) -> "FrozenLearner":
        return FrozenLearner(self.template)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from the given rows, which usually include the template's."""
        template, seed = self.template, self.template.random_state
        if template.features_ is None:
            fresh = clone(template).fit(X, y, groups)
            self.__dict__.update({k: v for k, v in vars(fresh).items() if k.endswith("_")})
            return self
        frame, y, units = _training_rows(X, y, groups, seed)
        met = np.concatenate([template.classes_, np.setdiff1d(y, template.classes_)])
        self.classes_, self.order_ = np.unique(met, return_index=True)
        labels = self.order_[np.searchsorted(self.classes_, y)]
        self.columns_, self.features_ = template.columns_, copy.copy(template.features_)
        with one_thread():
            task = _task(self, self.columns_.encode(frame), labels, units, seed)
            self.blend_ = template.blend_.refit(task)
        return self


def _training_rows(
    X: Any, y: Any, groups: Any, seed: int
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Give the rows to learn from, their labels, and their units numbered in random order."""
    check_aligned({"X": X, "y": y, "groups": groups})
    frame, y = as_frame(X), column_or_1d(y)
    if not len(y):
        raise ValueError("There are no rows to learn from.")
    units = (
        np.arange(len(y))
        if groups is None
        else pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
    )
    limit = min(_MOST_ROWS, max(2000, 2 * _MOST_CELLS // max(1, frame.shape[1])))
    if len(y) > limit:
        rows = some_rows(len(y), limit, seed)
        frame, y, units = frame.take(rows), y[rows], pd.factorize(units[rows])[0]
    return frame, y, np.random.default_rng(seed).permutation(units.max() + 1)[units]


def _task(
    learner: _Predictor, matrix: np.ndarray, labels: np.ndarray, units: np.ndarray, seed: int
) -> Task:
    assert learner.features_ is not None
    sources, classes = learner.features_.sources, len(learner.classes_)
    limit = max(2000, _MOST_CELLS // (len(sources) + 3 * classes))
    if len(labels) > limit:
        rows = some_rows(len(labels), limit, seed)
        matrix, labels, units = matrix[rows], labels[rows], units[rows]
    features = learner.features_.prepare(matrix, labels, units)
    return Task(features, sources, labels, classes, units, seed)
