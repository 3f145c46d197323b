"""The one game loop: a point is shown, the learner predicts, the label is revealed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, Protocol, runtime_checkable

from riskcert._util.arguments import whole_number
from riskcert.online.learner import Guarantee, Learner, OnlineLearner, as_label
from riskcert.online.version_space import NotRealizableError

# A point, and a function from the learner's prediction to the true label.
Question = tuple[Any, Callable[[int], Any]]


@runtime_checkable
class Opponent(Protocol):
    """Chooses each label after seeing the prediction, and each point after the last label."""

    def questions(self) -> Iterator[Question]:
        """For each round, a point and a function from the prediction to the label."""


@dataclass(frozen=True)
class Round:
    """One round of a game, numbered from 1."""

    number: int
    point: Any
    prediction: int
    label: int

    @property
    def mistake(self) -> bool:
        """Whether the prediction was wrong."""
        return self.prediction != self.label


@dataclass(frozen=True)
class Transcript:
    """The rounds of a game, and the learner's bound on them if it began fresh and has one."""

    rounds: tuple[Round, ...]
    guarantee: Guarantee | None = None

    @property
    def mistakes(self) -> int:
        """The number of wrong predictions."""
        return sum(played.mistake for played in self.rounds)

    @property
    def examples(self) -> list[tuple[Any, int]]:
        """The sequence of points and labels, ready to be played again."""
        return [(played.point, played.label) for played in self.rounds]

    def __len__(self) -> int:
        return len(self.rounds)

    def __iter__(self) -> Iterator[Round]:
        return iter(self.rounds)

    def __repr__(self) -> str:
        return f"<Transcript of {len(self):,} rounds with {self.mistakes:,} mistakes>"


def play(
    learner: Learner,
    opponent: Opponent | Iterable[tuple[Any, Any]],
    rounds: int | None = None,
    *,
    watch: Callable[[Round], object] | None = None,
) -> Transcript:
    """Play a learner against an opponent, for at most ``rounds``.

    Parameters
    ----------
    learner
        Anything with ``predict_one`` and ``learn_one``. It keeps what it learns.
    opponent
        An adversary, or a sequence of ``(x, y)``.
    watch
        Called after each round.

    Raises
    ------
    NotRealizableError
        If the learner's class cannot explain the labels.
    """
    numbers = count(1) if rounds is None else range(1, whole_number(rounds, "rounds", 0) + 1)
    questions = opponent.questions() if isinstance(opponent, Opponent) else _scripted(opponent)
    played: list[Round] = []
    try:
        for number, (x, reveal) in zip(numbers, questions, strict=False):
            prediction = as_label(learner.predict_one(x), f"The prediction in round {number}")
            label = as_label(reveal(prediction), f"The label in round {number}")
            played.append(Round(number, x, prediction, label))
            learner.learn_one(x, label)
            if watch is not None:
                watch(played[-1])
    except NotRealizableError as error:
        error.transcript = Transcript(tuple(played))
        raise
    transcript = Transcript(tuple(played))
    if isinstance(learner, OnlineLearner) and learner.rounds == len(played):
        return replace(transcript, guarantee=learner.guarantee(transcript.examples))
    return transcript


def _scripted(examples: Iterable[tuple[Any, Any]]) -> Iterator[Question]:
    for number, example in enumerate(examples, 1):
        try:
            x, y = example
        except (TypeError, ValueError):
            raise ValueError(f"Example {number} must be a pair (x, y), got {example!r}.") from None
        yield x, partial(lambda label, _prediction: label, y)
