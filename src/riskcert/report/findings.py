"""What an audit proves, read from its certificate alone.

All the claims hold together, so choosing which of them to show costs nothing. In an audit of
numbers, the record's main metric stands in for the error.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import combinations, repeat
from typing import Any, NamedTuple

import numpy as np

from riskcert.certificate import Certificate, Claim, Family
from riskcert.certificate.metrics import CLASS_ERROR, METRICS, PAIRED

# A slice whose interval is at least this wide is too small to say anything about.
UNINFORMATIVE_WIDTH = 0.5
# A model beats a rival if its share of their disagreements is provably below this.
EVEN_ODDS = 0.5
# Excess error times size to a power below 1 peaks at the cause: a wider slice dilutes the excess,
# and a part has the same excess on fewer rows.
_SIZE_POWER = 0.8

Conditions = frozenset[tuple[str, str]]
Places = list[tuple[Family, np.ndarray]]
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
        lowest = min(map(_seen, self.ranking), default=0)
        return [claim for claim in self.ranking if _seen(claim) == lowest]


def worst_case(claim: Claim) -> float:
    """The bound on the bad side, with its sign turned for a rate, so that lower is better."""
    return -claim.lower if METRICS[claim.metric].is_rate else claim.upper


def _seen(claim: Claim) -> float:
    return (claim.observed or 0) * (-1 if METRICS[claim.metric].is_rate else 1)


def _as_losses(family: Family, at: Any) -> tuple[Any, Any, Any]:
    """Some claims' lower bounds, observed values and upper bounds, turned as by `worst_case`."""
    lower, observed, upper = family.lower[at], family.observed[at], family.upper[at]
    return (
        (-upper, -observed, -lower) if METRICS[family.metric].is_rate else (lower, observed, upper)
    )


def ranked(certificate: Certificate) -> tuple[Claim, ...]:
    """Each model's main claim, the best bound first."""
    return tuple(
        sorted(certificate.select(certificate.record.main_metric, slice={}), key=worst_case)
    )


def findings(certificate: Certificate, most_slices: int = 10) -> Findings:
    ranking = ranked(certificate)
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
        and not (claim.slice and certificate.record.is_audit)
    ]


def class_claims(certificate: Certificate, model: str | None) -> list[Claim]:
    """A model's claims on the error of each class, the largest bound first."""
    claims = certificate.select(CLASS_ERROR.name, model)
    return sorted(claims, key=lambda claim: (claim.n == 0, -claim.upper))


def places_of(certificate: Certificate, metric: str, model: str | None) -> Places:
    """A metric's families, each with the positions of one model's claims: too many to select."""
    return [
        (family, np.flatnonzero(family.model == family.models.index(model)))
        for family in certificate.families_on(metric)
        if model in family.models
    ]


def slice_findings(
    certificate: Certificate, model: str | None, most: int = 10
) -> SliceFindings | None:
    """Sort out one model's slices, naming at most ``most`` of them."""
    found = places_of(certificate, certificate.record.main_metric, model)
    if not found:
        return None
    overall = certificate.claim(certificate.record.main_metric, model)
    bound, scale = worst_case(overall), METRICS[overall.metric].scale_in(overall.evidence)
    weighed: list[tuple[float, Family, int]] = []
    too_small = 0
    for family, own in found:
        lower, _, upper = _as_losses(family, own)
        is_worse, is_wide = lower > bound, upper - lower >= UNINFORMATIVE_WIDTH * scale
        excess = ((lower - bound) * family.n[own] ** _SIZE_POWER)[is_worse].tolist()
        weighed += zip(excess, repeat(family), own[is_worse].tolist())
        too_small += int(np.count_nonzero(~is_worse & is_wide))
    candidates = [(family, index) for _, family, index in sorted(weighed, key=lambda c: -c[0])]
    return SliceFindings(
        worse=_distinct(candidates, overall, _size_finder(found, overall.n), most),
        total=sum(len(own) for _, own in found),
        provably_worse=len(candidates),
        too_small=too_small,
    )


def nearest_to_worse(certificate: Certificate, model: str | None, most: int) -> list[Claim]:
    """A model's slices with the highest lower bounds."""
    found = []
    for family, own in places_of(certificate, certificate.record.main_metric, model):
        lower, _, upper = _as_losses(family, own)
        order = np.lexsort((-upper, -lower))[:most].tolist()
        found += [((-lower[at], -upper[at]), family.claim_at(int(own[at]))) for at in order]
    return [claim for _, claim in sorted(found, key=lambda each: each[0])[:most]]


class _Slice(NamedTuple):
    conditions: Conditions
    n: int
    observed: float


def _conditions(family: Family, index: int) -> Conditions:
    return frozenset(() if family.slicing is None else family.slicing.slice_at(index).items())


def _size_finder(found: Places, rows: int) -> Sizes:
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
    claims: list[tuple[float, Claim]] = []
    for family, index in candidates:
        if len(claims) == most:
            break
        lower, observed, _ = _as_losses(family, index)
        this = _Slice(_conditions(family, index), int(family.n[index]), observed)
        explained = sum(
            _overlap(this, other, size) * (other.observed - _seen(overall)) for other in kept
        )
        if lower - explained > worst_case(overall):
            kept.append(this)
            claims.append((lower, family.claim_at(index)))
    return tuple(claim for _, claim in sorted(claims, key=lambda each: -each[0]))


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
