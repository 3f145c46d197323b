"""Claims in the user's own units. A certificate holds them for the loss scaled to 0 to 1."""

import math
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from typing import Any, NamedTuple, Self

import numpy as np

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import AT_A_PREVALENCE, ERROR, METRICS, Side
from riskcert.certificate.numeric import Measures
from riskcert.report.text.numbers import as_given, rounded

_MEASURES = {None: "error", "losses": "mean loss", "correct": "mean score"}
_MIRRORED: dict[Side, Side] = {"upper": "lower", "lower": "upper", "both": "both"}
# More than the rounding of a subtraction, a product and a sum.
_SLACK = 4 * float(np.finfo(float).eps)
# Losses are added in fixed point, so the later digits of an observed difference are noise.
_EXACT_DECIMALS = 8


class Interval(NamedTuple):
    """A claim's numbers in the user's units. ``side`` says which ends are claimed."""

    lower: float
    observed: float | None
    upper: float
    side: Side


def in_units(certificate: Certificate, claim: Claim) -> Interval:
    """A claim about the scores or losses as they were given, rounded outward.

    An upper bound on the scaled loss becomes a lower bound on the mean score.
    """
    return Units.of(certificate).convert(claim)


@dataclass(frozen=True)
class Units:
    """What an audit was ``given``, "losses" or "correct" scores, and their ``range``.

    By default these are plain errors and rates, which are shown as percentages. ``own_name``
    replaces the word "error" for a decision, or for a user's own loss. A ``prevalence`` is the
    stated one, and F1 is the mean over the classes unless the run ``has_positive``.
    """

    given: str | None = None
    range: tuple[float, float] | None = None
    own_name: str | None = None
    is_share: bool = False
    prevalence: float | None = None
    highest_cost: float = 1.0
    has_positive: bool = True
    measures: Measures | None = None

    @classmethod
    def of(cls, certificate: Certificate) -> Self:
        record = certificate.record
        if record.measure or (record.model and record.model.loss):
            return cls(own_name=record.measure or "mean loss")
        if measures := record.measures:
            title, cap = measures.title(METRICS[record.main_metric]), measures.cap
            kind = "losses" if cap else "correct"
            return cls(kind, (0.0, cap or 1.0), title, is_share=not cap, measures=measures)
        return cls(
            record.fractional,
            record.range,
            prevalence=record.terms.prevalence,
            highest_cost=record.terms.highest_cost,
            has_positive=record.positive_label is not None,
        )

    @classmethod
    def of_limits(cls, certificate: Certificate) -> Self:
        """Those of ``--require`` and ``--table``, which speak of the loss unless it has a range."""
        units = cls.of(certificate)
        return units if units.range else replace(units, given=None, is_share=False)

    @classmethod
    def of_page(cls, certificate: Certificate) -> Self:
        """Those of the headline and the charts. A comparison is always in the user's terms."""
        is_compared = certificate.record.baseline is not None
        return cls.of(certificate) if is_compared else cls.of_limits(certificate)

    def for_metric(self, metric: str) -> "Units":
        """Only a mean of the given values has their units. A rate keeps its own."""
        kind = METRICS[metric].compared
        if self.measures:
            return self if kind.scale else Units(measures=self.measures)
        if kind.needs_costs:
            return Units("losses", (0.0, self.highest_cost), kind.title)
        if kind.needs_scores:
            # An AUC or a Brier score is written as 0.731, and never as a percentage.
            return Units("losses", (0.0, 1.0), ERROR.title)
        return self if kind.is_error else PLAIN

    def for_claim(self, claim: Claim) -> "Units":
        """As `for_metric`, but a claim on a metric with a scale is stored in units of its own."""
        kind = METRICS[claim.metric]
        if kind.scale is None:
            return self.for_metric(claim.metric)
        return Units("losses", (0.0, kind.scale_in(claim.evidence)))

    @property
    def measure(self) -> str:
        return self.own_name or _MEASURES[self.given] + self.at_prevalence(ERROR.name)

    def at_prevalence(self, metric: str) -> str:
        """What follows the name of a metric that is bounded at a stated prevalence."""
        if self.prevalence is None or metric not in AT_A_PREVALENCE:
            return ""
        return f" (at a prevalence of {as_given(self.prevalence)})"

    @property
    def is_percent(self) -> bool:
        return self.given is None or self.is_share

    @property
    def is_score(self) -> bool:
        return self.given == "correct"

    @property
    def limits(self) -> tuple[float, float]:
        return self.range or (0.0, 1.0)

    @property
    def width(self) -> float:
        return self.limits[1] - self.limits[0]

    @property
    def worse(self) -> str:
        """Such as "higher error"."""
        return f"{'lower' if self.is_score else 'higher'} {self.measure}"

    @property
    def best(self) -> str:
        """The word for the most welcome bound."""
        return "highest" if self.is_score else "smallest"

    @property
    def worst(self) -> str:
        return "lowest" if self.is_score else "largest"

    def higher_is_better(self, metric: str) -> bool:
        return METRICS[metric].is_rate or self.for_metric(metric).is_score

    def title(self, metric: str) -> str:
        """A metric's name in these terms. A difference has that of the metric that it compares."""
        kind = METRICS[metric].compared
        if self.measures and kind.needs_numbers:
            return self.measures.title(kind)
        if kind.is_error:
            return kind.title_around.format(self.for_metric(metric).measure)
        title = kind.title if self.has_positive else kind.macro_title or kind.title
        return title + self.at_prevalence(metric)

    def convert(self, claim: Claim) -> Interval:
        seen = np.nan if claim.observed is None else claim.observed
        lower, observed, upper = self.convert_columns(claim.metric, claim.lower, seen, claim.upper)
        side = _MIRRORED[claim.side] if self.for_metric(claim.metric).is_score else claim.side
        return Interval(
            float(lower), None if claim.observed is None else float(observed), float(upper), side
        )

    def convert_columns(self, metric: str, lower: Any, observed: Any, upper: Any) -> Any:
        """The same three numbers, or arrays of them, in these units."""
        if self.for_metric(metric).given is None or METRICS[metric].scale:
            return lower, observed, upper
        least, most = self.limits
        start, slope = (most, -self.width) if self.is_score else (least, self.width)
        if METRICS[metric].is_signed:
            start, least, most = 0.0, -self.width, self.width
        if self.is_score:
            lower, upper = upper, lower

        def scaled(value: Any, outward: int) -> Any:
            slack = _SLACK * (abs(start) + abs(slope * value))
            return np.clip(start + slope * value + outward * slack, least, most)

        return scaled(lower, -1), scaled(observed, 0), scaled(upper, 1)

    def number(self, value: float, rounding: str = ROUND_HALF_EVEN) -> str:
        """A value that is in these units, as text."""
        if self.is_percent:
            return f"{rounded(value, rounding).scaleb(2):f}%"
        return f"{rounded(value, rounding, self.limits, 3 if self.range else 2):z,f}"

    def gap(self, value: float, rounding: str = ROUND_HALF_EVEN, sign: str = "+") -> str:
        """A difference that is in these units, as text. Between percentages it counts points."""
        if rounding == ROUND_HALF_EVEN and abs(value) < self.width / 10**_EXACT_DECIMALS:
            return "0"
        digits = rounded(value, rounding, (0.0, math.copysign(self.width, value)))
        return f"{digits.scaleb(2) if self.is_percent else digits:{sign}z,f}"

    @property
    def points(self) -> str:
        """What follows the figure of a difference."""
        return " points" if self.is_percent else ""

    def margin(self, margin: float) -> str:
        """A difference that the user chose, with all its digits."""
        figure = f"{100 * margin if self.is_percent else margin:,.12g}"
        return figure + (" point" if figure == "1" and self.is_percent else self.points)

    def sizes(self, lower: float, upper: float) -> tuple[str, str]:
        """How far each end of a difference's interval is from 0, rounded outward."""
        return (
            self.gap(abs(lower), ROUND_FLOOR if lower > 0 else ROUND_CEILING, sign=""),
            self.gap(abs(upper), ROUND_FLOOR if upper < 0 else ROUND_CEILING, sign=""),
        )

    def ends(self, claim: Claim, names_unit: bool = True) -> tuple[str, str]:
        """Both bounds as text, each rounded to its safe side."""
        own, shown = self.for_claim(claim), self.convert(claim)
        if METRICS[claim.metric].is_ratio:
            return ratio(shown.lower, ROUND_FLOOR), ratio(shown.upper, ROUND_CEILING)
        if METRICS[claim.metric].is_signed:
            lowest, highest = own.gap(shown.lower, ROUND_FLOOR), own.gap(shown.upper, ROUND_CEILING)
            return lowest, highest + own.points * names_unit
        return own.number(shown.lower, ROUND_FLOOR), own.number(shown.upper, ROUND_CEILING)

    def bound(self, claim: Claim) -> str:
        """A claim's bounds in words, such as "at most 4.2%"."""
        (lowest, highest), side = self.ends(claim), self.convert(claim).side
        if side == "both":
            return f"between {lowest} and {highest}"
        return f"at least {lowest}" if side == "lower" else f"at most {highest}"

    def span(self, claim: Claim, names_unit: bool = True) -> str:
        """Both ends of a claim, such as "1.5% to 4.2%"."""
        return " to ".join(self.ends(claim, names_unit))

    def observed(self, claim: Claim) -> str:
        own, seen = self.for_claim(claim), self.convert(claim).observed or 0.0
        if METRICS[claim.metric].is_ratio:
            return ratio(seen)
        return own.gap(seen) + own.points if METRICS[claim.metric].is_signed else own.number(seen)


def ratio(value: float, rounding: str = ROUND_HALF_EVEN) -> str:
    """A ratio to three digits."""
    if value == math.inf:
        return "infinity"
    return f"{Context(prec=3, rounding=rounding).create_decimal(value):,f}"


PLAIN = Units()
