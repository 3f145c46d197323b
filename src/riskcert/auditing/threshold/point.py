"""Place a cut-off by rank, so that one rate is guaranteed, and bound the other."""

import warnings
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.threshold.draw import one_row_per_group
from riskcert.auditing.threshold.plan import Rate, Shortfall, Target, plan_for_groups, plan_for_rows
from riskcert.certificate import Certificate, Claim
from riskcert.certificate.aims import Aim, is_out_of_reach
from riskcert.certificate.evidence import after_threshold, evidence
from riskcert.certificate.records import CutOff
from riskcert.certificate.requests import Label
from riskcert.certificate.shares import WHOLE, check_delta

# Keeps every cut-off finite, as JSON needs.
LARGEST_SCORE = 1e300


@dataclass(frozen=True, slots=True, kw_only=True)
class OperatingPoint:
    """The rule "positive when score >= threshold", with its claims: the target's comes first.

    ``row`` is the position of the row that gave the threshold, or None if its class has no rows.
    Any further claim about the rule must leave out that row or its group, and pay for the choice.
    """

    target: Target
    threshold: float
    row: int | None
    shortfall: Shortfall | None
    claims: tuple[Claim, Claim]

    def record(self, positive: Label) -> CutOff:
        rate, level = self.target.rate, self.target.level
        return CutOff(rate=rate, level=level, shortfall=self.shortfall, positive=positive)


class TargetMissedWarning(UserWarning):
    """There were too few rows to guarantee the level that was asked for."""


def warn_if_missed(certificate: Certificate) -> None:
    """Warn the caller's caller, who may never read the certificate's lower bound."""
    if (aim := Aim.recorded(certificate.record)) and is_out_of_reach(certificate):
        warnings.warn(
            f"{aim.option}={aim.level} is out of reach with these rows, so {aim.last_resort}. "
            "The certificate's summary says what it would take.",
            TargetMissedWarning,
            stacklevel=3,
        )
    point = certificate.record.operating_point
    if point and (short := point.shortfall):
        units = "groups with a {} row" if certificate.record.groups else "{} rows"
        warnings.warn(
            f"A {point.rate} of {point.level} cannot be guaranteed from {short.present} "
            f"{units.format(short.rows_of)}; it takes {short.more_rows} "
            f"more to test on. The guarantee is {certificate.claim(point.rate).lower}.",
            TargetMissedWarning,
            stacklevel=3,
        )


def operating_point(
    is_positive: NDArray[np.bool_],
    scores: NDArray[np.floating],
    target: Target,
    delta: float,
    share: Fraction = WHOLE,
    groups: NDArray[np.intp] | None = None,
    seed: int = 0,
) -> OperatingPoint:
    """Set a threshold on i.i.d. rows, or groups, that the scoring model has not seen.

    Both rates together spend ``share`` of ``delta``. If the target's class is too small, the
    threshold misses none of its ranked rows, which guarantees as much as they can.
    """
    if not np.all(np.abs(scores, dtype=np.float64) < LARGEST_SCORE):
        raise ValueError("Every score must be a finite number.")
    check_delta(delta)
    catching = target.is_of_positives
    is_other = is_positive != catching
    members = one_row_per_group(np.flatnonzero(~is_other), groups, seed)
    if groups is None:
        plan = plan_for_rows(len(members), len(scores) - len(members), target, delta, share)
    else:
        plan = plan_for_groups(len(members), target, delta, share)
    threshold, row = _ranked_cut(scores, members, plan.misses, catching)

    wrong = (scores >= np.float64(threshold)) != is_positive
    # Ties may leave fewer misses than planned, but only the planned count proves the bound.
    ranked = {"errors": plan.misses, "n": len(members), "missed": int(wrong[members].sum())}
    if groups is None:
        theorem, tested = evidence(wrong[is_other])
    else:
        # A group may hold both classes, so the other class is no fresh test of the threshold.
        rest, candidates = rows_after_threshold(row, groups)
        rest &= is_other
        theorem, tested = after_threshold(candidates, wrong[rest], groups[rest])

    def claim(rate: Rate, theorem: str, evidence: dict[str, Any], spent: Fraction) -> Claim:
        evidence = evidence | {"threshold": threshold}
        return Claim.prove(rate, theorem, evidence, delta=delta, share=spent)

    claims = (
        claim(target.rate, "threshold-rank/1", ranked, plan.share),
        claim(target.other_rate, theorem, tested, share - plan.share),
    )
    return OperatingPoint(
        target=target, threshold=threshold, row=row, shortfall=plan.shortfall, claims=claims
    )


def rows_after_threshold(row: int | None, units: NDArray[np.intp]) -> tuple[NDArray[np.bool_], int]:
    """Mark the rows outside the unit that gave the threshold, and count the units that could have.

    ``units`` numbers each row's group, or else each row. With no row to set it the threshold is a
    constant, which counts as one more candidate.
    """
    candidates = int(np.count_nonzero(np.bincount(units)))
    if row is None:
        return np.ones(len(units), dtype=bool), candidates + 1
    return units != units[row], candidates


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
