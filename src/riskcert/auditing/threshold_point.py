"""Place a cut-off by rank, so that one rate is guaranteed, and bound the other."""

import warnings
from bisect import bisect_left
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from riskcert import bounds
from riskcert.certificate import Certificate, Claim
from riskcert.certificate.interval import one_minus
from riskcert.certificate.shares import WHOLE, check_delta, delta_for

Rate = Literal["sensitivity", "specificity"]

# Keeps every cut-off finite, as JSON needs.
LARGEST_SCORE = 1e300

# The two rates divide their share in this many steps, of which the target may take most.
_STEPS, _MOST_STEPS = 1000, 970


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
                "Give a target for exactly one of sensitivity and specificity. One cut-off can "
                "guarantee one of them; the other is then bounded."
            )
        rate, level = targets[0]
        if not 0 < level < 1:
            raise ValueError(f"The {rate} must be above 0 and below 1, got {level}; 90% is 0.9.")
        return cls(rate, float(level))

    @property
    def other_rate(self) -> Rate:
        return "specificity" if self.rate == "sensitivity" else "sensitivity"

    @property
    def rows_of(self) -> str:
        """The class whose rows measure the rate."""
        return "positive" if self.rate == "sensitivity" else "negative"


@dataclass(frozen=True, slots=True, kw_only=True)
class Shortfall:
    """The target takes ``needed`` rows of the class ``rows_of``; there were only ``present``."""

    rows_of: str
    present: int
    needed: int

    @property
    def more_rows(self) -> int:
        return self.needed - self.present


@dataclass(frozen=True, slots=True, kw_only=True)
class OperatingPoint:
    """The rule "positive when score >= threshold", with its claims: the target's comes first.

    ``row`` is the position of the row that gave the threshold, or None if its class has no rows.
    Any further claim about the rule must leave that row out and pay for its choice.
    """

    target: Target
    threshold: float
    row: int | None
    shortfall: Shortfall | None
    claims: tuple[Claim, Claim]

    def to_dict(self) -> dict[str, Any]:
        """The entry ``operating_point`` of the provenance. The claims' evidence has the cut-off."""
        shortfall = None if self.shortfall is None else asdict(self.shortfall)
        return {**asdict(self.target), "shortfall": shortfall}


class TargetMissedWarning(UserWarning):
    """There were too few rows to guarantee the sensitivity or specificity that was asked for."""


def warn_if_missed(certificate: Certificate) -> None:
    """Warn the caller's caller, who may never read the certificate's lower bound."""
    point = certificate.provenance.get("operating_point", {})
    if short := point.get("shortfall"):
        warnings.warn(
            f"A {point['rate']} of {point['level']} cannot be guaranteed from {short['present']} "
            f"{short['rows_of']} rows; it takes {short['needed'] - short['present']} more to test "
            f"on. The guarantee is {certificate.claim(point['rate']).lower}.",
            TargetMissedWarning,
            stacklevel=3,
        )


def operating_point(
    is_positive: NDArray[np.bool_],
    scores: NDArray[np.floating],
    target: Target,
    delta: float,
    share: Fraction = WHOLE,
) -> OperatingPoint:
    """Set a threshold on i.i.d. rows that the scoring model has not seen.

    Both rates together spend ``share`` of ``delta``. If the target's class is too small, the
    threshold misses none of its rows, which guarantees as much as they can.
    """
    if not np.all(np.abs(scores, dtype=np.float64) < LARGEST_SCORE):
        raise ValueError("Every score must be a finite number.")
    catching = target.rate == "sensitivity"
    members = np.flatnonzero(is_positive == catching)
    others = len(scores) - len(members)
    misses, steps, shortfall = _plan(len(members), others, target, check_delta(delta), share)
    threshold, row = _ranked_cut(scores, members, misses, catching)

    wrong = (scores >= np.float64(threshold)) != is_positive
    missed = int(wrong[members].sum())
    # Ties may leave fewer misses than planned, but only the planned count proves the bound.
    ranked = {"errors": misses, "n": len(members), "missed": missed, "threshold": threshold}
    tested = {"errors": int(wrong.sum()) - missed, "n": others, "threshold": threshold}
    spent = share * Fraction(steps, _STEPS)
    claims = (
        Claim.prove(target.rate, "threshold-rank/1", ranked, delta=delta, share=spent),
        Claim.prove(
            target.other_rate, "clopper-pearson/1", tested, delta=delta, share=share - spent
        ),
    )
    return OperatingPoint(
        target=target, threshold=threshold, row=row, shortfall=shortfall, claims=claims
    )


def _plan(
    rows: int, others: int, target: Target, delta: float, share: Fraction
) -> tuple[int, int, Shortfall | None]:
    """Choose the misses allowed and the target's steps of delta, from the class sizes alone.

    Misses are whole, so the target seldom needs all that it may take. Given the labels the split
    is a constant, and so the rest can go to the other rate.
    """
    miss_rate = float(one_minus(target.level))

    def spent(steps: int) -> float:
        return delta_for(delta, share * Fraction(steps, _STEPS))

    # The smaller class gains more from delta, and the target's noise costs about three times
    # the other's, since ROC curves are flat where a high rate is asked for.
    usual = min(max(3 * others * _STEPS // max(3 * others + rows, 1), _STEPS * 2 // 5), 950)
    misses = max(0, bounds.allowed_errors(rows, miss_rate, spent(usual)))

    def suffices(steps: int) -> bool:
        return bounds.clopper_pearson(misses, rows, spent(steps)) <= miss_rate

    if suffices(_MOST_STEPS):
        return misses, bisect_left(range(_MOST_STEPS), True, lo=1, key=suffices), None
    needed = bounds.rows_needed(0, miss_rate, spent(_MOST_STEPS))
    return 0, usual, Shortfall(rows_of=target.rows_of, present=rows, needed=needed)


def _ranked_cut(
    scores: NDArray[np.floating], members: NDArray[np.intp], misses: int, catching: bool
) -> tuple[float, int | None]:
    if len(members) == 0:
        return -LARGEST_SCORE if catching else LARGEST_SCORE, None
    own = scores[members]
    rank = misses if catching else len(own) - 1 - misses
    row = int(members[np.argmax(own == np.partition(own, rank)[rank])])
    if catching:
        return float(scores[row]), row
    # Strictly above, or scores tied with this one would count as positive. The step is taken in
    # the scores' own precision: compared with float32, a finer step would round back down.
    above = np.nextafter(scores[row], scores.dtype.type(np.inf))
    return min(float(above), LARGEST_SCORE), row
