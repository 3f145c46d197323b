"""Pick-to-Learn (Paccagnan, Campi and Garatti, 2023): make any deterministic learner stable.

Each round adds the worst misclassified rows to the training set and refits. A row that is never
picked has no effect on any round, so the run is the same without it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from riskcert._util.arguments import whole_number
from riskcert._util.progress import track

Model = TypeVar("Model")

CORRECT = -np.inf
"""The fault of a row that the model gets right. Such a row is never picked."""

# Linear algebra rounds a row's score differently in different batches. Cutting scores to this
# many bits keeps that noise from deciding between rows, which would make a pick depend on rows
# that were not picked.
_BITS = 20


@dataclass(frozen=True)
class Pace:
    """How many rows each round picks. It may not depend on the rows that could be picked.

    A round picks ``picks`` rows, or ``growth`` times the number picked so far if that is more.
    """

    rounds: int
    picks: int
    growth: float = 0.0

    def __post_init__(self) -> None:
        whole_number(self.rounds, "rounds", 0)
        whole_number(self.picks, "picks", 1)

    def quota(self, picked: int) -> int:
        return max(self.picks, int(self.growth * picked))


def pick_to_learn(
    model: Model,
    refit: Callable[[np.ndarray], Model | None],
    faults: Callable[[Model, np.ndarray], np.ndarray],
    n: int,
    pace: Pace,
) -> tuple[np.ndarray, Model]:
    """Return the positions picked among ``n`` rows, in order, and the last model.

    The run is stable if the first ``model`` has seen none of the rows, ``refit(positions)`` is a
    deterministic function of the values in those rows, and ``faults(model, positions)`` scores
    each row from that row and the model alone. ``refit`` may return None to stop at the model
    before. That, or the cap on rounds, leaves errors outside the picks: the bound must count them.
    """
    picked = np.empty(0, dtype=np.intp)
    for _ in track(range(pace.rounds), "Picking rows", pace.rounds):
        outside = np.delete(np.arange(n), picked)
        if not outside.size:
            break
        worst = outside[_worst(faults(model, outside), pace.quota(len(picked)))]
        # Rows whose refit is turned down stay picked, since they decided that the loop ends.
        picked = np.union1d(picked, worst)
        if not worst.size or (refitted := refit(picked)) is None:
            break
        model = refitted
    return picked, model


def faults_of(wrong: np.ndarray, scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Score each wrong row by how far its true class trails the leading one.

    ``truth`` holds the column of ``scores`` for each row, or -1 for a class that the model has
    not met. Such a row is the worst kind of error, as is one with a score that is not a number.
    """
    with np.errstate(invalid="ignore"):
        gap = scores.max(axis=1) - scores[np.arange(len(truth)), truth]
    return np.where(wrong, np.where((truth < 0) | np.isnan(gap), np.inf, gap), CORRECT)


def _coarse(scores: np.ndarray) -> np.ndarray:
    """Round scores to a fixed grid that is even near 0 and relative for large values."""
    return np.round(np.arcsinh(scores) * 2.0**_BITS)


def _worst(faults: np.ndarray, quota: int) -> np.ndarray:
    """The worst errors; among equals, the earliest."""
    wrong = np.flatnonzero(faults != CORRECT)
    return wrong[np.argsort(-_coarse(faults[wrong]), kind="stable")[:quota]]
