"""Bounds that are put together from a binomial count for each of several classes.

Of the ``class_rows`` that a class counts, ``class_misses`` are wrong. With ``mirrored`` the bound
is on one minus the loss.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert import bounds
from riskcert.certificate.theorems.base import (
    COUNT,
    FLAG,
    INDEPENDENT_ROWS,
    NUMBER,
    UNSEEN_ROWS,
    Evidence,
    Kind,
    Theorem,
    list_of,
)
from riskcert.certificate.theorems.gaps import GAP

MOST_CLASSES = 1_000
_STEPS_A_CLASS = 32
# More than the rounding of the few operations that follow a binomial bound.
_ROUNDING = 1e-14
_BY_CLASS = "The rows of each class are independent draws from the same source as future ones."
_FIELDS = {
    "class_misses": list_of(COUNT),
    "class_rows": list_of(COUNT),
    "n": COUNT,
    "mirrored": FLAG,
}
Counts = Sequence[int]


def _arrays(misses: Counts, rows: Counts) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    if not 0 < len(misses) == len(rows) <= MOST_CLASSES or np.any(np.greater(misses, rows)):
        raise ValueError(f"Each of 1 to {MOST_CLASSES} classes has rows, and no more misses.")
    return np.array(misses, np.int64), np.array(rows, np.int64)


def _rates(misses: Any, rows: Any, deltas: Any, mirrored: bool) -> NDArray[np.float64]:
    """The highest miss rates that the counts allow or, if mirrored, the lowest."""
    counted, rows, deltas = np.broadcast_arrays(rows - misses if mirrored else misses, rows, deltas)
    highest, live = np.ones(rows.shape), (rows > 0) & (deltas > 0)
    highest[live] = bounds.clopper_pearson_array(counted[live], rows[live], deltas[live])
    return 1 - highest if mirrored else highest


def outward(losses: Any, mirrored: bool) -> float:
    return min(1.0, float(np.max(1 - losses if mirrored else losses)) + _ROUNDING)


def _mirror(mirrored: bool, **_: Any) -> dict[str, bool]:
    return {"mirrored": not mirrored}


def _f1_loss(miss_rate: Any) -> Any:
    return miss_rate / (2 - miss_rate)


def _f1(
    class_misses: Counts,
    class_rows: Counts,
    n: int,
    mirrored: bool,
    fixed_classes: bool,
    delta: float,
) -> float:
    misses, rows = _arrays(class_misses, class_rows)
    if rows.max() > n or rows.sum() > 2 * n:
        raise ValueError("A row counts for at most two classes.")
    parts = 1 / len(rows) if fixed_classes else rows / (2 * n)
    return outward(_f1_loss(_rates(misses, rows, delta * parts, mirrored)).mean(), mirrored)


def _observed_mean(
    loss: Callable[[Any], Any], class_misses: Counts, class_rows: Counts, **_: Any
) -> float | None:
    misses, rows = _arrays(class_misses, class_rows)
    return float(loss(misses[rows > 0] / rows[rows > 0]).mean()) if rows.any() else None


def _balanced(
    class_misses: Counts, class_rows: Counts, n: int, mirrored: bool, delta: float
) -> float:
    misses, rows = _arrays(class_misses, class_rows)
    if rows.sum() != n:
        raise ValueError("The classes' rows must add up to n.")
    return _mean_rate(rows - misses if mirrored else misses, rows, delta)


def _balanced_gap(
    by: str, own: Evidence, other: Evidence, apart: bool, n: int, delta: float
) -> float:
    """Half of 1 + the gap is the mean of the level's miss rates and the other's rates of hits."""
    own, other = BALANCED.checked_arguments(own), BALANCED.checked_arguments(other)
    (misses, rows), (lost, others) = (
        _arrays(e["class_misses"], e["class_rows"]) for e in (own, other)
    )
    if by != BALANCED.name or not apart or len(rows) != len(others) or rows.sum() != n:
        raise ValueError("It takes two levels with rows of their own, and the same classes.")
    return _mean_rate(np.append(misses, others - lost), np.append(rows, others), delta)


def _mean_rate(counted: NDArray[np.int64], rows: NDArray[np.int64], delta: float) -> float:
    size = len(rows)
    weights, steps = np.maximum(rows, 1) ** -0.25, _STEPS_A_CLASS * size
    lists = counted.tolist(), rows.tolist(), [1 / size] * size, weights.tolist()
    return outward(bounds.combined_rates(*lists, steps, delta), False)


def _part(wrong: Any, right: Any) -> Any:
    return np.where(wrong + right > 0, wrong / np.maximum(wrong + right, 1e-300), np.nan)


# Each loss, from the shares of all rows that are true and false positives and negatives.
_LOSSES: dict[str, Callable[..., Any]] = {
    "error": lambda tp, fn, fp, tn: fn + fp,
    "precision": lambda tp, fn, fp, tn: _part(fp, tp),
    "npv": lambda tp, fn, fp, tn: _part(fn, tn),
    "f1": lambda tp, fn, fp, tn: _part(fn + fp, 2 * tp),
}
# At a prevalence of one half, a likelihood ratio is the odds of one of those.
_LOSSES["positive_likelihood_ratio"] = _LOSSES["precision"]
_LOSSES["negative_likelihood_ratio"] = _LOSSES["npv"]
_QUANTITY = Kind("a metric's name", lambda value: isinstance(value, str) and value in _LOSSES)


def loss_at(quantity: str, share: float, missed: Any, alarms: Any) -> Any:
    """It rises with the miss rate of the positives, and with that of the negatives."""
    if not 0 < share < 1:
        raise ValueError("The prevalence must be between 0 and 1.")
    rest = 1 - share
    return _LOSSES[quantity](
        share * (1 - missed), share * missed, rest * alarms, rest * (1 - alarms)
    )


def _two_rates(
    class_misses: Counts,
    class_rows: Counts,
    n: int,
    mirrored: bool,
    quantity: str,
    prevalence: float,
    delta: float,
) -> float:
    misses, rows = _arrays(class_misses, class_rows)
    if len(rows) != 2 or rows.sum() != n:
        raise ValueError("The positive and the negative rows must add up to n.")
    coefficients = np.array([prevalence, 1 - prevalence]) if quantity == "error" else 1.0
    weights = np.sqrt(coefficients / np.sqrt(np.maximum(rows, 1)))
    deltas = np.exp(-bounds.budget_splits(weights.tolist(), 2 * _STEPS_A_CLASS, delta))
    losses = loss_at(quantity, prevalence, *_rates(misses, rows, deltas, mirrored).T)
    return 1.0 if np.isnan(losses).any() else outward(losses, mirrored)


def _observed_at(
    class_misses: Counts, class_rows: Counts, quantity: str, prevalence: float, **_: Any
) -> float | None:
    misses, rows = _arrays(class_misses, class_rows)
    if len(rows) != 2 or not rows.all():
        return None
    loss = float(loss_at(quantity, prevalence, *(misses / rows)))
    return None if np.isnan(loss) else loss


F1_BY_CLASS = Theorem(
    name="f1-binomial/1",
    title="Exact binomial bounds on F1",
    statement=(
        "A class counts the rows that belong to it or are predicted as it: {class_rows}, of which "
        "{class_misses} are wrong. The exact binomial bound on the share J that is right gives "
        "F1 = 2J / (1 + J). Several classes share {delta}, and their bounds are averaged."
    ),
    assumptions=(INDEPENDENT_ROWS, UNSEEN_ROWS),
    source="Clopper and Pearson, 1934; this form is proved in the manual",
    # Classes that were fixed beforehand have equal parts of delta. Others have parts by size.
    fields={**_FIELDS, "fixed_classes": FLAG},
    upper=_f1,
    observed=partial(_observed_mean, _f1_loss),
    mirror=_mirror,
    metrics=("f1",),
)

BALANCED = Theorem(
    name="balanced-rates/1",
    title="The mean of the classes' miss rates",
    statement=(
        "The classes have {class_rows} rows, of which {class_misses} are missed. The bound is the "
        "largest mean of their exact binomial bounds over the ways to share {delta} by Fisher's "
        "combination."
    ),
    assumptions=(_BY_CLASS, UNSEEN_ROWS),
    source="Fisher, 1932, and Good, 1955; this form is proved in the manual",
    fields=_FIELDS,
    upper=_balanced,
    observed=partial(_observed_mean, np.asarray),
    mirror=_mirror,
    metrics=("balanced_accuracy",),
)

BALANCED_GAP = replace(
    GAP,
    name="balanced-gap/1",
    title="The gap in balanced accuracy between two levels",
    statement=(
        "Each class has an exact binomial bound at the level, of {n} rows, and at the reference. "
        "The bound is the largest gap over the ways to share {delta} by Fisher's combination."
    ),
    assumptions=BALANCED.assumptions,
    upper=_balanced_gap,
    metrics=("balanced_accuracy_gap",),
)

TWO_RATES = Theorem(
    name="two-miss-rates/1",
    title="From the two miss rates",
    statement=(
        "Of {class_rows} positive and negative rows, {class_misses} are missed. The two exact "
        "binomial bounds are put into Bayes' rule with {prevalence} as the share of positives, and "
        "the bound is the worst result over 64 ways to share {delta} by Fisher's combination."
    ),
    assumptions=BALANCED.assumptions,
    source=BALANCED.source,
    fields={**_FIELDS, "quantity": _QUANTITY, "prevalence": NUMBER},
    upper=_two_rates,
    observed=_observed_at,
    mirror=_mirror,
    metrics=tuple(_LOSSES),
)

THEOREMS = (F1_BY_CLASS, BALANCED, BALANCED_GAP, TWO_RATES)
