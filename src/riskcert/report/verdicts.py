"""What an audit proves about each model against its baseline, read from the certificate alone.

The intervals do not depend on the margin, so any margin may be applied to them afterwards.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from riskcert.bounds.planning import rows_for_mean, two_point_bound
from riskcert.certificate import THEOREMS, Certificate, Claim, Family
from riskcert.certificate.histograms import grid_for
from riskcert.certificate.metrics import METRICS
from riskcert.certificate.numeric import Measures
from riskcert.certificate.records import AuditRecord
from riskcert.report.units import Units

Verdict = Literal["better", "no worse", "undecided", "worse"]
# From the most to the least welcome.
VERDICTS: tuple[Verdict, ...] = ("better", "no worse", "undecided", "worse")
# The chance of a verdict at the estimated number of rows.
SETTLING_POWER = 0.8
# An observed mean this close to the limit is the limit, but for rounding.
_NO_GAP = 1e-8


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One model against the baseline, in one metric.

    Attributes
    ----------
    metric, slice
        What is compared, such as "error", and on which class or slice, if not on all rows.
    verdict
        "better" is proved by any amount. "no worse" and "worse" are proved by more than the
        margin. "undecided" is none of those.
    lower, observed, upper
        The model's value minus the baseline's, in the user's units.
    claim
        The claim behind it.
    """

    model: str
    metric: str
    slice: dict[str, str]
    verdict: Verdict
    lower: float
    observed: float | None
    upper: float
    higher_is_better: bool
    claim: Claim = field(repr=False)
    _scaled_margin: float = field(repr=False)

    @property
    def passed(self) -> bool:
        return self.verdict in ("better", "no worse")

    @property
    def worse_by(self) -> tuple[float, float]:
        """The least and the most by which the model is worse. Below 0 it is better."""
        return (-self.upper, -self.lower) if self.higher_is_better else (self.lower, self.upper)

    def rows_to_settle(self) -> int | None:
        """Estimate the rows (or groups) of a new sample that would likely give a verdict.

        It takes the observed difference and its spread for the true ones. None if there is a
        verdict, or if the difference is so near the margin that no sample is likely to give one.
        """
        claim, evidence = self.claim, self.claim.evidence
        if self.verdict != "undecided" or not claim.n:
            return None
        mean, limit = evidence["total"] / claim.n, (1 + self._scaled_margin) / 2
        variance, delta, theorem = evidence["variance"], claim.delta / 2, THEOREMS[claim.theorem]
        is_passing, rounding = mean <= limit, 0.0
        if not is_passing:
            mean, limit = 1 - mean, 1 - limit
        if "steps" in evidence:
            # An odd step lies between two marks of the grid, and counts as the less welcome one.
            steps = np.array(evidence["steps"])
            marks = (steps + 1) // 2 if is_passing else (2 * evidence["grid"] - steps + 1) // 2
            rounding = np.average(marks, weights=evidence["counts"]) - mean * evidence["grid"]

        def bound(n: int, seen: float) -> float:
            if "steps" in evidence:
                return two_point_bound(n, seen + rounding / grid_for(n), variance**0.5, delta)
            sums = {"n": n, "total": n * seen, "variance": variance, "fractional": n}
            return theorem.upper(**theorem.arguments(sums), delta=delta)

        if limit - mean < _NO_GAP:
            return None
        try:
            return max(rows_for_mean(bound, limit, mean, variance**0.5, SETTLING_POWER), claim.n)
        except ValueError:
            return None


@dataclass(frozen=True, kw_only=True)
class Comparisons:
    """Every other model against the baseline. It is true if ``passed``, so it can be asserted.

    Attributes
    ----------
    verdicts
        One for each model and metric, and for each class if those were asked for. Iterating over
        the comparisons gives these.
    asked, failing
        The metrics that must pass, and the comparisons in them that do not. An audit from Python
        records no request, so all of its metrics must.
    uncompared
        The metrics that have no difference, such as precision. Nothing passes while there are any.
    """

    baseline: str
    margin: float
    asked: tuple[str, ...]
    failing: tuple[Comparison, ...]
    uncompared: tuple[str, ...]
    verdicts: tuple[Comparison, ...] = field(repr=False)

    @property
    def passed(self) -> bool:
        """Whether every other model is proved no worse by more than the margin, on every claim."""
        return bool(self.verdicts) and not self.failing and not self.uncompared

    def __bool__(self) -> bool:
        return self.passed

    def __iter__(self) -> Iterator[Comparison]:
        return iter(self.verdicts)

    def __len__(self) -> int:
        return len(self.verdicts)

    def __getitem__(self, index: int) -> Comparison:
        return self.verdicts[index]


def baseline_of(certificate: Certificate) -> str | None:
    return certificate.record.baseline if isinstance(certificate.record, AuditRecord) else None


def differences(certificate: Certificate) -> list[Claim]:
    """The claims on a difference from the baseline, on all rows."""
    return [claim for claim in certificate.singles if METRICS[claim.metric].base]


