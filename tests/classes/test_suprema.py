"""Every exact supremum against brute force, one sign vector at a time."""

import numpy as np
import pytest
from support.sign_sums import SCANNED, members_on, suprema

from riskcert.classes import FiniteClass, NormBall, RealIntervals, RealThresholds
from riskcert.classes.complexity.dispatch import errors_on, losses_on
from riskcert.classes.complexity.signs import Signs


def check_against(losses, searched, X, y):
    signs = Signs(losses.shape[1], 37, seed=1).block(0)
    errors = losses.sum(axis=1)
    assert np.array_equal(searched.suprema(signs), suprema(losses, signs))
    assert np.count_nonzero(searched.best().predict(X) != y) == errors.min()
    for limit in np.unique(errors)[[0, len(np.unique(errors)) // 2, -1]]:
        within = searched.within(int(limit))
        assert np.array_equal(within(signs), suprema(losses[errors <= limit], signs))


@pytest.mark.parametrize("hypotheses", SCANNED, ids=repr)
@pytest.mark.parametrize("levels", [1, 2, 5, 1000])
@pytest.mark.parametrize("n", [1, 2, 9, 60])
def test_scans_match_brute_force_with_ties(hypotheses, levels, n):
    rng = np.random.default_rng([levels, n])
    for share in (0, 0.3, 0.5, 1):
        X, y = rng.integers(levels, size=(n, hypotheses.features)), rng.random(n) < share
        check_against(members_on(hypotheses, X) != y, errors_on(hypotheses, X, y), X, y)


@pytest.mark.parametrize("n", [1, 7, 64, 127, 128, 129, 700])
@pytest.mark.parametrize("points", [3, 200])
def test_finite_classes_match_brute_force_on_samples_with_repeats(n, points):
    rng = np.random.default_rng([n, points])
    matrix = rng.random((70, points)) < 0.4
    X, y = rng.integers(points, size=n), rng.random(n) < 0.5
    check_against(matrix[:, X] != y, errors_on(FiniteClass(matrix), X, y), X, y)


def test_counts_do_not_overflow_when_every_sign_agrees():
    n = 140_000
    matrix = np.array([np.ones(n, bool), np.zeros(n, bool)])
    signs = np.tile(np.int8([1, -1]), (n, 1))
    assert losses_on(FiniteClass(matrix), None, None).suprema(signs).tolist() == [n / 2] * 2


def test_real_losses_match_brute_force():
    losses, signs = np.random.default_rng(0).random((30, 50)), Signs(50, 64, seed=0).block(0)
    assert losses_on(losses, None, None).suprema(signs) == pytest.approx(suprema(losses, signs))


@pytest.mark.parametrize("hypotheses", [RealThresholds(), RealIntervals()], ids=repr)
@pytest.mark.parametrize("value", [1.0, 5e-324, -1.7e308, np.nextafter(1.0, 2.0)])
def test_a_cut_between_adjacent_floats_separates_them(hypotheses, value):
    x = [value, above := np.nextafter(value, np.inf), np.nextafter(above, np.inf)]
    y = [False, True, isinstance(hypotheses, RealThresholds)]
    assert errors_on(hypotheses, x, y).best().predict(x).tolist() == y


@pytest.mark.parametrize("kernel", [None, lambda A, B: A @ B.T], ids=["linear", "kernel"])
@pytest.mark.parametrize("intercept", [False, True])
def test_norm_balls_match_a_fine_grid_of_directions(kernel, intercept):
    X = np.random.default_rng(0).normal(size=(25, 2 - intercept))
    angles = np.linspace(0, 2 * np.pi, 5000)
    features = np.c_[X, np.ones((25, int(intercept)))]
    values = 3 * np.c_[np.cos(angles), np.sin(angles)] @ features.T
    signs = Signs(25, 20, seed=0).block(0)
    found = NormBall(3, kernel, intercept).on(X).suprema(signs)
    assert found == pytest.approx((values @ signs).max(axis=0), rel=1e-6)
