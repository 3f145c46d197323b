"""What an audit proves, read from its certificate alone.

All the claims hold together, so choosing which of them to show costs nothing.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from riskcert.certificate import Certificate, Claim, Family
from riskcert.certificate.metrics import CLASS_ERROR, ERROR, METRICS, PAIRED

# A slice whose interval is at least this wide is too small to say anything about.
UNINFORMATIVE_WIDTH = 0.5
# A model beats a rival if its share of their disagreements is provably below this.
EVEN_ODDS = 0.5
# Excess error times size to a power below 1 peaks at the cause: a wider slice dilutes the excess,
# and a part has the same excess on fewer rows.
_SIZE_POWER = 0.8

Conditions = frozenset[tuple[str, str]]
Sizes = Callable[[Conditions], int | None]


@dataclass(frozen=True, kw_only=True)
class SliceFindings:
    """One model's slices.

    Attributes
    ----------
    worse
        Slices whose error is provably above the model's overall error, the worst first, without
        those that mostly repeat an earlier one.
    total, provably_worse, too_small
        Counts of all slices; of those provably worse, repeats included; and of the others whose
        interval is too wide to tell anything.
    """

    worse: tuple[Claim, ...]
    total: int
    provably_worse: int
    too_small: int


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The conclusions of an audit.

    Attributes
    ----------
    ranking
        Each model's claim on its overall error, the smallest bound first.
    worse_models, undecided
        The rivals whose error the paired test proves higher than the first model's, and the
        others. Both are in the order of ``ranking``, and empty if the models were not compared.
    slices
        Of the first model; None if the audit has no slices.
    """

    ranking: tuple[Claim, ...]
    worse_models: tuple[str, ...]
    undecided: tuple[str, ...]
    slices: SliceFindings | None

    @property
    def best(self) -> Claim | None:
        """The claim with the smallest bound. That does not prove its model the best."""
        return self.ranking[0] if self.ranking else None

    @property
    def top_scorers(self) -> list[Claim]:
        """The claims of the models with the lowest observed error."""
        lowest = min((claim.observed or 0 for claim in self.ranking), default=0)
        return [claim for claim in self.ranking if (claim.observed or 0) == lowest]


def findings(certificate: Certificate, most_slices: int = 10) -> Findings:
    overall = certificate.select(ERROR.name, slice={})
    ranking = tuple(sorted(overall, key=lambda claim: claim.upper))
    if not ranking:
        return Findings(ranking=(), worse_models=(), undecided=(), slices=None)
    best = ranking[0].model
    pairs = certificate.select(PAIRED.name, best)
    rivals = [str(claim.model) for claim in ranking[1:]] if pairs else []
    beaten = {claim.evidence["rival"] for claim in pairs if claim.upper < EVEN_ODDS}
    return Findings(
        ranking=ranking,
        worse_models=tuple(rival for rival in rivals if rival in beaten),
        undecided=tuple(rival for rival in rivals if rival not in beaten),
        slices=slice_findings(certificate, best, most_slices),
    )


def own_claims(certificate: Certificate, model: str | None) -> list[Claim]:
    """A model's single claims, but for its differences from a baseline and those on slices."""
    return [
        claim
        for claim in certificate.singles
        if claim.model == model
        and not METRICS[claim.metric].base
        and not (claim.slice and certificate.method == "audit")
    ]


def class_claims(certificate: Certificate, model: str | None) -> list[Claim]:
    """A model's claims on the error of each class, the largest bound first."""
    claims = certificate.select(CLASS_ERROR.name, model)
    return sorted(claims, key=lambda claim: (claim.n == 0, -claim.upper))


