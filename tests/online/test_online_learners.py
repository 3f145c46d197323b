import math

import numpy as np
import pytest

from riskcert.classes import families
from riskcert.online import Hedge, KernelPerceptron, Perceptron, WeightedMajority, Winnow, play


def separable(n=300, margin=0.2):
    xs = np.random.default_rng(0).uniform(-1, 1, (n, 3))
    xs = xs[np.abs(xs[:, 0]) >= margin]
    return [(x, int(x[0] > 0)) for x in xs]


def test_perceptron_meets_novikoffs_bound_exactly_on_orthogonal_inputs():
    examples = [(x, 0) for x in np.eye(9)]
    game = play(Perceptron(intercept=False), examples)
    assert game.mistakes == 9
    assert game.guarantee.bound == pytest.approx(9)


def test_perceptron_updates_on_a_zero_score_even_if_it_was_right():
    learner = Perceptron()
    assert play(learner, [([2, 3], 1)]).mistakes == 0
    assert learner.weights.tolist() == [2, 3, 1]


def test_perceptron_stays_under_the_bound_of_a_known_separator():
    examples, learner = separable() * 3, Perceptron()
    game = play(learner, examples)
    known = learner.guarantee_against(examples, [1, 0, 0, 0])
    assert 0 < game.mistakes <= learner.updates <= known.bound <= 4 / 0.2**2


@pytest.mark.parametrize("learner", [Perceptron, KernelPerceptron])
@pytest.mark.parametrize("noise", [0, 0.1, 0.5])
def test_perceptron_bounds_hold_on_noisy_labels(learner, noise):
    flips = np.random.default_rng(1).random(300) < noise
    learner = learner()
    game = play(learner, [(x, y ^ flip) for (x, y), flip in zip(separable(), flips, strict=False)])
    assert game.mistakes <= learner.updates <= game.guarantee.bound


@pytest.mark.parametrize("kernel", ["linear", lambda rows, x: rows @ x])
def test_a_linear_kernel_is_the_plain_perceptron(kernel):
    plain, kernelled = play(Perceptron(), separable()), play(KernelPerceptron(kernel), separable())
    assert [played.prediction for played in plain] == [played.prediction for played in kernelled]
    assert kernelled.guarantee.bound == pytest.approx(plain.guarantee.bound)


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_kernels_learn_exclusive_or(kernel):
    examples = [([a, b], int(a != b)) for a in (-1, 1) for b in (-1, 1)]
    learner = KernelPerceptron(kernel)
    play(learner, examples * 20)
    assert play(learner, examples).mistakes == 0


def test_winnow_learns_a_short_disjunction_of_many_variables():
    xs = np.random.default_rng(0).random((400, 256)) < 0.2
    game = play(Winnow(256), zip(xs, xs[:, :3].any(axis=1), strict=True))
    assert 8 <= game.mistakes <= game.guarantee.bound == 2 + 3 * 3 * 8


def test_winnow_doubles_and_halves_and_states_no_bound_without_a_disjunction():
    learner = Winnow(2)
    game = play(learner, [([1, 0], 1), ([1, 1], 0)])
    assert (game.mistakes, learner.weights.tolist(), game.guarantee) == (2, [1, 0.5], None)


class Contrary:
    """Shows random advice, and always says that the learner was wrong."""

    def questions(self):
        for advice in np.random.default_rng(0).random((1500, 8)) < 0.5:
            yield advice, lambda prediction: 1 - prediction


@pytest.mark.parametrize("beta", [0.1, 0.5, 0.9])
def test_weighted_majority_keeps_its_bound_when_always_contradicted(beta):
    game = play(WeightedMajority(8, beta), Contrary())
    assert game.mistakes == 1500 <= game.guarantee.bound < 3 * 1500


def test_weighted_majority_follows_a_class_through_noise():
    generator = np.random.default_rng(0)
    xs = generator.integers(32, size=500)
    ys = (xs >= 11) ^ (generator.random(500) < 0.05)
    learner = WeightedMajority(families.thresholds(32))
    game = play(learner, zip(xs, ys, strict=True))
    assert learner.losses.argmin() == 11
    assert game.mistakes <= learner.losses.min() + 15 < game.guarantee.bound
    assert WeightedMajority(2).predict_one([0, 1]) == 1


def test_hedge_keeps_its_regret_bound_against_the_worst_losses():
    learner = Hedge(2, rounds=400)
    for _ in range(400):
        learner.learn_losses(np.arange(2) == learner.probabilities.argmax())
    assert learner.regret_bound == pytest.approx(math.sqrt(400 * math.log(2) / 2))
    assert 0.4 * learner.regret_bound < learner.regret <= learner.regret_bound


def test_hedge_draws_match_its_expected_loss():
    generator = np.random.default_rng(0)
    advice = generator.random((1000, 5)) < [0.9, 0.7, 0.5, 0.3, 0.1]
    learner = Hedge(5, eta=0.01)
    game = play(learner, [(x, 1) for x in advice])
    assert abs(game.mistakes - learner.expected_loss) < 3 * math.sqrt(1000 / 4)
    assert (game.guarantee.kind, game.guarantee.bound) == ("regret", learner.regret_bound)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: play(Perceptron(), [([1, 2], 0), ([1], 0)]), "2 numbers"),
        (lambda: Perceptron().predict_one([math.nan]), "finite"),
        (lambda: Perceptron().predict_one("red"), "list of numbers"),
        (lambda: Perceptron().guarantee([([1], 1)]), "whole sequence"),
        (lambda: KernelPerceptron("cosine"), "kernel"),
        (lambda: KernelPerceptron(gamma=0), "gamma"),
        (lambda: Winnow(2).predict_one([0.5, 1]), "only 0 and 1"),
        (lambda: WeightedMajority(3, beta=1), "beta"),
        (lambda: Hedge(3), "rounds or eta"),
        (lambda: Hedge(2, 5).learn_losses([0, 1.5]), "from 0 to 1"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


def test_a_masked_input_is_a_gap():
    with pytest.raises(ValueError, match="fill the gaps"):
        Perceptron().learn_one(np.ma.masked_equal([1, -999], -999), 1)
