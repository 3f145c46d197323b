"""Opponents that force as many mistakes as the class allows."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import count
from typing import Any

from riskcert._util.arguments import whole_number
from riskcert._util.streams import own_generator
from riskcert.classes import FiniteClass, LittlestoneClass
from riskcert.online.game import Question
from riskcert.online.version_space import whole_space

_COIN_STREAM = 0xC0171
_SPARE_ROUNDS = 1000


class Adversary:
    """Forces at least min(Ldim, rounds) mistakes, with labels that some hypothesis explains.

    It asks where either label leaves all but one of the Littlestone dimension, and answers
    against the prediction, until one hypothesis is left. SOA escapes after exactly Ldim
    rounds; a worse learner may be caught for longer. On an infinite class that could be for
    ever, so there ``rounds`` is by default Ldim + 1000. It can play any number of games.
    """

    def __init__(
        self, hypotheses: FiniteClass | LittlestoneClass, rounds: int | None = None
    ) -> None:
        self._whole = whole_space(hypotheses)
        if rounds is None and self._whole.size == math.inf:
            rounds = self._whole.dimension + _SPARE_ROUNDS
        self.rounds = None if rounds is None else whole_number(rounds, "rounds", 0)

    def questions(self) -> Iterator[Question]:
        """Begin a new game."""
        space = self._whole
        for number in count(1) if self.rounds is None else range(1, self.rounds + 1):
            if space.settled:
                return
            x, answer = space.hardest_point(), _Contradiction()
            yield x, answer
            space = space.given(x, answer.label, number)

    def random_sequence(self, random_state: int | None = 0) -> list[tuple[Any, int]]:
        """Answer by tossing a coin, without a look at the predictions.

        Any learner, even a randomised one, then expects at least min(Ldim, rounds) / 2 mistakes.
        """
        coin = own_generator(random_state, _COIN_STREAM)
        return [(x, reveal(int(coin.integers(2)))) for x, reveal in self.questions()]


class ThresholdAdversary:
    """Defeats every learner of ``x >= t`` on the reals in every round, by bisecting (0, 1).

    The points are exact fractions, since floats would run out after some fifty rounds.
    """

    def __init__(self, rounds: int) -> None:
        self.rounds = whole_number(rounds, "rounds", 0)

    def questions(self) -> Iterator[Question]:
        """Begin a new game."""
        low, high = Fraction(0), Fraction(1)
        for _ in range(self.rounds):
            middle, answer = (low + high) / 2, _Contradiction()
            yield middle, answer
            low, high = (low, middle) if answer.label else (middle, high)


class _Contradiction:
    """Answers against the prediction, and remembers what it said."""

    label: int

    def __call__(self, prediction: int) -> int:
        self.label = 1 - prediction
        return self.label
