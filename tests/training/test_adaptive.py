"""The adaptive split: what it may look at, where it stops, and that its bounds hold."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.naive_bayes import GaussianNB
from support.coverage import assert_covers
from support.known_risk import Cells, Memory

from riskcert import bounds
from riskcert.auditing.threshold.plan import Target
from riskcert.training.goal import Goal
from riskcert.training.learner import DefaultLearner
from riskcert.training.split.adaptive import train_adaptively
from riskcert.training.split.sample import Reader, Sample
from riskcert.training.wrapping.own_estimator import OwnEstimator

ERROR = Goal(delta=0.05)


class Bare:
    """Makes a learner of an estimator, without the wrapping that a user's estimator gets."""

    failure_ = None

    def train(self, X, y, groups=None):
        return clone(self).fit(X, y)

    def pilot(self, X, y, groups=None):
        return self, X


class Remembering(Bare, Memory):
    pass


def sample_of(X, y, seed=0, groups=None):
    return Sample(X=pd.DataFrame(X).add_prefix("x"), y=y, seed=seed, groups=groups)


def train(learner, sample, goal=ERROR):
    reader = Reader(sample)
    return train_adaptively(learner, reader, goal, sample.seed), reader.units_read


def two_clouds(rows, share=0.5, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < share).astype(int)
    return rng.normal(size=(rows, 2)) + 2.5 * y[:, None], y


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("learner", [DefaultLearner("linear"), OwnEstimator(GaussianNB())])
def test_changing_the_unread_rows_changes_neither_split_nor_model(learner, grouped):
    X, y = two_clouds(400)
    groups = np.arange(400) // 2 if grouped else None
    sample = sample_of(X, y, groups=groups)
    model, read = train(learner, sample)
    unread = sample.positions(read)
    other_X, other_y = X.copy(), y.copy()
    other_X[unread], other_y[unread] = 1e6, 7
    other, other_read = train(learner, sample_of(other_X, other_y, groups=groups))
    assert other_read == read
    np.testing.assert_array_equal(other.predict_proba(sample.X), model.predict_proba(sample.X))


def test_the_bound_covers_though_the_split_follows_the_data():
    problem, rng, delta, runs = Cells(cells=40, noise=0.1), np.random.default_rng(0), 0.4, 200
    failures, splits = 0, set()
    for seed in range(runs):
        sample = sample_of(*problem.draw(rng, 250), seed)
        model, read = train(Remembering(), sample, Goal(delta=delta))
        rest = sample.rows(sample.positions(read))
        upper = bounds.clopper_pearson(
            int((model.predict(rest.X) != rest.y).sum()), 250 - read, delta
        )
        failures += problem.rates(model.predict(problem.X))["error"] > upper
        splits.add(read)
    assert len(splits) > 10
    assert_covers(failures, runs, delta)
    assert failures > 0.6 * delta * runs


def test_a_learner_that_is_still_improving_gets_more_rows():
    rng = np.random.default_rng(0)
    _, done = train(Remembering(), sample_of(*Cells(cells=2, noise=0.03).draw(rng, 3000)))
    _, hungry = train(Remembering(), sample_of(*Cells(cells=600, noise=0.03).draw(rng, 3000)))
    assert done < 0.55 * 3000 < 0.7 * 3000 < hungry


@pytest.mark.parametrize(
    "goal",
    [
        Goal(delta=0.05, claims=("sensitivity",), positive=1),
        Goal(delta=0.05, claims=("per_class",)),
        Goal(delta=0.05, claims=("sensitivity",), positive=1, target=Target("sensitivity", 0.9)),
    ],
)
def test_a_claim_on_a_rare_class_leaves_more_rows(goal):
    samples = [sample_of(*two_clouds(1500, 0.04, seed)) for seed in range(3)]
    learner = OwnEstimator(GaussianNB())
    for_claim, for_error = ([train(learner, s, aim)[1] for s in samples] for aim in (goal, ERROR))
    assert sum(for_claim) < 0.9 * sum(for_error)


class Demanding(Bare, ClassifierMixin, BaseEstimator):
    fits = 0

    def __init__(self, needs=0):
        self.needs = needs

    def fit(self, X, y):
        Demanding.fits += 1
        if len(y) < self.needs:
            raise ValueError(f"only {len(y)} rows")
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.classes_[0])


def test_a_learner_that_refuses_few_rows_gets_more():
    _, read = train(Demanding(needs=160), sample_of(*two_clouds(200)))
    assert 160 <= read < 200


def test_the_last_refusal_stands():
    with pytest.raises(ValueError, match="only 188 rows"):
        train(Demanding(needs=999), sample_of(*two_clouds(200)))


@pytest.mark.parametrize(("rows", "most_fits"), [(1, 1), (30, 1), (600, 17), (200_000, 3)])
def test_the_number_of_fits_is_bounded(rows, most_fits, monkeypatch):
    monkeypatch.setattr(Demanding, "fits", 0)
    _, read = train(Demanding(), sample_of(*two_clouds(rows)))
    assert Demanding.fits <= most_fits
    assert 1 <= read <= max(1, rows - 1)
