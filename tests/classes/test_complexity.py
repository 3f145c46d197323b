import math
import subprocess
import sys

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.coverage import assert_covers
from support.sign_sums import SCANNED, complexity, every_sign, members_on

from riskcert import bounds
from riskcert.classes import (
    Boxes,
    ExactOptimiser,
    FiniteClass,
    NormBall,
    RandomLabelEstimate,
    RealThresholds,
    Stumps,
    best_member,
    expected_rademacher,
    rademacher,
)
from riskcert.classes.complexity.signs import Signs

RNG = np.random.default_rng(0)
BITS, REALS, ROWS = RNG.random((20, 10)) < 0.5, RNG.random((20, 10)), RNG.normal(size=(10, 3))


def best_stump(X, y):
    labels = members_on(Stumps(X.shape[1]), X)
    return lambda _: labels[(labels != y).sum(axis=1).argmin()]


CASES = {
    "finite": (FiniteClass(BITS), None, BITS),
    "signed matrix": (2.0 * BITS - 1, None, BITS),
    "real objects": (REALS.astype(object), None, REALS),
    "real": (REALS, None, REALS),
    "real with repeats": (REALS, [0, 0, 3, 9, 3], REALS[:, [0, 0, 3, 9, 3]]),
    "optimiser": (ExactOptimiser(best_stump), ROWS[:7], members_on(Stumps(3), ROWS[:7])),
    **{repr(F): (F, X := ROWS[:, : F.features].round(), members_on(F, X)) for F in SCANNED},
}


@pytest.mark.parametrize(("hypotheses", "X", "losses"), CASES.values(), ids=CASES)
def test_enumeration_is_the_definition_and_draws_agree_with_it(hypotheses, X, losses):
    exact = rademacher(hypotheses, X, draws="all")
    assert exact.estimate == pytest.approx(complexity(losses), rel=1e-12)
    assert exact.estimate <= exact.upper(0.05) < exact.estimate + 1e-9
    drawn = rademacher(hypotheses, X, draws=500)
    assert abs(drawn.estimate - exact.estimate) < 4 * drawn.standard_error < 0.04


def test_known_values():
    assert rademacher([[0, 1, 1]], draws="all").estimate == 0
    assert rademacher(every_sign(6).T, draws=3).estimate == 0.5
    assert rademacher(BITS).estimate < bounds.massart(10, 20)


def test_labels_do_not_change_the_complexity():
    with_labels = rademacher(BITS, range(10), BITS[3], draws="all")
    assert with_labels.estimate == rademacher(BITS, draws="all").estimate


def test_upper_covers_and_is_within_a_small_factor_of_the_spread():
    constants = np.array([[0] * 12, [1] * 12])
    truth, runs = (
        complexity(constants),
        [rademacher(constants, draws=4, random_state=s) for s in range(300)],
    )
    assert_covers(sum(run.upper(0.3) < truth for run in runs), len(runs), 0.3, rate=0.03)
    assert np.mean([run.upper(0.9) < truth for run in runs]) > 0.1


def test_a_kernel_ball_lies_between_the_khintchine_bounds():
    found = rademacher(NormBall(2, rbf_kernel), ROWS, draws="all")
    ceiling = 2 / math.sqrt(10)
    assert ceiling / math.sqrt(2) < found.estimate < ceiling
    assert found.estimate <= rademacher(NormBall(2, rbf_kernel), ROWS).upper(0.05) < ceiling + 1e-9


@pytest.mark.parametrize(
    ("hypotheses", "X"),
    [(BITS, None), (REALS, None), (Stumps(3), ROWS), (NormBall(1, rbf_kernel), ROWS)],
)
def test_any_number_of_workers_gives_the_same_result(hypotheses, X):
    first, *others = (rademacher(hypotheses, X, draws=1500, n_jobs=jobs) for jobs in (1, 2, 3))
    assert others == [first, first]
    assert rademacher(hypotheses, X, draws=1500, random_state=1) != first


# Python 3.12 and later warn that this backend forks.
@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_the_multiprocessing_backend_gives_the_same_results_even_for_closures():
    def results():
        cuts, y = [lambda X, t=t: X[:, 0] > t for t in (-1, 0, 1)], ROWS[:, 0] > 0
        return [
            rademacher(BITS, draws=200),
            expected_rademacher(RealThresholds(), lambda n, rng: rng.random(n), 5, draws=4),
            best_member(cuts, ROWS, y, "localised").certificate.claims,
        ]

    alone = results()
    with parallel_config("multiprocessing", n_jobs=2):
        assert results() == alone