def recorded_margin(certificate: Certificate) -> float | None:
    """The ``--margin`` of the audit, if it was a gate."""
    record = certificate.record
    return record.request.margin if isinstance(record, AuditRecord) else None


def check_margin(margin: float, units: Units) -> None:
    """A margin as wide as the whole range would pass any model, so it is a mistake."""
    if not 0 <= margin < units.width:
        example = "in the units of the range" if units.range else "as in 0.02 for 2 points"
        raise ValueError(
            f"The margin must be at least 0 and below {units.width:g}, {example}; got {margin:g}."
        )


def check_one_unit(margin: float, measures: Measures | None) -> None:
    if margin and measures and measures.cap and measures.claims[1:]:
        raise ValueError(
            "One margin cannot serve both the mean error and a share. Leave it at 0, or make an "
            "audit for each."
        )


def comparisons(certificate: Certificate, margin: float | None = None) -> Comparisons:
    """Judge each model against the baseline of an audit.

    ``margin`` is how much worse a model may be, in the user's units. By default it is the audit's
    ``--margin``, or else 0.
    """
    if (baseline := baseline_of(certificate)) is None:
        raise ValueError(
            "This certificate has no baseline to compare with. Audit with --baseline NAME "
            "(baseline= in Python)."
        )
    units = Units.of(certificate)
    margin = (recorded_margin(certificate) or 0.0) if margin is None else margin
    check_one_unit(margin, units.measures)
    check_margin(margin, units)
    if margin and certificate.record.terms.cost:
        raise ValueError("One margin cannot serve both the error and a cost. Leave it at 0.")
    metrics = list(dict.fromkeys(METRICS[c.metric] for c in certificate.claims_and_families))
    claims = differences(certificate)
    for metric in metrics:
        if metric.base and metric.base.per_class:
            # A class that was only predicted has no rows, and nothing to compare.
            claims += [claim for claim in certificate.select(metric.name) if claim.n]
    place = {model: index for index, model in enumerate(certificate.models)}
    claims.sort(key=lambda claim: place[claim.model])
    verdicts = tuple(_compare(claim, units, margin) for claim in claims)
    asked = certificate.record.asked_metrics or {m.name for m in metrics if m.compared is m}
    return Comparisons(
        baseline=baseline,
        margin=margin,
        verdicts=verdicts,
        asked=tuple(name for name in METRICS if name in asked),
        failing=tuple(each for each in verdicts if each.metric in asked and not each.passed),
        uncompared=tuple(sorted(asked - {each.metric for each in verdicts})),
    )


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
    of_metric: dict[str, list[Family]] = defaultdict(list)
    for family in certificate.families:
        if METRICS[family.metric].base:
            of_metric[family.metric].append(family)
    found = [
        _changes(families, str(model), Units.of(certificate), most)
        for model in certificate.models
        for families in of_metric.values()
        if model in families[0].models
    ]
    return sorted(found, key=lambda changes: not changes.worse_count)


def _changes(families: list[Family], model: str, units: Units, most: int) -> SliceChanges:
    metric, total = families[0].metric, 0
    # Each slice as the proved size of its change, its family and its place there.
    higher: list[tuple[float, Family, int]] = []
    lower: list[tuple[float, Family, int]] = []
    for family in families:
        own = np.flatnonzero((family.model == family.models.index(model)) & (family.n > 0))
        total += len(own)
        higher += [(family.lower[at], family, at) for at in own[family.lower[own] > 0].tolist()]
        lower += [(-family.upper[at], family, at) for at in own[family.upper[own] < 0].tolist()]

    def clearest(places: list[tuple[float, Family, int]]) -> tuple[Comparison, ...]:
        largest = sorted(places, key=lambda place: -place[0])[:most]
        return tuple(_compare(family.claim_at(at), units, 0.0) for _, family, at in largest)

    worse, better = (lower, higher) if METRICS[metric].is_rate else (higher, lower)
    return SliceChanges(
        model=model,
        metric=_base(metric),
        total=total,
        worse_count=len(worse),
        better_count=len(better),
        worse=clearest(worse),
        better=clearest(better),
    )


def _base(metric: str) -> str:
    return (METRICS[metric].base or METRICS[metric]).name


def _compare(claim: Claim, units: Units, margin: float) -> Comparison:
    shown, rises = units.convert(claim), units.higher_is_better(claim.metric)
    least, most = (-shown.upper, -shown.lower) if rises else (shown.lower, shown.upper)
    verdict: Verdict = "worse" if least > margin else "undecided"
    if most <= margin:
        verdict = "better" if most < 0 else "no worse"
    return Comparison(
        model=str(claim.model),
        metric=_base(claim.metric),
        slice=dict(claim.slice),
        verdict=verdict,
        lower=shown.lower,
        observed=shown.observed,
        upper=shown.upper,
        higher_is_better=rises,
        claim=claim,
        _scaled_margin=margin / units.for_metric(claim.metric).width,
    )
