"""The slices and classes on which a model provably differs from the baseline."""

from dataclasses import dataclass

from riskcert.certificate import Certificate, Family
from riskcert.certificate.metrics import METRICS
from riskcert.report.findings import Places, places_of
from riskcert.report.units import Units
from riskcert.report.verdicts import Comparison, compare_claim


@dataclass(frozen=True, kw_only=True)
class SliceChanges:
    """Where one model provably differs from the baseline in one metric, by any amount.

    ``worse`` and ``better`` hold the clearest of the ``worse_count`` and ``better_count``.
    """

    model: str
    metric: str
    total: int
    worse_count: int
    better_count: int
    worse: tuple[Comparison, ...]
    better: tuple[Comparison, ...]


def slice_changes(certificate: Certificate, most: int = 10) -> list[SliceChanges]:
    """For each other model, its slices and classes against the baseline's, the worst first."""
    metrics = dict.fromkeys(f.metric for f in certificate.families if METRICS[f.metric].base)
    found = [
        _changes(places, metric, str(model), Units.of(certificate), most)
        for model in certificate.models
        for metric in metrics
        if (places := places_of(certificate, metric, model))
    ]
    return sorted(found, key=lambda changes: not changes.worse_count)


def _changes(places: Places, metric: str, model: str, units: Units, most: int) -> SliceChanges:
    # Each slice as the proved size of its change, its family and its place there.
    higher: list[tuple[float, Family, int]] = []
    lower: list[tuple[float, Family, int]] = []
    for family, own in places:
        higher += [(family.lower[at], family, at) for at in own[family.lower[own] > 0].tolist()]
        lower += [(-family.upper[at], family, at) for at in own[family.upper[own] < 0].tolist()]

    def clearest(found: list[tuple[float, Family, int]]) -> tuple[Comparison, ...]:
        largest = sorted(found, key=lambda place: -place[0])[:most]
        return tuple(compare_claim(family.claim_at(at), units, 0.0) for _, family, at in largest)

    worse, better = (lower, higher) if METRICS[metric].is_rate else (higher, lower)
    return SliceChanges(
        model=model,
        metric=METRICS[metric].compared.name,
        total=sum(int((family.n[own] > 0).sum()) for family, own in places),
        worse_count=len(worse),
        better_count=len(better),
        worse=clearest(worse),
        better=clearest(better),
    )