def slice_findings(
    certificate: Certificate, model: str | None, most: int = 10
) -> SliceFindings | None:
    """Sort out one model's slices, naming at most ``most`` of them."""
    found = _slices_of(certificate, model)
    if not found:
        return None
    overall = certificate.claim(ERROR.name, model)
    candidates, too_small = [], 0
    for family, own in found:
        lower, upper = family.lower[own], family.upper[own]
        is_worse = lower > overall.upper
        candidates += [(family, index) for index in own[is_worse].tolist()]
        too_small += int(np.count_nonzero(~is_worse & (upper - lower >= UNINFORMATIVE_WIDTH)))
    candidates.sort(key=lambda c: (overall.upper - c[0].lower[c[1]]) * c[0].n[c[1]] ** _SIZE_POWER)
    return SliceFindings(
        worse=_distinct(candidates, overall, _size_finder(found, overall.n), most),
        total=sum(len(own) for _, own in found),
        provably_worse=len(candidates),
        too_small=too_small,
    )


def nearest_to_worse(certificate: Certificate, model: str | None, most: int) -> list[Claim]:
    """A model's slices with the highest lower bounds."""
    claims = []
    for family, own in _slices_of(certificate, model):
        order = np.lexsort((-family.upper[own], -family.lower[own]))
        claims += [family.claim_at(index) for index in own[order[:most]].tolist()]
    return sorted(claims, key=lambda claim: (-claim.lower, -claim.upper))[:most]


class _Slice(NamedTuple):
    conditions: Conditions
    n: int
    observed: float


def _slices_of(certificate: Certificate, model: str | None) -> list[tuple[Family, np.ndarray]]:
    """The families of slices, each with the positions of one model's: too many to select."""
    return [
        (family, np.flatnonzero(family.model == family.models.index(model)))
        for family in certificate.families
        if family.metric == ERROR.name and model in family.models
    ]


def _conditions(family: Family, index: int) -> Conditions:
    return frozenset(() if family.slicing is None else family.slicing.slice_at(index).items())


def _size_finder(found: list[tuple[Family, np.ndarray]], rows: int) -> Sizes:
    """Look up the size of a slice, reading each partition only when it is first needed."""

    @cache
    def sizes_in(columns: frozenset[str]) -> dict[Conditions, int]:
        return {
            _conditions(family, index): int(family.n[index])
            for family, own, number, partition in places.get(columns, ())
            for index in own[partition == number].tolist()
        }

    places = defaultdict(list)
    for family, own in found:
        if (slicing := family.slicing) is not None:
            partition = slicing.partition[own]
            for number, members in enumerate(slicing.partitions):
                columns = frozenset(slicing.columns[member] for member in members)
                places[columns].append((family, own, number, partition))
    return lambda wanted: sizes_in(frozenset(dict(wanted))).get(wanted) if wanted else rows


def _distinct(
    candidates: list[tuple[Family, int]], overall: Claim, size: Sizes, most: int
) -> tuple[Claim, ...]:
    """Keep a slice if it stays worse once the excess of those already kept is taken out of it."""
    kept: list[_Slice] = []
    claims: list[Claim] = []
    for family, index in candidates:
        if len(claims) == most:
            break
        this = _Slice(_conditions(family, index), int(family.n[index]), family.observed[index])
        explained = sum(
            _overlap(this, other, size) * (other.observed - (overall.observed or 0))
            for other in kept
        )
        if family.lower[index] - explained > overall.upper:
            kept.append(this)
            claims.append(family.claim_at(index))
    return tuple(sorted(claims, key=lambda claim: -claim.lower))


def _overlap(this: _Slice, other: _Slice, size: Sizes) -> float:
    """The part of one slice that lies in another: counted, or judged by the slices around it."""
    both = this.conditions | other.conditions
    if len(dict(both)) < len(both):
        return 0.0
    if shared := size(both):
        return shared / this.n
    if (this.n, this.observed) == (other.n, other.observed):
        # Most likely the same rows, as when one column restates another.
        return 1.0
    wider = (frozenset(part) for k in range(len(both)) for part in combinations(this.conditions, k))
    return max((size(part | other.conditions) or 0) / (size(part) or 1) for part in wider)
