"""People at the terminal on either side of the game, and sequences from a file."""

import math
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from typing import Any, TypeVar

from riskcert._util.text import printable
from riskcert.classes import AffineSubspaces, FiniteClass
from riskcert.classes.hypotheses.files import label_of, read_grid
from riskcert.classes.hypotheses.points import Position
from riskcert.cli._analysis_text import hypotheses_counted
from riskcert.cli.terminal import say
from riskcert.online import Round, VersionSpace
from riskcert.online.game import Question
from riskcert.online.version_space import Space
from riskcert.tabular.cells import as_text, canonical
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.frames import listing

Answer = TypeVar("Answer")

_COORDINATE = re.compile(
    r"[-+]?(\d{1,99}/[1-9]\d{0,99}|(\d{1,99}\.?|\.\d)\d{0,99}(e[-+]?\d{1,3})?)", re.IGNORECASE
)


class PlayerQuitError(Exception):
    """The person typed q, or the input ended."""


@dataclass
class GameState:
    """The game so far: each round, and the version space after it (None on the reals)."""

    space: Space | None
    rounds: list[dict[str, Any]] = field(default_factory=list)

    def name(self, x: Any) -> str:
        return str(x) if self.space is None else self.space.name_of(x)

    def record(self, played: Round) -> dict[str, Any]:
        entry = {
            "round": played.number,
            "point": self.name(played.point),
            "prediction": played.prediction,
            "label": played.label,
            "mistake": played.mistake,
        }
        if self.space is not None:
            entry["parts"] = [_extent(self.space.having(played.point, y)) for y in (0, 1)]
            self.space = self.space.given(played.point, played.label, played.number)
            entry |= _extent(self.space)
        self.rounds.append(entry)
        return entry


def _extent(space: Space | None) -> dict[str, int | None]:
    """The size and dimension of a part. A size of None is infinite."""
    if space is None:
        return {"hypotheses": 0, "littlestone": -1}
    size = None if space.size == math.inf else int(space.size)
    return {"hypotheses": size, "littlestone": space.dimension}


class AnyPoint:
    """Takes any text for a point."""

    def find(self, text: str) -> Any:
        return canonical(text) or None

    def __str__(self) -> str:
        return "any word or number"


@dataclass
class Coordinates:
    """Reads numbers exactly as written, so that 0.1 is one tenth."""

    features: int

    def find(self, text: str) -> tuple[Fraction, ...] | None:
        words = re.split(r"[\s,;]+", text.strip("() "))
        valid = len(words) == self.features and all(map(_COORDINATE.fullmatch, words))
        return tuple(map(Fraction, words)) if valid else None

    def __str__(self) -> str:
        return f"{self.features} number(s), such as 2, 0.5 or 1/3"


class PointNames:
    """Finds a point by its name, with or without spaces and brackets."""

    def __init__(self, hypotheses: FiniteClass) -> None:
        self.names = [str(point) for point in hypotheses.points]
        loose = {self._loosely(name): x for x, name in enumerate(self.names)}
        self._positions = loose | {name: x for x, name in enumerate(self.names)}

    def find(self, text: str) -> int | None:
        x = self._positions.get(text, self._positions.get(self._loosely(text)))
        return None if x is None else Position(x)

    def __str__(self) -> str:
        return ", ".join(
            self.names if len(self.names) <= 6 else [*self.names[:3], "...", self.names[-1]]
        )

    @staticmethod
    def _loosely(name: str) -> str:
        return canonical("".join(name.split()).strip("()"))


def _points_of(hypotheses: Any) -> PointNames | Coordinates | AnyPoint:
    if isinstance(hypotheses, FiniteClass):
        return PointNames(hypotheses)
    return (
        Coordinates(hypotheses.features) if isinstance(hypotheses, AffineSubspaces) else AnyPoint()
    )


@dataclass
class HumanLearner:
    """Asks a person for each prediction."""

    state: GameState

    def predict_one(self, x: Any) -> int:
        votes = ""
        if isinstance(self.state.space, VersionSpace):
            zeros, ones = map(len, self.state.space.split(x))
            votes = f" ({hypotheses_counted(zeros)} for 0, {ones:,} for 1)"
        return _ask(f"Point {self.state.name(x)}{votes}. Your prediction", label_of, "0 or 1")

    def learn_one(self, x: Any, y: int) -> None:
        """A person learns from the line that each round prints."""


@dataclass
class HumanAdversary:
    """Asks a person for each point and, after the prediction, for its label."""

    state: GameState

    def questions(self) -> Iterator[Question]:
        assert self.state.space is not None
        names = _points_of(self.state.space.hypotheses)
        while not self.state.space.settled:
            x = _ask("Your point", names.find, str(names))
            yield x, partial(self._label, self.state.space, x)

    def _label(self, space: Space, x: Any, prediction: int) -> int:
        while True:
            label = _ask(f"The learner predicts {prediction}. Your label", label_of, "0 or 1")
            # A person may take back a slip; a script's contradiction ends the game.
            if space.having(x, label) or not sys.stdin.isatty():
                return label
            say(f"Every hypothesis left gives this point the label {1 - label}.", file=sys.stderr)


def read_sequence(path: str, hypotheses: Any, options: ReadOptions) -> list[tuple[Any, int]]:
    """Read a table of two columns, the point and its label, with or without column names.

    The coordinates of a point may also have a column each.
    """
    (table, named), names, examples = read_grid(path, options), _points_of(hypotheses), []
    if table.frame.shape[1] not in (2, getattr(hypotheses, "features", 1) + 1):
        raise ValueError(
            f"A sequence has two columns, the point and its label, but {table.source.name} "
            f"has {table.frame.shape[1]}."
        )
    columns = (as_text(cells) for _, cells in table.frame.items())
    for position, (*parts, label) in enumerate(zip(*columns, strict=True)):
        point = " ".join(parts)
        x, y = names.find(point), label_of(label)
        if x is not None and y is not None:
            examples.append((x, y))
        elif position == 0 and not named and y is None and not point.lstrip("-").isdigit():
            continue
        elif x is None:
            raise ValueError(
                f"The class has no point {listing([point])} ({table.where(position)}). "
                f"Its points are {names}."
            )
        else:
            raise ValueError(
                f"The label at {table.where(position)} is {listing([label])}; write 0/1 or -1/+1."
            )
    return examples


def _ask(question: str, read: Callable[[str], Answer | None], choices: str) -> Answer:
    """Prompt on standard error, so that standard output holds only the game."""
    while True:
        print(printable(f"{question} [{choices}; q stops]: "), end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):
            say(line.strip(), file=sys.stderr)
        answer, quits = read(line.strip()), not line or line.strip().lower() in ("q", "quit")
        # A finite class may have a point named q. Where any text is a point, q must still stop.
        if quits and (answer is None or isinstance(answer, str)):
            raise PlayerQuitError
        if answer is not None:
            return answer
        say(f"{listing([line.strip()])} is not one of the choices.", file=sys.stderr)
