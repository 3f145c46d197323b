"""Bounds on one minus the AUC: the chance that a negative row outscores a positive one.

A tie counts half. ``n`` counts the rows of both classes and ``rarer`` those of the smaller one.
``total`` is ``n`` times the mean loss over all pairs.
"""

import math
from typing import Any

import numpy as np

from riskcert import bounds
from riskcert.certificate.theorems.base import (
    COUNT,
    INDEPENDENT_UNITS,
    NUMBER,
    UNSEEN_ROWS,
    Theorem,
    list_of,
)
from riskcert.certificate.theorems.means import GAFFKE, SNAP, rounded_up

_STEPS = 64
_OTHERS_FOR_EACH_RARER = 4


def takes_two_steps(n: int, rarer: int) -> bool:
    """Whether the classes differ enough in size for the two-step bound, from the sizes alone."""
    return 0 < _OTHERS_FOR_EACH_RARER * rarer <= n - rarer


def _one_step(n: int, rarer: int, total: float, delta: float) -> float:
    if not 0 < 2 * rarer <= n or not 0 <= total <= n:
        raise ValueError("The rarer class has from 1 to half of the rows, and the loss is 0 to 1.")
    return bounds.bentkus(total / n, rarer, delta)


def _two_steps(n: int, rarer: int, total: float, delta: float, **histogram: Any) -> float:
    if not takes_two_steps(n, rarer):
        raise ValueError(f"It takes {_OTHERS_FOR_EACH_RARER} other rows for each of the rarer.")
    values, counts = rounded_up(**histogram)
    excess = values @ counts / rarer - total / n
    if counts.sum() != rarer or not -2 * SNAP <= excess <= 1 / histogram["grid"] + 2 * SNAP:
        raise ValueError("The histogram does not fit the rarer class and the total.")
    others = n - rarer
    budgets = bounds.budget_splits([1.0, min(1.0, 1.5 * (rarer / others) ** 0.25)], _STEPS, delta)
    given_others = np.minimum(1.0, bounds.gaffke_array(values, counts, budgets[:, 0]) + SNAP)
    levels = (math.exp(-budget) for budget in budgets[:, 1])
    return max(
        bounds.bentkus(mean, others, level) if level > 1e-300 else 1.0
        for mean, level in zip(given_others.tolist(), levels, strict=True)
    )


AUC_ONE_STEP = Theorem(
    name="auc-bentkus/1",
    title="Bentkus's bound on the AUC",
    statement=(
        "Over all pairs of a positive and a negative row, the mean loss is {total} / {n}. That is "
        "an average of means of {rarer} independent pairs, so Bentkus's bound for {rarer} losses "
        "holds at {delta}."
    ),
    assumptions=(INDEPENDENT_UNITS, UNSEEN_ROWS),
    source="Hoeffding, 1963; Bentkus, 2004",
    fields={"n": COUNT, "rarer": COUNT, "total": NUMBER},
    upper=_one_step,
    upper_columns=np.vectorize(_one_step, otypes=[float]),
    mirror=lambda n, total, **_: {"total": n - total},
    metrics=("auc",),
)

AUC_TWO_STEPS = Theorem(
    name="auc-two-step/1",
    title="The AUC in two steps",
    statement=(
        "Each of the {rarer} rows of the rarer class has a mean loss against the rest of the {n} "
        "rows. Gaffke's bound on those means goes into Bentkus's bound over the rest, and the "
        "bound is the largest result over 64 ways to divide {delta} between the two."
    ),
    assumptions=AUC_ONE_STEP.assumptions,
    source="Derived in riskcert's manual from the bounds of Gaffke and Bentkus",
    fields={
        **AUC_ONE_STEP.fields,
        "grid": COUNT,
        "steps": list_of(COUNT),
        "counts": list_of(COUNT),
    },
    upper=_two_steps,
    mirror=GAFFKE.mirror,
    metrics=("auc",),
)

THEOREMS = (AUC_ONE_STEP, AUC_TWO_STEPS)
