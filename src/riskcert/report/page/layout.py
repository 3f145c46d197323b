"""Claims laid out as rows of intervals on one axis.

The rows are drawn by the page's template, not as one picture, so that long names wrap,
narrow screens reflow, and every figure can be selected and read aloud.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskcert.certificate import Claim
from riskcert.certificate.metrics import METRICS
from riskcert.report.units import Interval, Units

MOST_ROWS = 12
# Lengths of an axis, each with the number of steps that gives round marks.
_STEPS = {0.001: 5, 0.002: 4, 0.005: 5, 0.01: 5, 0.02: 4, 0.03: 3, 0.05: 5, 0.08: 4, 0.1: 5}
_STEPS |= {0.15: 3, 0.2: 4, 0.25: 5, 0.3: 3, 0.4: 4, 0.5: 5, 0.6: 3, 0.8: 4, 1.0: 5}
_MOST_STEPS = 5


@dataclass(frozen=True)
class Row:
    """One claim. The bar covers the values that it allows, and a ``verdict`` has a ``tone``."""

    label: str
    detail: str
    claim: Claim
    units: Units
    verdict: str = ""
    tone: str = ""
    ratio: str = ""

    @property
    def shown(self) -> Interval:
        return self.units.convert(self.claim)

    @property
    def bound(self) -> str:
        is_both = self.claim.side == "both"
        # A chart of differences names its unit once.
        span = self.units.span(self.claim, names_unit=False)
        return span if is_both else self.units.bound(self.claim)


@dataclass(frozen=True)
class Chart:
    """Rows that are all losses, all rates or all differences, and perhaps a line beside them."""

    title: str
    rows: Sequence[Row]
    caption: str = ""
    reference: tuple[str, float] | None = None

    @property
    def is_difference(self) -> bool:
        return METRICS[self.rows[0].claim.metric].is_signed

    @property
    def limits(self) -> tuple[float, float]:
        return self._marks[0], self._marks[-1]

    @property
    def ticks(self) -> list[tuple[str, str]]:
        """The place and the label of each mark on the axis."""
        return [(self.place(value), self._label(value)) for value in self._marks]

    def place(self, value: float) -> str:
        """Where a value lies along the axis, as a percentage of its length."""
        low, high = self.limits
        return f"{100 * min(max((value - low) / (high - low), 0), 1):.2f}%"

    @property
    def _is_percent(self) -> bool:
        claim = self.rows[0].claim
        return self.rows[0].units.for_claim(claim).is_percent and not METRICS[claim.metric].is_ratio

    @cached_property
    def _marks(self) -> list[float]:
        """An axis is no longer than the rows need. One of percentages starts at the ideal value."""
        shown, beside = [row.shown for row in self.rows], [*(self.reference or ())[1:]]
        if self.is_difference or not self._is_percent:
            values = [end for each in shown for end in (each.lower, each.observed, each.upper)]
            ends = [end for end in values if end is not None and math.isfinite(end)]
            return round_marks([*ends, *beside, *[0.0] * self.is_difference])
        if self.rows[0].units.higher_is_better(self.rows[0].claim.metric):
            length = _axis_length(1 - min([*(each.lower for each in shown), *beside]))
            return np.linspace(1 - length, 1, _STEPS[length] + 1).tolist()
        reach = [c.upper if c.side != "lower" else max(c.lower, c.observed or 0) for c in shown]
        length = _axis_length(max(reach + beside))
        return np.linspace(0, length, _STEPS[length] + 1).tolist()

    def _label(self, value: float) -> str:
        sign = "+" if self.is_difference and value else ""
        figure = f"{100 * value if self._is_percent else value:{sign}z,.12g}"
        return figure + "%" * (self._is_percent and not self.is_difference)


def _axis_length(needed: float) -> float:
    return next((length for length in _STEPS if length >= 1.04 * needed), 1.0)


def round_marks(values: list[float]) -> list[float]:
    """A few equally spaced round numbers that enclose the values."""
    low, high = min(values), max(values)
    least = (high - low) / _MOST_STEPS or 1.0
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= least)
    first = math.floor(low / step + 1e-9)
    last = max(math.ceil(high / step - 1e-9), first + 1)
    return [mark * step for mark in range(first, last + 1)]
