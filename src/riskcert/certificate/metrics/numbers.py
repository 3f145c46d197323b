"""The metrics on predicted numbers and intervals, with each row's loss."""

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate.metrics.answers import Floats
from riskcert.certificate.metrics.base import Limit, Metric


def beyond_tolerance(y: Floats, predicted: Floats, tolerance: float) -> NDArray[np.bool_]:
    """A prediction that is no number is wrong. 0.4 is within 0.1 of 0.3, though floats differ."""
    # Far from 0 a float's last digit is no longer small beside the tolerance.
    slack = np.minimum(2 * np.spacing(np.abs(y) + tolerance), 1e-6 * tolerance)
    return ~(np.abs(y - predicted) <= tolerance + slack)


def capped_errors(y: Floats, predicted: Floats, cap: float) -> Floats:
    """Each error as a share of the cap. A prediction that is no number costs all of it."""
    return np.fmin(np.abs(y - predicted), cap) / cap


def outside(y: Floats, lower: Floats, upper: Floats) -> NDArray[np.bool_]:
    return ~((lower <= y) & (y <= upper))


COVERAGE = Metric(
    "coverage",
    "coverage",
    "the share of true values that lie in their interval or set",
    lambda answers: answers.of_numbers["coverage"],
    better="higher",
    loss_in_words="Here a loss is a value outside its interval or set.",
    claim_in_words=("", " of the {values} lie in their interval"),
    reads="numbers",
)
WITHIN = Metric(
    "within",
    "share within the tolerance",
    "the share of predictions that are off by no more than the tolerance",
    lambda answers: answers.of_numbers["within"],
    better="higher",
    loss_in_words="Here a loss is an error beyond the tolerance.",
    claim_in_words=("", " of the predictions are off by no more than {limit}"),
    reads="numbers",
    limit=Limit("tolerance", "share within {}", beyond_tolerance),
)
MAE = Metric(
    "mae",
    "capped mean absolute error",
    "the mean size of an error, where none counts for more than the cap",
    lambda answers: answers.of_numbers["mae"],
    loss_in_words="Here a loss is the size of the error, up to the cap, over the cap.",
    claim_in_words=("the mean absolute error, with each error capped at {limit}, is ", ""),
    scale="cap",
    reads="numbers",
    limit=Limit("cap", "mean absolute error (capped at {})", capped_errors),
)
