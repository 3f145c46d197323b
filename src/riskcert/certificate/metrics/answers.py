"""How models did on some rows, and the rows and losses that metrics take from that."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Answers(NamedTuple):
    """How models did on some rows. An array has a line for each model, or one for all.

    Attributes
    ----------
    wrong
        Each answer's loss: true or false, or a number from 0 to 1.
    is_positive, flagged
        Whether the truth, and the answer, is the positive label, if one is named. A blank
        answer is flagged or not, whichever is wrong.
    selected
        Whether the answer really is the positive label, if some may be blank.
    scores, probabilities
        How positive a row looks to a model, and the chance that it gives the positive label.
    by_class
        With no positive label: the chance that it gives each class, and which class is true.
    costs
        Each answer's cost over the highest one in the cost matrix.
    of_numbers
        If the answers are numbers or intervals: their losses, by the name of the metric.
    """

    wrong: NDArray[Any]
    is_positive: Any = None
    flagged: Any = None
    selected: Any = None
    scores: Any = None
    probabilities: Any = None
    by_class: Any = None
    costs: Any = None
    of_numbers: Any = None


class Condition(NamedTuple):
    """The rows that a metric is about. If they depend on the model, fewer theorems apply."""

    holds: Callable[[Answers], Mask]
    reads_model: bool = False


POSITIVES = Condition(lambda answers: answers.is_positive)
NEGATIVES = Condition(lambda answers: ~answers.is_positive)
FLAGGED = Condition(lambda answers: answers.flagged, reads_model=True)
CLEARED = Condition(lambda answers: ~answers.flagged, reads_model=True)


def wrong(answers: Answers) -> NDArray[Any]:
    return answers.wrong


def on_the_wrong_side(answers: Answers) -> Mask:
    return answers.is_positive != answers.flagged


def cost(answers: Answers) -> Floats:
    return answers.costs


def selected(answers: Answers) -> Mask:
    return answers.flagged if answers.selected is None else answers.selected
