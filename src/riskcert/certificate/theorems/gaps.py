"""The gap or the ratio between two levels of a column, from another theorem's bound on each."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert import bounds
from riskcert.certificate.theorems.base import (
    COUNT,
    FLAG,
    INDEPENDENT_UNITS,
    UNSEEN_ROWS,
    Evidence,
    Kind,
    Theorem,
)

# A bound that has no form for columns is slow, and fewer steps cost only 2% of the margin.
_STEPS, _FEWER_STEPS = 64, 16
_NAME = Kind("a theorem's name", lambda value: isinstance(value, str))
# Only a cut-off's own claim has a planned count of errors, with the real one as ``missed``.
EVIDENCE = Kind("a theorem's evidence", lambda part: type(part) is dict and "missed" not in part)

# A loss from 0 to 1 that rises with the level's own loss, and with one minus the other's.
Contrast = Callable[[Any, Any], Any]


def _half_gap(own: Any, other_right: Any) -> Any:
    return (own + other_right) / 2


def _part_of_both(own: Any, other_right: Any) -> Any:
    both = own + (1 - other_right)
    return np.where(both > 0, own / np.where(both > 0, both, 1), 1.0)


def _theorem(name: str) -> Theorem:
    from riskcert.certificate.theorems import find_theorem

    return find_theorem(name)


def _rising(theorem: Theorem, fields: Evidence, deltas: NDArray[np.float64]) -> NDArray[Any]:
    """The bound at each of these falling deltas. The combination needs it never to fall."""
    if not theorem.size(**fields):
        return np.ones(len(deltas))
    if theorem.upper_at_each is not None:
        found = theorem.upper_at_each(**fields, delta=deltas)
    elif theorem.upper_columns is not None:
        columns = {name: np.full(len(deltas), value) for name, value in fields.items()}
        found = theorem.upper_columns(**columns, delta=deltas)
    else:
        found = [theorem.upper(**fields, delta=delta) for delta in deltas.tolist()]
    return np.maximum.accumulate(found)


def _upper(
    contrast: Contrast, by: str, own: Evidence, other: Evidence, apart: bool, n: int, delta: float
) -> float:
    theorem = _theorem(by)
    own, other = theorem.checked_arguments(own), theorem.checked_arguments(other)
    sizes = [theorem.size(**own), theorem.size(**other)]
    if n != sizes[0]:
        raise ValueError("The level's own evidence must count n rows.")
    deltas = np.full((1, 2), delta / 2)
    if apart:
        weights = [max(size, 1) ** -0.25 for size in sizes]
        steps = _FEWER_STEPS if theorem.upper_columns is None else _STEPS
        deltas = np.exp(-bounds.budget_splits(weights, steps, delta))
    first = _rising(theorem, own, deltas[:, 0])
    second = _rising(theorem, theorem.mirrored(other), deltas[::-1, 1])[::-1]
    return float(np.max(contrast(first, second)))


def _observed(contrast: Contrast, by: str, own: Evidence, other: Evidence, **_: Any) -> Any:
    theorem = _theorem(by)
    first, second = (theorem.observed(**theorem.checked_arguments(each)) for each in (own, other))
    return None if first is None or second is None else float(contrast(first, 1 - second))


def _swapped(by: str, own: Evidence, other: Evidence, **_: Any) -> Evidence:
    theorem = _theorem(by)
    return {"own": other, "other": own, "n": theorem.size(**theorem.checked_arguments(other))}


def _between_levels(name: str, word: str, contrast: Contrast) -> Theorem:
    return Theorem(
        name=f"{name}/1",
        title=f"The {name} between two levels",
        statement=(
            "The theorem {by} bounds the level's loss from above, on {n} rows, and the reference "
            f"level's from below. The bound is their largest {word} over a grid of ways to share "
            "{delta} by Fisher's combination. With groups, each level takes half instead."
        ),
        assumptions=(INDEPENDENT_UNITS, UNSEEN_ROWS),
        source="Fisher, 1932, and Good, 1955; this form is proved in the manual",
        # ``apart`` says that no unit can serve both levels.
        fields={"by": _NAME, "own": EVIDENCE, "other": EVIDENCE, "apart": FLAG, "n": COUNT},
        upper=partial(_upper, contrast),
        observed=partial(_observed, contrast),
        mirror=_swapped,
    )


GAP = _between_levels("gap", "difference", _half_gap)
RATIO = _between_levels("ratio", "ratio", _part_of_both)

THEOREMS = (GAP, RATIO)
