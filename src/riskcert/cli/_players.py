"""People at the terminal on either side of the game, and sequences from a file."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from riskcert._util.text import printable
from riskcert.classes import FiniteClass
from riskcert.classes.hypotheses.files import label_of, read_grid
from riskcert.cli._analysis_text import hypotheses_counted
from riskcert.cli.terminal import say
from riskcert.online import Round, VersionSpace
from riskcert.online.game import Question
from riskcert.tabular.cells import as_text, canonical
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.frames import listing


class PlayerQuitError(Exception):
    """The person typed q, or the input ended."""


@dataclass
class GameState:
    """The game so far: each round, and the version space after it (None on the reals)."""

    space: VersionSpace | None
    rounds: list[dict[str, Any]] = field(default_factory=list)

    def name(self, x: Any) -> str:
        return str(x if self.space is None else self.space.hypotheses.points[x])

    def record(self, played: Round) -> dict[str, Any]:
        entry = {
            "round": played.number,
            "point": self.name(played.point),
            "prediction": played.prediction,
            "label": played.label,
            "mistake": played.mistake,
        }
        if self.space is not None:
            entry["parts"] = [
                {"hypotheses": len(part), "littlestone": part.dimension}
                for part in self.space.split(played.point)
            ]
            self.space = self.space.given(played.point, played.label, played.number)
            entry |= {"hypotheses": len(self.space), "littlestone": self.space.dimension}
        self.rounds.append(entry)
        return entry


class PointNames:
    """Finds a point by its name, with or without spaces and brackets."""

    def __init__(self, hypotheses: FiniteClass) -> None:
        self.names = [str(point) for point in hypotheses.points]
        loose = {self._loosely(name): x for x, name in enumerate(self.names)}
        self._positions = loose | {name: x for x, name in enumerate(self.names)}

    def find(self, text: str) -> int | None:
        return self._positions.get(text, self._positions.get(self._loosely(text)))

    def __str__(self) -> str:
        return ", ".join(
            self.names if len(self.names) <= 6 else [*self.names[:3], "...", self.names[-1]]
        )

    @staticmethod
    def _loosely(name: str) -> str:
        return canonical("".join(name.split()).strip("()"))


@dataclass
class HumanLearner:
    """Asks a person for each prediction."""

    state: GameState

    def predict_one(self, x: Any) -> int:
        votes = ""
        if self.state.space is not None:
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
        names = PointNames(self.state.space.hypotheses)
        while len(self.state.space) > 1:
            x = _ask("Your point", names.find, str(names))
            yield x, partial(self._label, self.state.space, x)

    def _label(self, space: VersionSpace, x: int, prediction: int) -> int:
        while True:
            label = _ask(f"The learner predicts {prediction}. Your label", label_of, "0 or 1")
            # A person may take back a slip; a script's contradiction ends the game.
            if len(space.split(x)[label]) or not sys.stdin.isatty():
                return label
            say(f"Every hypothesis left gives this point the label {1 - label}.", file=sys.stderr)


def read_sequence(
    path: str, hypotheses: FiniteClass, options: ReadOptions
) -> list[tuple[int, int]]:
    """Read a table of two columns, the point and its label, with or without column names."""
    table, named = read_grid(path, options)
    if table.frame.shape[1] != 2:
        raise ValueError(
            f"A sequence has two columns, the point and its label, but {table.source.name} "
            f"has {table.frame.shape[1]}."
        )
    names, examples = PointNames(hypotheses), []
    columns = (as_text(cells) for _, cells in table.frame.items())
    for position, (point, label) in enumerate(zip(*columns, strict=True)):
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


def _ask(question: str, read: Callable[[str], int | None], choices: str) -> int:
    """Prompt on standard error, so that standard output holds only the game."""
    while True:
        print(printable(f"{question} [{choices}; q stops]: "), end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if not (line and sys.stdin.isatty()):
            say(line.strip(), file=sys.stderr)
        answer = read(line.strip())
        if answer is not None:
            return answer
        if not line or line.strip().lower() in ("q", "quit"):
            raise PlayerQuitError
        say(f"{listing([line.strip()])} is not one of the choices.", file=sys.stderr)
