"""From a theorem's upper bound on a loss to an interval on a metric, for one claim or many."""

from collections.abc import Callable
from typing import Any, get_args

import numpy as np

from riskcert.certificate.metrics import Side, find_metric
from riskcert.certificate.theorems.base import Evidence, Theorem

# Platforms differ in the last digits. This stays inside the margin that every bound carries.
PLATFORM_SLACK = 1e-10
# A stored bound further than this on the safe side was not computed from its evidence.
LOOSENESS = 1e-5
# Up to here, a bound's own margin covers the rounding of part / (1 - part).
_NEARLY_ALL = 1 - 1e-6


def interval(
    metric: str,
    side: str,
    theorem: Theorem,
    arguments: Evidence,
    delta: Any,
    bound: Callable[..., Any],
) -> tuple[Any, Any]:
    """The claimed sides, each at an equal part of delta. One not claimed is the range's end."""
    if side not in (sides := get_args(Side)):
        raise ValueError(f"side must be one of {', '.join(sides)}, got {side!r}.")
    kind = find_metric(metric)
    theorem.check_metric(metric, rows_depend_on_model=kind.rows_depend_on_model)
    each = delta / 2 if side == "both" else delta

    def highest(of_loss: bool) -> Any:
        return bound(**(arguments if of_loss else theorem.mirrored(arguments)), delta=each)

    upper = 1.0 if side == "lower" else highest(of_loss=not kind.is_rate)
    lower = 0.0 if side == "upper" else one_minus(highest(of_loss=kind.is_rate))
    if kind.is_ratio:
        lower = min(lower, _NEARLY_ALL)
        return lower / (1 - lower), upper / (1 - upper) if upper < _NEARLY_ALL else np.inf
    low, high = kind.range
    if (low, high) == (0, 1):
        return lower, upper
    # The margin of every bound is far above this rounding, unless the bound is next to 0.
    slack = 4 * np.spacing(max(abs(low), abs(high)))
    lower, upper = low + (high - low) * lower - slack, low + (high - low) * upper + slack
    return np.maximum(lower, low), np.minimum(upper, high)


def one_minus(value: Any) -> Any:
    """``1 - value`` rounded down, for values from 0 to 1."""
    rest = 1.0 - value
    return np.where(1.0 - rest < value, np.nextafter(rest, 0.0), rest)


def agrees(
    metric: str, stored: tuple[Any, Any], proven: tuple[Any, Any], rounding: float = 0.0
) -> Any:
    """Whether a stored interval is the proven one, up to rounding outward."""

    def covers(given: Any, needed: Any, spacing: float) -> Any:
        not_too_low = given >= needed * (1 - PLATFORM_SLACK) - spacing
        return not_too_low & (given <= needed * (1 + LOOSENESS) + rounding + spacing)

    if find_metric(metric).is_ratio:
        return stored[0] <= proven[0] * (1 + PLATFORM_SLACK) and (
            stored[0] >= proven[0] * (1 - LOOSENESS) and bool(covers(stored[1], proven[1], 0.0))
        )
    low, high = find_metric(metric).range
    spacing = float(np.spacing(max(abs(low), abs(high))))
    lower_agrees = covers(high - stored[0], high - proven[0], spacing)
    return lower_agrees & covers(stored[1] - low, proven[1] - low, spacing if low else 0.0)
