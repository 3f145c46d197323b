"""Problems whose true error can be computed."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class Cells:
    """One column of equally likely cells, each with its own chance of the label 1."""

    def __init__(self, cells=24, noise=0.2, positive_cells=None):
        self.X = np.arange(cells, dtype=float)[:, None] + 0.5
        is_positive = np.arange(cells) < (cells // 2 if positive_cells is None else positive_cells)
        self.chance = np.where(is_positive, 1 - noise, noise)

    def draw(self, rng, n):
        cell = rng.integers(len(self.X), size=n)
        return self.X[cell], (rng.random(n) < self.chance[cell]).astype(int)

    def rates(self, said_positive):
        """The true metrics of a predictor, from its chance of saying 1 in each cell."""
        said, chance = np.asarray(said_positive, dtype=float), self.chance
        found, cleared = (said * chance).sum(), ((1 - said) * (1 - chance)).sum()
        return {
            "error": 1 - (found + cleared) / len(said),
            "sensitivity": found / chance.sum(),
            "specificity": cleared / (1 - chance).sum(),
            "precision": found / said.sum() if said.any() else np.nan,
            "npv": cleared / (1 - said).sum() if not said.all() else np.nan,
        }

    def violated(self, model):
        rates = self.rates(model.predict(self.X) == 1)
        by_class = {"1": 1 - rates["sensitivity"], "0": 1 - rates["specificity"]}
        for claim in model.certificate_.singles:
            truth = by_class[claim.slice["class"]] if claim.slice else rates[claim.metric]
            if truth < claim.lower or truth > claim.upper:
                return True
        return False


class Memory(ClassifierMixin, BaseEstimator):
    """Remembers the labels seen at each value of the first column: it overfits, and is quick."""

    def fit(self, X, y):
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.values_, cells = np.unique(np.asarray(X)[:, 0], return_inverse=True)
        self.counts_ = np.full((len(self.values_) + 1, len(self.classes_)), 0.5)
        np.add.at(self.counts_, (cells, labels), 1)
        return self

    def predict_proba(self, X):
        column = np.asarray(X)[:, 0]
        cells = np.where(np.isin(column, self.values_), self.values_.searchsorted(column), -1)
        return self.counts_[cells] / self.counts_[cells].sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
