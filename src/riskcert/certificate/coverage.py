"""How far prediction sets or intervals must reach, and the claim on their coverage.

A score says how badly a label fits a row, and must be fixed before the certifying rows are seen.
A row's set holds the labels that score at most the cut.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from riskcert import bounds
from riskcert.certificate.claim import Claim
from riskcert.certificate.evidence import Groups, evidence
from riskcert.certificate.metrics import COVERAGE
from riskcert.certificate.theorems import THEOREMS
from riskcert.certificate.theorems.coverage import BY_RANK, OF_GROUPS

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate


def allowed_misses(n: int, level: float, delta: float) -> int:
    """The most misses among ``n`` rows that still prove the level; -1 if the rows are too few."""
    return -1 + bisect_left(
        range(n), True, key=lambda misses: bounds.clopper_pearson(misses, n, delta) > 1 - level
    )


def fewest_units(level: float, delta: float) -> int:
    """How many rows or groups it takes to prove the level with sets that can miss."""
    count = max(1, math.ceil(math.log(delta) / math.log(level)))
    return count + (bounds.clopper_pearson(0, count, delta) > 1 - level)


def least_cut(scores: NDArray[np.float64], groups: Groups, level: float, delta: float) -> float:
    """The least of the true labels' scores that proves the level; infinity if none does.

    ``delta`` is the claim's own. For rows, the cut is the score of a fixed rank.
    """
    ordered = np.append(np.sort(scores), np.inf)
    if groups is None:
        return float(ordered[len(scores) - 1 - allowed_misses(len(scores), level, delta)])

    def is_enough(cut: float) -> bool:
        theorem, fields = evidence(scores > cut, groups)
        return THEOREMS[theorem].upper(**fields, delta=delta) <= 1 - level

    return float(ordered[bisect_left(ordered, True, hi=len(scores), key=is_enough)])


def coverage_claim(
    missed: NDArray[np.bool_],
    groups: Groups,
    *,
    level: float,
    cut: float,
    delta: float,
    share: Fraction,
    slice: Mapping[str, str] | None = None,
) -> Claim:
    """The claim for sets at this cut, given the certifying rows that they miss."""
    fields = evidence(missed, groups)[1] | {"level": level, "everything": cut == math.inf}
    theorem = BY_RANK if groups is None else OF_GROUPS
    return Claim.prove(COVERAGE.name, theorem.name, fields, delta=delta, share=share, slice=slice)


def level_in_reach(claim: Claim) -> int:
    """In whole percent, the highest level that the claim's number of rows can prove."""
    return math.floor(100 * (1 - bounds.clopper_pearson(0, claim.n, claim.delta)))


def why_unbounded(certificate: "Certificate", with_counts: bool = True) -> list[str]:
    """A sentence if the intervals hold every number, since nothing narrower could be proved."""
    claim = next((c for c in certificate.singles if c.evidence.get("everything")), None)
    if claim is None or certificate.record.sets:
        return []
    level, units = claim.evidence["level"], "groups" if certificate.record.groups else "rows"
    start = f"The intervals are infinite: a coverage of {100 * level:.10g}% is out of reach"
    if claim.n >= (needed := fewest_units(level, claim.delta)):
        return [f"{start}, as too many predictions failed or values were unlike those in training."]
    if not with_counts:
        return [f"{start} with so few certifying {units}."]
    sentence = f"{start} with {claim.n:,} certifying {units}. It takes {needed:,}"
    sentence += f", so about {math.ceil(needed * 1.5):,} {units} in all"
    if reach := level_in_reach(claim):
        sentence += f"; with these, {reach}% can be guaranteed"
    return [f"{sentence}."]
