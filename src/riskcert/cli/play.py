"""``riskcert play``: the online learning game, round by round."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal

from riskcert.cli._classes import Class, Edges, open_class
from riskcert.cli.options import AS_FOUND, Json, Reading
from riskcert.cli.terminal import complain, print_json, say
from riskcert.report.text.numbers import counted

if TYPE_CHECKING:
    from riskcert.cli._players import GameState

_REAL_ROUNDS = 10
_NAMED_SURVIVORS = 4


def play(
    hypotheses: Class,
    /,
    *,
    learner: Literal["soa", "halving", "human"] = "soa",
    adversary: Literal["optimal", "human"] | None = None,
    sequence: str | None = None,
    rounds: int | None = None,
    conservative: bool = False,
    edges: Edges = False,
    json: Json = False,
    reading: Reading = AS_FOUND,
) -> int:
    """Play the online learning game on a class, and watch the version space shrink.

    Example: riskcert play intervals:16 --learner human

    Parameters
    ----------
    learner
        Who predicts: the Standard Optimal Algorithm, the majority vote, or you.
    adversary
        Who chooses the points and labels: the optimal adversary (the default), or you.
    sequence
        In place of an adversary: a table of two columns, the point and its label.
    rounds
        Stop after this many rounds.
    conservative
        Let the learner learn only from its mistakes.
    """
    from riskcert import online
    from riskcert.cli._players import HumanLearner, PlayerQuitError

    if sequence is not None and adversary is not None:
        raise ValueError("Give --sequence or --adversary, not both.")
    if [hypotheses, sequence].count("-") + ("human" in (learner, adversary)) > 1:
        raise ValueError("Standard input can serve only one purpose; put the table in a file.")
    found: Any = open_class(hypotheses, reading, edges)
    state, opponent = _set_up(found, learner, adversary, sequence, rounds, reading)
    machine = {"soa": online.SOA, "halving": online.Halving}.get(learner)
    player = machine(found, conservative) if machine else None
    # A person who plays still needs to see the rounds when standard output is JSON.
    screen = sys.stderr if json else sys.stdout
    shown = not json or "human" in (learner, adversary)
    dimension = state.space and state.space.dimension

    def watch(played: online.Round) -> None:
        entry = state.record(played)
        if shown:
            say(*_round_lines(entry), file=screen)

    if shown:
        say(_opening(hypotheses, state), file=screen)
    unexplained = None
    try:
        with suppress(PlayerQuitError):
            online.play(player or HumanLearner(state), opponent, rounds, watch=watch)
    except online.NotRealizableError as error:
        unexplained = error
    result = {
        "class": hypotheses,
        "learner": learner,
        "littlestone": dimension,
        "mistakes": sum(entry["mistake"] for entry in state.rounds),
        "bound": player.mistake_bound if player and not unexplained else None,
        "unexplained_round": unexplained and unexplained.round,
        "rounds": state.rounds,
    }
    if json:
        print_json(result)
    elif not unexplained:
        say(*_closing(result, state))
    if unexplained:
        complain(str(unexplained))
    return int(unexplained is not None)


def _set_up(
    found: Any,
    learner: str,
    adversary: str | None,
    sequence: str | None,
    rounds: int | None,
    reading: Reading,
) -> tuple["GameState", Any]:
    from riskcert import classes, online
    from riskcert._util.arguments import whole_number
    from riskcert.cli._players import GameState, HumanAdversary, read_sequence
    from riskcert.online.version_space import whole_space

    whole_number(rounds or 0, "--rounds", 0)
    if not isinstance(found, classes.FiniteClass | classes.LittlestoneClass):
        bisected = isinstance(found, classes.RealThresholds) and learner == "human"
        if not bisected or sequence is not None or adversary == "human":
            raise ValueError(
                "No learner has a mistake bound on this infinite class. Play on a finite one, such "
                "as thresholds:64, or see why with: riskcert play real-thresholds --learner human"
            )
        return GameState(None), online.ThresholdAdversary(
            _REAL_ROUNDS if rounds is None else rounds
        )
    state = GameState(whole_space(found))
    if sequence is not None:
        return state, read_sequence(sequence, found, reading)
    return state, HumanAdversary(state) if adversary == "human" else online.Adversary(found, rounds)


def _opening(name: str, state: "GameState") -> str:
    from riskcert.classes import FiniteClass
    from riskcert.cli._analysis_text import size_of

    if state.space is None:
        return (
            f"{name}: the label is 1 where x >= t, for a hidden t. Littlestone dimension infinite."
        )
    found = state.space.hypotheses
    size = size_of(found) if isinstance(found, FiniteClass) else "infinitely many hypotheses"
    return f"{name}: {size}, Littlestone dimension {state.space.dimension}."


def _round_lines(entry: dict[str, Any]) -> list[str]:
    asked = f"round {entry['round']:<3} point {entry['point']}: "
    verdict = "mistake" if entry["mistake"] else "right"
    outcome = f"predicted {entry['prediction']}, label {entry['label']}: {verdict}"
    if "parts" not in entry:
        return [asked + outcome]
    parts = (
        f"{_size(part)} for {label} (dimension {part['littlestone']})"
        for label, part in enumerate(entry["parts"])
    )
    left = f"{_size(entry)} left, dimension {entry['littlestone']}"
    return [asked + ", ".join(parts), f"{'':10}{outcome}; {left}"]


def _size(part: dict[str, Any]) -> str:
    return "infinitely many" if part["hypotheses"] is None else f"{part['hypotheses']:,}"


def _closing(result: dict[str, Any], state: "GameState") -> list[str]:
    from riskcert.online.version_space import InfiniteSpace, VersionSpace

    score = f"{counted(result['mistakes'], 'mistake')} in {counted(len(state.rounds), 'round')}."
    if state.space is None:
        return [f"{score} A threshold still explains every label, and always will."]
    if result["bound"] is None:
        lines = [f"{score} SOA never makes more than {result['littlestone']}."]
    else:
        lines = [f"{score} This learner never makes more than {result['bound']}."]
    if isinstance(state.space, InfiniteSpace) and state.space.settled:
        lines.append(f"The only hypothesis left is {state.space.part}.")
    if isinstance(state.space, VersionSpace) and len(state.space) <= _NAMED_SURVIVORS:
        *others, last = state.space.names()
        left = (
            f"hypotheses left are {'; '.join(others)}; and" if others else "only hypothesis left is"
        )
        lines.append(f"The {left} {last}.")
    return lines
