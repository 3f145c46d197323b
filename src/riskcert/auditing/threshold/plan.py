"""What a target rate allows, settled from counts alone before any score is read."""

from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Literal, NamedTuple

from riskcert import bounds
from riskcert.certificate.interval import one_minus
from riskcert.certificate.metrics import METRICS, POSITIVES
from riskcert.certificate.records import Shortfall
from riskcert.certificate.shares import delta_for

Rate = Literal["sensitivity", "specificity"]

# The two rates divide their share in this many steps, of which the target may take most.
_STEPS, _MOST_STEPS = 1000, 970
# The target's part with groups. The other rate's is divided among all groups, so more hardly helps.
_GROUPED_TARGET_PART = Fraction(9, 10)


@dataclass(frozen=True, slots=True)
class Target:
    """The rate to guarantee, and its least value."""

    rate: Rate
    level: float

    @classmethod
    def of(cls, sensitivity: float | None, specificity: float | None) -> "Target":
        asked: dict[Rate, float | None] = {"sensitivity": sensitivity, "specificity": specificity}
        targets = [(rate, level) for rate, level in asked.items() if level is not None]
        if len(targets) != 1:
            raise ValueError(
                "Give a target for exactly one of sensitivity and specificity, or else a precision "
                "or a largest error. One cut-off can guarantee one of them."
            )
        rate, level = targets[0]
        if not (isinstance(level, Real) and 0 < level < 1):
            raise ValueError(f"The {rate} must be above 0 and below 1, got {level!r}; 90% is 0.9.")
        return cls(rate, float(level))

    @property
    def miss_rate(self) -> float:
        return float(one_minus(self.level))

    @property
    def is_of_positives(self) -> bool:
        """Whether the positive rows measure the rate, or else the negative ones."""
        return METRICS[self.rate].rows is POSITIVES

    @property
    def other_rate(self) -> Rate:
        return "specificity" if self.is_of_positives else "sensitivity"


class Plan(NamedTuple):
    """The misses allowed, the target's share of delta, and what is lacking if none is enough."""

    misses: int
    share: Fraction
    shortfall: Shortfall | None = None


def plan_for_rows(rows: int, others: int, target: Target, delta: float, share: Fraction) -> Plan:
    """Choose the misses allowed and the target's steps of delta, from the class sizes alone.

    Misses are whole, so the target seldom needs all that it may take. Given the labels the split
    is a constant, and so the rest can go to the other rate.
    """

    def part(steps: int) -> Fraction:
        return share * Fraction(steps, _STEPS)

    # The smaller class gains more from delta, and the target's noise costs about three times
    # the other's, since ROC curves are flat where a high rate is asked for.
    usual = min(max(3 * others * _STEPS // max(3 * others + rows, 1), _STEPS * 2 // 5), 950)
    misses = max(0, bounds.allowed_errors(rows, target.miss_rate, delta_for(delta, part(usual))))

    def suffices(steps: int) -> bool:
        bound = bounds.clopper_pearson(misses, rows, delta_for(delta, part(steps)))
        return bound <= target.miss_rate

    if suffices(_MOST_STEPS):
        return Plan(misses, part(bisect_left(range(_MOST_STEPS), True, lo=1, key=suffices)))
    return Plan(0, part(usual), _shortfall(rows, target, delta_for(delta, part(_MOST_STEPS))))


def plan_for_groups(groups: int, target: Target, delta: float, share: Fraction) -> Plan:
    """Choose the misses allowed, at a fixed share of delta.

    Which groups hold one class says something of their scores in the other. So a split that read
    the class sizes would not be a constant in the proof of either rate.
    """
    own = share * _GROUPED_TARGET_PART
    spent = delta_for(delta, own)
    misses = bounds.allowed_errors(groups, target.miss_rate, spent)
    return Plan(misses, own) if misses >= 0 else Plan(0, own, _shortfall(groups, target, spent))


def _shortfall(present: int, target: Target, delta: float) -> Shortfall:
    needed = bounds.rows_needed(0, target.miss_rate, delta)
    rows_of = "positive" if target.is_of_positives else "negative"
    return Shortfall(rows_of=rows_of, present=present, needed=needed)
