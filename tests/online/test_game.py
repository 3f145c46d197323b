import math
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.dimensions import matrices, plain_littlestone, rows_of

from riskcert.classes import FiniteClass, RealThresholds, families
from riskcert.online import (
    SOA,
    Adversary,
    Halving,
    NotRealizableError,
    Perceptron,
    ThresholdAdversary,
    play,
)


class Arbitrary:
    """A user's own deterministic learner, which writes its predictions as -1 and +1."""

    def __init__(self):
        self.seen = []

    def predict_one(self, x):
        return 1 if zlib.crc32(repr((x, self.seen)).encode()) % 2 else -1

    def learn_one(self, x, y):
        self.seen.append((x, y))


def explains(matrix, examples):
    return any(all(row[x] == y for x, y in examples) for row in matrix)


@given(matrices(), st.booleans())
def test_soa_against_the_adversary_makes_exactly_ldim_mistakes(matrix, conservative):
    hypotheses = FiniteClass(matrix)
    game = play(SOA(hypotheses, conservative), Adversary(hypotheses))
    assert game.mistakes == game.guarantee.bound == plain_littlestone(rows_of(matrix))
    assert explains(matrix, game.examples)


@settings(max_examples=50)
@given(matrices(), st.integers(0, 6))
def test_the_adversary_forces_mistakes_on_any_deterministic_learner(matrix, rounds):
    hypotheses = FiniteClass(matrix)
    adversary = Adversary(hypotheses, rounds)
    for learner in (Arbitrary(), Halving(hypotheses)):
        game = play(learner, adversary)
        assert min(plain_littlestone(rows_of(matrix)), rounds) <= game.mistakes <= rounds
        assert explains(matrix, game.examples)


@settings(max_examples=50)
@given(matrices(), st.lists(st.integers(0, 99), max_size=12), st.booleans())
def test_learners_follow_their_definitions(matrix, draws, conservative):
    hypotheses = FiniteClass(matrix)
    examples = [(x, int(matrix[-1, x])) for x in np.array(draws, int) % matrix.shape[1]]
    for learner, measure in ((SOA, plain_littlestone), (Halving, len)):
        game, rows = play(learner(hypotheses, conservative), examples), rows_of(matrix)
        for played in game:
            parts = [frozenset(row for row in rows if row[played.point] == y) for y in (0, 1)]
            assert played.prediction == (measure(parts[1]) >= measure(parts[0]))
            rows = parts[played.label] if played.mistake or not conservative else rows
        assert game.mistakes <= game.guarantee.bound


def test_halving_can_be_worse_than_soa():
    # Eight singletons outvote four thresholds at the last point, yet have the smaller dimension.
    matrix = np.zeros((12, 12), bool)
    matrix[:8, :8], matrix[8:, 8:11], matrix[:8, 11] = np.eye(8), families.thresholds(3).matrix, 1
    assert (Halving(FiniteClass(matrix)).predict_one(11), SOA(matrix).predict_one(11)) == (1, 0)


def test_soa_never_ties_towards_an_empty_part():
    assert play(SOA(FiniteClass([[-1, -1]])), [(0, -1), (1, -1)] * 3).mistakes == 0


def test_a_whole_game_on_eight_thousand_intervals():
    hypotheses = families.intervals(128)
    assert play(SOA(hypotheses), Adversary(hypotheses)).mistakes == 12


@pytest.mark.parametrize("learner", [SOA, Halving])
@pytest.mark.parametrize("conservative", [False, True])
def test_an_unexplained_sequence_is_reported_at_its_round(learner, conservative):
    # The first two rounds are predicted rightly, so a conservative learner has kept everything.
    examples = [(6, 1), (0, 0), (7, 0), (3, 1)]
    with pytest.raises(NotRealizableError, match="round 3") as raised:
        play(learner(families.thresholds(8), conservative), examples)
    assert raised.value.round == len(raised.value.transcript) == 3


@pytest.mark.parametrize("learner", [Arbitrary, Perceptron])
def test_real_thresholds_defeat_every_learner_for_as_long_as_asked(learner):
    game = play(learner(), ThresholdAdversary(200))
    assert game.mistakes == 200
    assert max(x for x, y in game.examples if not y) < min(x for x, y in game.examples if y)


def test_a_randomised_learner_gains_at_most_half():
    hypotheses, coin = families.all_functions(6), np.random.default_rng(1)
    guesser = Arbitrary()
    guesser.predict_one = lambda x: int(coin.random() < 0.8)
    sequences = [Adversary(hypotheses).random_sequence(seed) for seed in range(100)]
    mean = np.mean([play(guesser, examples).mistakes for examples in sequences])
    assert abs(mean - 3) < 3 * math.sqrt(6 / 4 / 100)


def test_rounds_cap_an_endless_sequence_and_a_used_learner_states_no_bound():
    learner, seen = Halving(families.thresholds(4)), []
    assert len(play(learner, iter(lambda: (2, 1), None), 5, watch=seen.append)) == len(seen) == 5
    assert play(learner, [(3, 1)]).guarantee is None


@pytest.mark.parametrize(
    ("examples", "message"),
    [([(4, 1)], "0 to 3"), ([(-1, 1)], "0 to 3"), ([(1, 2)], "label in round 1"), ([3], "pair")],
)
def test_bad_examples_are_refused(examples, message):
    with pytest.raises(ValueError, match=message):
        play(SOA(families.thresholds(4)), examples)


@pytest.mark.parametrize("hypotheses", [RealThresholds(), FiniteClass(np.zeros((0, 2)))])
def test_a_game_needs_a_finite_class_with_a_member(hypotheses):
    with pytest.raises(ValueError, match=r"infinite|empty"):
        SOA(hypotheses)
