"""The default learner, from the outside."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, make_moons
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from riskcert import CertifiedClassifier, load, save
from riskcert.training.learner import DefaultLearner, estimator
from riskcert.training.learner.linear import Discriminant, Logistic
from riskcert.training.learner.roster import KINDS


def mixed_table(rows, seed=0):
    """Skewed, blank, categorical and useless columns; the best error is about 0.05."""
    rng = np.random.default_rng(seed)
    income, plan = rng.lognormal(10, 1.5, rows), rng.choice(list("abc"), rows)
    X = pd.DataFrame(rng.normal(size=(rows, 3))).add_prefix("noise")
    X = X.mask(rng.random(X.shape) < 0.1).assign(
        income=income,
        plan=plan,
        town=[f"town {code}" for code in rng.integers(20, size=rows)],
        key=[f"row {seed}-{row}" for row in range(rows)],
    )
    risky = (np.log(income) > 10) != (plan == "a")
    return X, np.where(risky != (rng.random(rows) < 0.05), "yes", "no")


@pytest.fixture(scope="module")
def fitted():
    return DefaultLearner().fit(*mixed_table(200))


def test_it_learns_an_interaction_among_mixed_columns(fitted):
    assert fitted.score(*mixed_table(1000, seed=1)) > 0.83
    assert fitted.columns_.ids == ["key"]
    assert fitted.describe().startswith("a blend of ")


def test_a_row_gets_the_same_bits_in_any_batch(fitted):
    X, _ = mixed_table(300, seed=2)
    together = fitted.predict_proba(X)
    np.testing.assert_array_equal(fitted.predict_proba(X[::-1])[::-1], together)
    for rows in ([0], [299], [5, 100, 7], list(range(31, 130))):
        np.testing.assert_array_equal(fitted.predict_proba(X.iloc[rows]), together[rows])
    np.testing.assert_allclose(together.sum(axis=1), 1)


def test_workers_and_threads_do_not_change_the_model(fitted):
    X, _ = mixed_table(50, seed=3)
    with threadpool_limits(2):
        again = DefaultLearner(n_jobs=2).fit(*mixed_table(200))
        np.testing.assert_array_equal(again.predict_proba(X), fitted.predict_proba(X))


def test_surprising_cells_get_a_prediction(fitted):
    X, _ = mixed_table(4, seed=4)
    X = X.assign(income=[np.inf, -1e300, None, "n/a"], plan=["z", None, "a", 3], town=None)
    assert np.isfinite(fitted.predict_proba(X)).all()
    assert fitted.predict(X[:0]).shape == (0,)


def test_scores_rank_well_and_do_not_tie():
    X, y = load_breast_cancer(return_X_y=True)
    scores = DefaultLearner().fit(X[::4], y[::4]).predict_proba(X[1::2])[:, 1]
    assert roc_auc_score(y[1::2], scores) > 0.98
    assert len(np.unique(scores)) == len(scores)


@pytest.mark.parametrize("family", KINDS[1:])
def test_a_family_keeps_to_its_kind(family):
    model = DefaultLearner(family).fit(*make_moons(120, noise=0.1, random_state=0))
    accuracy = model.score(*make_moons(500, noise=0.1, random_state=1))
    assert 0.8 < accuracy < 0.92 if family == "linear" else accuracy > 0.95


def test_an_unknown_family_is_refused():
    with pytest.raises(ValueError, match=r"'boosting'.*got 'magic'"):
        DefaultLearner("magic").fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("seed", [None, -1, np.random.RandomState(0)])
def test_the_seed_must_be_a_whole_number(seed):
    with pytest.raises(ValueError, match="random_state must be a whole number"):
        DefaultLearner(random_state=seed).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize("family", KINDS)
@pytest.mark.parametrize("rows", [1, 2, 4, 5, 10])
def test_a_few_rows_are_enough(family, rows):
    X, y = mixed_table(rows)
    for labels, groups in ((y, None), (np.arange(rows), None), (y, np.zeros(rows))):
        model = DefaultLearner(family).fit(X, labels, groups)
        assert np.isfinite(model.predict_proba(X)).all()
        assert set(model.predict(X)) <= set(labels)


def test_one_class_or_no_usable_column_gives_a_constant_guess():
    X, _ = mixed_table(20)
    assert DefaultLearner().fit(X, [True] * 20).predict(X).tolist() == [True] * 20
    model = DefaultLearner().fit(np.ones((20, 2)), [1] * 5 + [2] * 15)
    np.testing.assert_allclose(model.predict_proba([[7, 7]]), [[0.25, 0.75]])
    assert model.describe() == "a constant guess"


def test_groups_keep_twin_rows_from_flattering_the_members():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 4)
    X, y = rng.normal(size=(40, 5))[groups], rng.integers(2, size=40)[groups]
    fresh = rng.normal(size=(300, 5))

    def confidence(groups):
        return DefaultLearner().fit(X, y, groups).predict_proba(fresh).max(axis=1).mean()

    assert confidence(groups) < 0.68 < confidence(None)


def test_a_column_of_many_levels_is_learned():
    rng = np.random.default_rng(0)
    codes = rng.integers(150, size=2000)
    X, y = pd.DataFrame({"shop": [f"shop {code}" for code in codes]}), codes % 2
    assert DefaultLearner("linear").fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.95


def test_a_table_past_the_memory_limits_is_cut_to_its_useful_part(monkeypatch):
    monkeypatch.setattr(estimator, "_WIDEST", 10)
    monkeypatch.setattr(estimator, "_MOST_ROWS", 150)
    X = np.random.default_rng(0).normal(size=(500, 200))
    y = X[:, 170] > 0
    model = DefaultLearner("linear").fit(X[:300], y[:300])
    assert len(model.features_.sources) == 10
    assert model.score(X[300:], y[300:]) > 0.9


def test_a_few_useful_columns_are_found_among_many():
    X = np.random.default_rng(0).normal(size=(500, 400))
    y = np.hypot(X[:, 70], X[:, 301]) > 1.18
    model = DefaultLearner().fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > 0.85
    before = model.predict_proba(X[:20])
    refit = model.frozen(model).train(X[100:300], y[100:300])
    assert np.mean(refit.predict(X[300:]) == y[300:]) > 0.85
    np.testing.assert_array_equal(model.predict_proba(X[:20]), before)


def not_positive_definite(*_):
    raise np.linalg.LinAlgError


@pytest.mark.parametrize(
    ("method", "fault"),
    [("fit", not_positive_definite), ("scores", lambda _, rows: np.full((len(rows), 2), np.nan))],
)
def test_a_member_whose_arithmetic_fails_is_left_out(monkeypatch, method, fault):
    X, y = make_moons(80, noise=0.2, random_state=0)
    template = DefaultLearner("linear").fit(X, y)
    assert len(template.blend_.members) == 2
    for broken, left in ((Logistic, "discriminant analysis"), (Discriminant, "a constant guess")):
        monkeypatch.setattr(broken, method, fault)
        for learner in (DefaultLearner("linear"), template.frozen(template)):
            model = learner.train(X, y)
            assert model.describe() == left
            assert np.isfinite(model.predict_proba(X)).all()


def test_a_frozen_learner_refits_alike_and_takes_new_labels(fitted):
    X, y = mixed_table(200)
    before = fitted.predict_proba(X)
    more, labels = mixed_table(260, seed=5)
    labels = np.where(more["income"] > 1e5, "a new label", labels)
    first, second = (fitted.frozen(fitted).train(more, labels) for _ in range(2))
    assert first.classes_.tolist() == ["a new label", "no", "yes"]
    assert np.mean(first.predict(more) == labels) > 0.9
    np.testing.assert_array_equal(first.predict_proba(X), second.predict_proba(X))
    np.testing.assert_array_equal(fitted.predict_proba(X), before)
    assert fitted.frozen(fitted).train(X[:3], y[:3]).predict_proba(X).shape == (200, 2)


def test_a_frozen_constant_guess_can_still_learn():
    X, y = make_moons(50, noise=0.1, random_state=0)
    frozen = DefaultLearner().frozen(DefaultLearner().train(X[:1], y[:1]))
    assert np.mean(frozen.train(X, y).predict(X) == y) > 0.9


def test_a_saved_blend_predicts_the_same(tmp_path):
    X, y = mixed_table(150)
    model = CertifiedClassifier().fit(X, y)
    save(model, tmp_path / "run")
    np.testing.assert_array_equal(load(tmp_path / "run").predict_proba(X), model.predict_proba(X))
