"""Bounds that are put together from the miss rates of several classes, if rows are grouped.

A class's rate is the mean, over the groups that have a row of it, of the share that is missed. One
group can serve several classes, so each class has a part of delta to itself.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate.theorems.base import (
    COUNT,
    FLAG,
    INDEPENDENT_UNITS,
    UNSEEN_ROWS,
    Evidence,
    list_of,
)
from riskcert.certificate.theorems.classes import (
    BALANCED,
    MOST_CLASSES,
    TWO_RATES,
    loss_at,
    outward,
)
from riskcert.certificate.theorems.gaps import EVIDENCE
from riskcert.certificate.theorems.means import GAFFKE

Floats = NDArray[np.float64]

_FIELDS = {"class_means": list_of(EVIDENCE), "n": COUNT, "mirrored": FLAG}
_ASSUMPTIONS = (INDEPENDENT_UNITS, UNSEEN_ROWS)
_SOURCE = f"{GAFFKE.source}; this form is proved in the manual"


def _checked(class_means: Sequence[Evidence], n: int) -> list[dict[str, Any]]:
    classes = [GAFFKE.checked_arguments(each) for each in class_means]
    sizes = [each["n"] for each in classes]
    if not 0 < len(sizes) <= MOST_CLASSES or not max(sizes) <= n <= sum(sizes):
        raise ValueError(f"Each of the n groups has rows of some of 1 to {MOST_CLASSES} classes.")
    return classes


def _rates(classes: Sequence[Evidence], deltas: Sequence[float], mirrored: bool) -> Floats:
    """The highest miss rates that the means allow or, if mirrored, the lowest."""
    highest = np.ones(len(classes))
    for place, (each, delta) in enumerate(zip(classes, deltas, strict=True)):
        if each["n"] and delta:
            fields = GAFFKE.mirrored(each) if mirrored else each
            highest[place] = GAFFKE.upper(**fields, delta=delta)
    return 1 - highest if mirrored else highest


def _balanced(
    class_means: Sequence[Evidence], n: int, mirrored: bool, most_classes: int, delta: float
) -> float:
    classes = _checked(class_means, n)
    parts = np.full(len(classes), 1 / len(classes))
    if most_classes:
        sizes = np.array([each["n"] for each in classes])
        if sizes.sum() > n * most_classes:
            raise ValueError("The groups have more classes than is stated.")
        # The least j such that 4^j is at least that many.
        power = ((most_classes - 1).bit_length() + 1) // 2
        parts = sizes / (n * 4.0**power * (power + 1) * (power + 2))
    return outward(_rates(classes, (delta * parts).tolist(), mirrored).mean(), mirrored)


def _two_rates(
    class_means: Sequence[Evidence],
    n: int,
    mirrored: bool,
    quantity: str,
    prevalence: float,
    delta: float,
) -> float:
    rates = _rates(_checked(class_means, n), [delta / 2] * 2, mirrored)
    loss = loss_at(quantity, prevalence, *rates)
    return 1.0 if np.isnan(loss) else outward(loss, mirrored)


def _seen(class_means: Sequence[Evidence]) -> list[float]:
    means = (GAFFKE.observed(**GAFFKE.checked_arguments(each)) for each in class_means)
    return [mean for mean in means if mean is not None]


def _observed_mean(class_means: Sequence[Evidence], **_: Any) -> float | None:
    return float(np.mean(seen)) if (seen := _seen(class_means)) else None


def _observed_at(
    class_means: Sequence[Evidence], quantity: str, prevalence: float, **_: Any
) -> float | None:
    if len(seen := _seen(class_means)) != 2:
        return None
    loss = float(loss_at(quantity, prevalence, *seen))
    return None if np.isnan(loss) else loss


BALANCED_OF_GROUPS = replace(
    BALANCED,
    name="balanced-gaffke/1",
    title="The mean of the classes' miss rates, with groups",
    statement=(
        "For each class, those of the {n} groups that have a row of it give the share that is "
        "missed, and Gaffke's bound is taken on these shares. The classes divide {delta}, and "
        "their bounds are averaged."
    ),
    assumptions=_ASSUMPTIONS,
    source=_SOURCE,
    # The most classes that one group has, or 0 if the classes were fixed beforehand.
    fields={**_FIELDS, "most_classes": COUNT},
    upper=_balanced,
    observed=_observed_mean,
)

TWO_RATES_OF_GROUPS = replace(
    TWO_RATES,
    name="two-miss-rates-gaffke/1",
    title="From the two miss rates, with groups",
    statement=(
        "Those of the {n} groups that have a positive row give the share of such rows that is "
        "missed, and likewise for the negative rows. Gaffke's bounds on the two means, each at "
        "half of {delta}, are put into Bayes' rule with {prevalence} as the share of positives."
    ),
    assumptions=_ASSUMPTIONS,
    source=_SOURCE,
    fields=_FIELDS | {name: TWO_RATES.fields[name] for name in ("quantity", "prevalence")},
    upper=_two_rates,
    observed=_observed_at,
)

THEOREMS = (BALANCED_OF_GROUPS, TWO_RATES_OF_GROUPS)
