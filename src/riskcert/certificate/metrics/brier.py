"""The Brier score: of the positive label's probability or, with none, over all the classes."""

import math

import numpy as np

from riskcert import bounds
from riskcert.certificate.metrics.answers import Answers, Floats
from riskcert.certificate.metrics.base import Metric
from riskcert.certificate.metrics.planning import Plan


def _squared_error(answers: Answers) -> Floats:
    if answers.by_class is None:
        return (answers.probabilities - answers.is_positive) ** 2
    # Half the sum over the classes. A label that the model does not know has the probability 0.
    chances, is_true = answers.by_class
    squares = ((chances - is_true) ** 2).sum(axis=1) + ~is_true.any(axis=1)
    return np.minimum(squares / 2, 1.0)


def _rows(bound: float, expected: float, power: float, delta: float) -> int:
    """For the calibrated model whose loss varies most: its answers are all equally sure."""
    if not (0 < expected < bound < 1 and expected < 0.25):
        raise ValueError(
            "The expected Brier score must be above 0, and below both the bound and 0.25, as in "
            "--brier 0.2 --expected 0.15."
        )
    doubt = (1 - math.sqrt(1 - 4 * expected)) / 2
    right, wrong = doubt**2, (1 - doubt) ** 2

    def loss_bound(n: int, loss: float) -> float:
        misses = min(n, math.ceil(n * (loss - right) / (wrong - right)))
        return bounds.gaffke([right, wrong], [n - max(misses, 0), max(misses, 0)], delta)

    sd = math.sqrt(expected - 4 * expected**2)
    return bounds.planning.rows_for_mean(loss_bound, bound, expected, sd, power)


BRIER = Metric(
    "brier",
    "Brier score",
    "the mean squared distance of the probability from the outcome",
    _squared_error,
    loss_in_words="Here a loss is the squared distance of the probability from the outcome.",
    reads="probabilities",
    positive_is_optional=True,
    depends_on_mix=True,
    plan=Plan(_rows, {}, " and the model is calibrated"),
)
