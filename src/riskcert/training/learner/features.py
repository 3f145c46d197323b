"""From typed columns to the one matrix of finite, comparable numbers that all members read."""

import numpy as np

from riskcert.training.learner._numeric import batches
from riskcert.training.learner.filling import Filling
from riskcert.training.learner.scaling import Scaling
from riskcert.training.learner.screening import association
from riskcert.training.learner.task import FOLDS, some_rows

_SAMPLED_CELLS = 2_000_000
_SAMPLED_ROWS = 10_000
_LEVELS = 32
_MANY_LEVELS = 12
_RATED_CLASSES = 8
_PRIOR_ROWS = 5.0
# A blank becomes a feature if its tie to the label is this many standard errors above chance.
_TELLING = 4.0


class Features:
    """Scaled numbers, a 0/1 feature for each common level, and marks for telling blanks.

    A column of many levels also gives the rate of each class within the level. The input is what
    ``ColumnTypes.encode`` returns; ``sizes`` counts each column's levels, and is 0 for numbers.
    ``prepare`` must see the training rows before other rows are transformed.
    """

    def __init__(
        self, matrix: np.ndarray, sizes: np.ndarray, labels: np.ndarray, widest: int, seed: int
    ) -> None:
        limit = int(np.clip(_SAMPLED_CELLS // len(sizes), 2000, _SAMPLED_ROWS))
        sample = some_rows(len(matrix), limit, seed)
        matrix, labels = matrix[sample], labels[sample]
        kept = _strongest_columns(matrix, sizes, labels, widest)
        self.sizes = sizes
        self.numeric = kept[sizes[kept] <= 2]
        self.scaling = Scaling(matrix[:, self.numeric])
        pairs = [(c, level) for c in kept[sizes[kept] > 2] for level in _common(matrix[:, c])]
        self.level_columns, self.levels = np.array(pairs, dtype=np.intp).reshape(-1, 2).T.copy()
        self.marked = kept[association(np.isnan(matrix[:, kept]), labels) > _TELLING]
        self.rated = kept[sizes[kept] > _MANY_LEVELS]
        counts = np.bincount(labels)
        self.rated_classes = np.argsort(-counts, kind="stable")[
            : min(_RATED_CLASSES, max(1, len(counts) - (len(counts) == 2)))
        ]
        self.filling = Filling(self._with_gaps(matrix))
        self.rates: list[np.ndarray] = []

    @property
    def sources(self) -> np.ndarray:
        """Number the features so that those which say one thing share a number."""
        rated = np.repeat(self.rated, len(self.rated_classes))
        count = len(self.sizes)
        origins = [self.numeric, self.level_columns, self.marked + count, rated + 2 * count]
        return np.unique(np.concatenate(origins), return_inverse=True)[1]

    def prepare(self, matrix: np.ndarray, labels: np.ndarray, units: np.ndarray) -> np.ndarray:
        """Learn the class rates, and give features in which no unit's rates use its own labels."""
        features = np.empty((len(matrix), len(self.sources)))
        for fold in range(2 * FOLDS if len(self.rated) else 1):
            held = units % (2 * FOLDS) == fold if len(self.rated) else np.ones(len(units), bool)
            self._learn_rates(matrix, labels, ~held)
            rows = np.flatnonzero(held)
            for batch in batches(len(rows), 1 + _SAMPLED_CELLS // matrix.shape[1]):
                features[rows[batch]] = self(matrix[rows[batch]])
        self._learn_rates(matrix, labels, np.ones(len(units), bool))
        return features

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        parts = [
            self.filling(self._with_gaps(matrix)) - self.filling.mean,
            np.isnan(matrix[:, self.marked]) * 2**0.5,
        ]
        parts += [
            rates[self._codes(matrix, column)]
            for column, rates in zip(self.rated, self.rates, strict=True)
        ]
        return np.ascontiguousarray(np.hstack(parts))

    def _with_gaps(self, matrix: np.ndarray) -> np.ndarray:
        codes = matrix[:, self.level_columns]
        indicators = np.where(np.isnan(codes), np.nan, codes == self.levels)
        return np.hstack([self.scaling(matrix[:, self.numeric]), indicators])

    def _codes(self, matrix: np.ndarray, column: int) -> np.ndarray:
        """A column's level codes, with one more for a blank or a new level."""
        return np.nan_to_num(matrix[:, column], nan=self.sizes[column]).astype(np.intp)

    def _learn_rates(self, matrix: np.ndarray, labels: np.ndarray, used: np.ndarray) -> None:
        hits = labels[used, None] == self.rated_classes
        usual = (hits.sum(axis=0) + 0.5) / (len(hits) + 1)
        surprises = (hits - usual) * 2 / np.sqrt(usual * (1 - usual) * len(usual))
        self.rates = []
        for column in self.rated:
            codes, size = self._codes(matrix, column)[used], self.sizes[column] + 1
            totals = np.column_stack([np.bincount(codes, each, size) for each in surprises.T])
            self.rates.append(totals / (np.bincount(codes, minlength=size)[:, None] + _PRIOR_ROWS))


def _common(codes: np.ndarray) -> np.ndarray:
    """The levels that get a feature of their own."""
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    order = np.argsort(-counts, kind="stable")[:_LEVELS]
    if len(levels) > _LEVELS:
        order = order[counts[order] >= max(3, len(codes) / 200)]
    return levels[order]


def _strongest_columns(
    matrix: np.ndarray, sizes: np.ndarray, labels: np.ndarray, widest: int
) -> np.ndarray:
    """All columns if their features fit in ``widest``, else those most tied to the label."""
    costs = np.clip(np.where(sizes > 2, sizes, 1), 1, _LEVELS)
    if costs.sum() <= widest:
        return np.arange(len(sizes))
    strengths = np.empty(len(sizes))
    for column, values in enumerate(matrix.T):
        if sizes[column]:
            shown = values[:, None] == _common(values)
        else:
            shown = np.searchsorted(np.sort(values), values)[:, None]
        strengths[column] = association(shown, labels).max(initial=0)
    order = np.argsort(-strengths, kind="stable")
    return np.sort(order[np.cumsum(costs[order]) <= widest])