def test_signs_are_fair_and_unrelated_to_a_generator_with_the_same_seed():
    signs = np.hstack([Signs(4000, 128, seed=0).block(index) for index in (0, 1)]).astype(float)
    words = np.random.default_rng(0).bit_generator.random_raw(4000)
    own = 2.0 * np.unpackbits(words.view(np.uint8)).reshape(4000, 64) - 1
    together = np.c_[signs, own, np.ones(4000)]
    assert np.abs(together.T @ together / 4000 - np.eye(193)).max() < 0.08


def test_a_learner_gives_an_estimate_that_can_be_too_low_and_has_no_bound():
    X = np.random.default_rng(1).normal(size=(80, 3))
    greedy = rademacher(DecisionTreeClassifier(max_depth=1), X, draws=24)
    assert type(greedy) is RandomLabelEstimate
    assert not hasattr(greedy, "upper")
    assert 0.08 < greedy.estimate < rademacher(Stumps(3), X, draws=24).estimate
    assert rademacher(DecisionTreeClassifier(), X[:3], draws="all").estimate == 0.5


def test_the_expected_complexity_is_that_of_fresh_samples():
    def two_points(n, rng):
        return rng.integers(2, size=n)

    samples = (every_sign(4).T + 1) // 2
    truth = np.mean([complexity(members_on(RealThresholds(), x[:, None])) for x in samples])
    found = expected_rademacher(RealThresholds(), two_points, 4, draws=600)
    assert abs(found.estimate - truth) < 3 * found.standard_error < 0.04
    assert truth < found.upper(0.01) < truth + 0.06
    assert expected_rademacher(RealThresholds(), two_points, 4, draws=600, n_jobs=2) == found
    assert expected_rademacher(NormBall(), two_points, 4, draws=2).upper(0.05) == math.inf


def worst_stump(X, y):
    return best_stump(X, 1 - y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rademacher([[0.5, 1.5]]), "Row 0, column 1 holds the loss 1.5"),
        (lambda: rademacher([[0.5, np.nan]]), "column 1 holds the loss nan"),
        (lambda: rademacher([[0, 1], [1]]), "differ in length"),
        (lambda: rademacher(np.zeros((0, 3))), "empty"),
        (lambda: rademacher(np.zeros((3, 0))), "no points"),
        (lambda: rademacher(np.zeros((1, 21)), draws="all"), "limited to 20 points"),
        (lambda: rademacher(BITS, draws=0), "draws must be"),
        (lambda: rademacher(BITS, draws=10**12), "limited to"),
        (lambda: rademacher(BITS, random_state=None), "random_state must be"),
        (lambda: rademacher(BITS, [0, -1]), "row 1 holds -1"),
        (lambda: rademacher(BITS).upper(95), "delta"),
        (lambda: rademacher(Stumps(2), ROWS), "2 column"),
        (lambda: rademacher(DecisionTreeRegressor(), ROWS), "Only a classifier"),
        (lambda: rademacher(Stumps(3)), "pass X"),
        (lambda: rademacher(RealThresholds, ROWS), "instance"),
        (lambda: rademacher(RealThresholds(), [1, None]), "Row 1, column 0"),
        (lambda: rademacher(RealThresholds(), np.ma.masked_equal([1, 9], 9)), "Row 1, column 0"),
        (lambda: rademacher(np.ma.masked_equal([[0, 1]], 1)), "Row 0, column 1"),
        (lambda: rademacher(np.ma.masked_equal([[0.5, 0.25]], 0.25)), "column 1 holds the loss"),
        (lambda: rademacher(BITS, np.ma.masked_equal([1, 9], 9)), "column positions"),
        (lambda: rademacher(Boxes(3), ROWS), "No exact search of Boxes"),
        (lambda: rademacher(ExactOptimiser(worst_stump), ROWS), "not exact"),
        (lambda: ExactOptimiser(DecisionTreeClassifier()), "takes a function"),
        (lambda: rademacher(NormBall(1, lambda A, B: -A @ B.T), ROWS), "semi-definite"),
        (lambda: expected_rademacher(BITS, lambda n, rng: [0], 5), "gave 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_importing_the_classes_leaves_scikit_learn_alone():
    code = "import sys, riskcert.classes; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
