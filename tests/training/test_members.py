"""The members' arithmetic, against plain and slow ways to the same numbers."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import log_softmax, softmax
from sklearn.ensemble import HistGradientBoostingClassifier

from riskcert.training.learner import _growing, histogram, kernels, metric, task, trees
from riskcert.training.learner.filling import Filling
from riskcert.training.learner.roster import roster
from riskcert.training.learner.scaling import Scaling
from riskcert.training.learner.screening import screened
from riskcert.training.learner.task import Task


def rings(rows, seed=0):
    features = np.random.default_rng(seed).normal(size=(rows, 3))
    labels = np.digitize(np.hypot(features[:, 0], features[:, 1]), [0.9, 1.5])
    return Task(features, np.arange(3), labels, 3, np.arange(rows), seed)


def plain_leaf(tree, row):
    feature, cut, child, _ = tree
    node = 0
    while feature[node] >= 0:
        node = child[node] + (row[feature[node]] > cut[node])
    return child[node]


def plain_gain(moments, left, ridge):
    sides = moments[left].sum(axis=0), moments[~left].sum(axis=0)
    return sum((side[:-1] ** 2).sum() / (side[-1] + ridge) for side in sides)


def grow(data, depth, tries, ridge):
    moments = np.column_stack([data.targets, np.ones(data.rows)])
    columns, state = np.ascontiguousarray(data.features.T), np.array([1], np.uint64)
    rows = np.arange(data.rows)
    return _growing.grow(columns, moments, rows, depth, tries, 2, ridge, state), moments


def test_leaves_hold_the_shrunk_means_of_the_rows_that_reach_them():
    data = rings(100)
    tree, _ = grow(data, 4, 2, 0.5)
    reached = np.array([plain_leaf(tree, row) for row in data.features])
    together = reached[:, None] == reached
    scores = np.zeros((100, 3))
    _growing.add_leaves(data.features, *tree, scores)
    np.testing.assert_allclose(scores, together @ data.targets / (together.sum(1)[:, None] + 0.5))
    assert 4 < len(set(reached)) == len(tree[3]) <= 16


def test_a_stump_finds_the_cut_that_brute_force_does():
    data = rings(200)
    data = replace(data, features=data.features.round())
    (feature, cut, _, _), moments = grow(data, 1, 300, 1.0)
    best = max(plain_gain(moments, x <= v, 1.0) for x in data.features.T for v in np.unique(x))
    assert plain_gain(moments, data.features[:, feature[0]] <= cut[0], 1.0) == pytest.approx(best)


def test_a_damaged_tree_cannot_read_outside_its_arrays():
    data = rings(20)
    (feature, cut, child, leaves), _ = grow(data, 3, 2, 1.0)
    with pytest.raises(IndexError):
        _growing.add_leaves(data.features, feature, cut, child + 99, leaves, np.zeros((20, 3)))


def test_trees_give_the_same_bits_without_the_compiled_descent(monkeypatch):
    data, forest = rings(60), trees.Forest(most_trees=20)
    forest.fit(data)
    compiled = forest.scores(data.features)
    monkeypatch.delitem(sys.modules, _growing.__name__)
    np.testing.assert_array_equal(forest.scores(data.features), compiled)
    assert _growing.__name__ not in sys.modules


@pytest.mark.parametrize("met", [[1], [0, 2], [0, 1, 2]])
def test_exported_boosting_gives_the_bits_of_scikit_learn(met):
    data, fresh = rings(200), rings(50, seed=1).features
    data = data.take(np.isin(data.labels, met))
    model = HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=5)
    model.fit(data.features, data.labels)
    member = histogram.HistogramBoosting()
    nodes = [[tree.nodes for tree in trees] for trees in model._predictors]
    member.boosters = [histogram.export(model.classes_, model._baseline_prediction, nodes)]
    member.classes = 3
    expected = np.zeros((50, 3))
    expected[:, met] = model.predict_proba(fresh)[:, : len(met)]
    np.testing.assert_array_equal(member.scores(fresh), np.log(expected + 1e-9))


def test_a_fitted_blend_needs_no_slow_import():
    modules = "blend, features, histogram, kernels, linear, neighbours, network, screening, trees"
    script = f"import sys; from riskcert.training.learner import {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    # In older SciPy, the special functions themselves load scipy.linalg.
    script = "import sys, scipy.special; print(*sys.modules)"
    added = {*loaded} - {
        *subprocess.check_output([sys.executable, "-c", script], text=True).split()
    }
    assert {"sklearn", "numba", "joblib", "scipy.linalg", "scipy.optimize"}.isdisjoint(added)


def test_screened_members_gain_nothing_on_held_out_rows_from_columns_of_noise():
    rng = np.random.default_rng(0)
    features, labels = rng.normal(size=(100, 2000)), rng.integers(2, size=100)
    data = Task(features, np.arange(2000), labels, 2, np.arange(100), 0)
    for member in screened(trees.Forest(most_trees=30), data):
        assert np.mean(member.tune(data).argmax(axis=1) == labels) < 0.68
        assert np.mean(member.scores(features).argmax(axis=1) == labels) > 0.7


def test_close_points_far_from_the_origin_keep_their_gram_matrix_positive_definite():
    rng = np.random.default_rng(0)
    subjects = np.repeat(rng.normal(size=(10, 3)), 6, axis=0)
    points = (300 * subjects + 0.05 * rng.normal(size=(60, 3))).astype(np.float32)
    targets = rings(60).targets.astype(np.float32)
    slope = metric._slopes(points, targets, 0.002, None)[1]
    assert slope == pytest.approx(
        metric._slopes(points.astype(float), targets, 0.002, None)[1], 0.01
    )


def test_newton_moments_are_the_slope_and_curvature_of_the_log_loss():
    data, moments = rings(9), np.zeros((9, 4))
    _growing.newton_moments(data.features, data.labels, np.arange(9), 0.3, moments)
    chances = softmax(data.features, axis=1)
    np.testing.assert_allclose(moments[:, :3], 0.3 * (data.targets - chances))
    np.testing.assert_allclose(moments[:, 3], (chances * (1 - chances)).sum(axis=1))


@pytest.mark.parametrize("group_size", [1, 6])
def test_closed_form_scores_match_refitting(group_size):
    data = replace(rings(30), units=np.arange(30) // group_size)
    machine = kernels.Kernel()
    scores = machine.tune(data)
    for unit in np.unique(data.units):
        held = data.units == unit
        machine.fit(data.take(~held))
        np.testing.assert_allclose(scores[held], machine.scores(data.features[held]), atol=1e-5)


@pytest.mark.parametrize("factor", [None, 3.0])
def test_the_metric_follows_the_slope_of_its_loss(factor):
    data = rings(12)
    centred = data.targets - data.targets.mean(axis=0)

    def loss(flat):
        points = flat.reshape(12, 3)
        gram = metric.matern(((points[:, None] - points) ** 2).sum(axis=2))[0] + 0.2 * np.eye(12)
        inverse = np.linalg.inv(gram)
        if factor is None:
            misfit = np.log(np.trace(centred.T @ inverse @ centred))
            return (np.linalg.slogdet(gram)[1] + 12 * misfit) / 2**0.5
        scores = data.targets - inverse @ centred / np.diag(inverse)[:, None]
        return -(log_softmax(factor * scores, axis=1) * data.targets).sum()

    slope = metric._slopes(data.features, data.targets, 0.2, factor)[0]
    np.testing.assert_allclose(slope.ravel(), approx_fprime(data.features.ravel(), loss), atol=1e-4)


def test_the_members_for_large_tables_learn_from_one_fold(monkeypatch):
    for module in ("task", "kernels", "roster", "trees"):
        monkeypatch.setattr(f"riskcert.training.learner.{module}.LARGE", 200)
    monkeypatch.setattr("riskcert.training.learner.roster._SEARCH_ROWS", 200)
    monkeypatch.setattr(kernels, "_LANDMARKS", 100)
    data, fresh = rings(500), rings(300, seed=1)
    assert data.scored.sum() == 500 / task.FOLDS
    curved = [m for m in roster("auto", data) if not m.name.startswith(("logistic", "discr"))]
    for member in curved:
        assert np.mean(member.tune(data).argmax(axis=1) == data.labels[data.scored]) > 0.75
        member.fit(data)
        assert np.mean(member.scores(fresh.features).argmax(axis=1) == fresh.labels) > 0.8


def test_scaling_bends_a_skewed_column_and_leaves_a_gaussian_one_straight():
    normal = np.random.default_rng(0).normal(size=500)
    numbers = np.column_stack([1e6 + normal, np.exp(2 * normal), -np.exp(2 * normal)])
    likeness = np.corrcoef(normal, Scaling(numbers)(numbers).T)[0, 1:]
    assert likeness[0] > 0.99999
    assert min(likeness[1], -likeness[2]) > 0.93


def test_a_gap_is_filled_from_the_columns_that_go_with_it():
    rng = np.random.default_rng(0)
    whole = rng.normal(size=(400, 1)) + 0.1 * rng.normal(size=(400, 5))
    gaps = rng.random(whole.shape) < 0.15
    holed = np.where(gaps, np.nan, whole)
    filled = Filling(holed)(holed)
    np.testing.assert_array_equal(filled[~gaps], whole[~gaps])
    assert np.abs(filled - whole)[gaps].mean() < 0.15
