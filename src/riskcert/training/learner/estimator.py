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

from riskcert._util.arguments import whole_number
from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.columns.vectors import as_features, shapes_in
from riskcert.tabular.frames import listing, select_columns
from riskcert.training.encoder.files import EncoderName
from riskcert.training.encoder.frozen import Encoder
from riskcert.training.learner._numeric import one_thread
from riskcert.training.learner.blend import Blend
from riskcert.training.learner.blocks.member import BlockMember, comparable
from riskcert.training.learner.blocks.scores import BlockScores
from riskcert.training.learner.features import Features
from riskcert.training.learner.model import BlendModel
from riskcert.training.learner.roster import KINDS, pilot_roster, roster
from riskcert.training.learner.task import Member, Task, some_rows
from riskcert.training.learner.weighing import tune, weigh
from riskcert.training.protocols import Model

# These bound the memory of a fit: a larger table is learned from a random subset of its rows.
MOST_CELLS = 20_000_000
_MOST_ROWS = 400_000
_NARROWEST, _WIDEST = 800, 5000
FEWEST_ROWS = 4
_TEXT_EXPONENT = 0.3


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
    encoder : str or path, optional
        A sentence encoder for the columns of free text.

    Attributes
    ----------
    classes_ : ndarray
    columns_ : ColumnTypes
    """

    encoder: EncoderName | Encoder | None = None

    def __init__(
        self,
        family: str = "auto",
        random_state: int = 0,
        n_jobs: int | None = None,
        accept: Sequence[str] = (),
        encoder: EncoderName | Encoder | None = None,
    ) -> None:
        self.encoder = encoder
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
        whole_number(self.random_state, "The learner's random_state", 0)
        frame, y, units = training_rows(X, y, groups, self.random_state)
        classes, labels = np.unique(y, return_inverse=True)
        grouping = None if groups is None else units
        columns = ColumnTypes.infer(frame, grouping, self.accept, texts=True, vectors=True)
        constant = Blend.constant(labels, len(classes))
        model = BlendModel(classes, np.arange(len(classes)), columns, None, constant)
        if len(classes) < 2 or len(y) < FEWEST_ROWS or not columns.are_usable:
            return model
        matrix = columns.encode(frame)
        sizes = np.array([len(columns.levels.get(name, ())) for name in columns.names])
        widest = int(np.clip(MOST_CELLS // len(y), _NARROWEST, _WIDEST))
        with one_thread():
            if columns.names:
                model.features_ = Features(matrix, sizes, labels, widest, self.random_state)
            scores = np.empty((len(y), 0))
            if columns.blocks:
                model.blocks_ = BlockScores.of(columns.blocks, Encoder.named(self.encoder))
                scores = model.blocks_.fit(frame, np.eye(len(classes))[labels], units)
            task = _task(model, matrix, scores, labels, units, self.random_state)
            del matrix
            members = self._roster(task) if columns.names else []
            members += [BlockMember(model.blocks_.describe())] if model.blocks_ else []
            model.blend_ = weigh(tune(members, task, self.n_jobs), task)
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
        columns, frame = model.columns_, as_features(X)
        numbers = pd.DataFrame(columns.encode(frame), columns=columns.names)
        model.columns_ = ColumnTypes(names=columns.names)
        if columns.blocks:
            numbers = numbers.join(select_columns(frame, columns.blocks.names))
        return pilot.frozen(model), numbers

    def check(self, model: Model, X: pd.DataFrame) -> None:
        """Every member scores a row from that row alone, so there is nothing to refuse."""

    def _roster(self, task: Task) -> list[Member]:
        return roster(self.family, task)

    def _new_rows(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return super()._new_rows(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.input_tags.sparse = True
        return tags


class _Pilot(DefaultLearner):
    def _roster(self, task: Task) -> list[Member]:
        return pilot_roster(self.family, task)


@dataclass(frozen=True)
class FrozenLearner:
    """Refit a model's members, keeping its column types, scaling, settings and weights.

    A fit is a deterministic function of the template and the rows given, and is many times
    cheaper than the template's. Labels that the template never met become new classes. A template
    that is a constant guess has no choices to keep, and is fitted afresh. So is one with scores of
    text or vectors that meets a new class, which would change the number of its features.
    """

    learner: DefaultLearner
    template: BlendModel

    @property
    def least_exponent(self) -> float:
        """New rows bring new words, so errors on text go on falling where a few rows show none."""
        return _TEXT_EXPONENT if self.template.blocks_ else 0.0

    def train(self, X: Any, y: Any, groups: Any = None) -> BlendModel:
        """Learn from the given rows, which usually include the template's."""
        template, seed = self.template, self.learner.random_state
        has_new_scores = template.blocks_ and len(np.setdiff1d(y, template.classes_))
        if has_new_scores or not (template.features_ or template.blocks_):
            return self.learner.train(X, y, groups)
        frame, y, units = training_rows(X, y, groups, seed)
        met = np.concatenate([template.classes_, np.setdiff1d(y, template.classes_)])
        classes, order = np.unique(met, return_index=True)
        labels = order[np.searchsorted(classes, y)]
        features = copy.copy(template.features_)
        model = BlendModel(classes, order, template.columns_, features, template.blend_)
        with one_thread():
            scores = np.empty((len(y), 0))
            if template.blocks_:
                model.blocks_, targets = copy.copy(template.blocks_), np.eye(len(classes))[labels]
                # Only other members learn from the scores of the training rows.
                scores = model.blocks_.fit(frame, targets, units, scoring=features is not None)
            task = _task(model, model.columns_.encode(frame), scores, labels, units, seed)
            model.blend_ = template.blend_.refit(task)
        return model


def training_rows(
    X: Any, y: Any, groups: Any, seed: int
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Give the rows to learn from, their labels, and their units numbered in random order."""
    check_aligned({"X": X, "y": y, "groups": groups})
    frame, y = as_features(X), column_or_1d(y)
    if not len(y):
        raise ValueError("There are no rows to learn from.")
    names = np.arange(len(y)) if groups is None else np.asarray(groups)
    units = pd.factorize(names, use_na_sentinel=False)[0]
    width = frame.shape[1] + sum(s.width for s in shapes_in(frame).values() if not s.is_sparse)
    limit = min(_MOST_ROWS, max(2000, 2 * MOST_CELLS // max(1, width)))
    if len(y) > limit:
        rows = some_rows(len(y), limit, seed)
        frame, y, units = frame.take(rows), y[rows], pd.factorize(units[rows])[0]
    return frame, y, np.random.default_rng(seed).permutation(units.max() + 1)[units]


def _task(
    model: BlendModel,
    matrix: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
    units: np.ndarray,
    seed: int,
) -> Task:
    sources = model.features_.sources if model.features_ else np.empty(0, dtype=np.intp)
    classes = len(model.classes_)
    limit = max(2000, MOST_CELLS // (len(sources) + 3 * classes))
    if len(labels) > limit:
        rows = some_rows(len(labels), limit, seed)
        matrix, scores, labels, units = matrix[rows], scores[rows], labels[rows], units[rows]
    features = model.features_.prepare(matrix, labels, units) if model.features_ else matrix
    if model.blocks_:
        features = np.hstack([features, comparable(scores)])
        sources = np.append(sources, np.full(classes, sources.max(initial=-1) + 1))
    return Task(features, sources, labels, classes, units, seed)
