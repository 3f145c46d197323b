"""The largest share of one run's delta that each method gives a claim.

Shares that add up prove nothing if they were moved after the losses were seen. So each method
fixes them from the request and from counts of models, slices and classes. Stored certificates
are held to these plans: a method may come to spend less than its plan, but never more.
"""

import math
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from riskcert.certificate.aims import Aim
from riskcert.certificate.claim import Claim
from riskcert.certificate.family import Family
from riskcert.certificate.metrics import (
    CUT_OFF_RATES,
    ERROR,
    METRICS,
    NUMERIC_METRICS,
    Metric,
    askable,
)
from riskcert.certificate.metrics.calibration import FOR_BINS
from riskcert.certificate.monitoring import watched
from riskcert.certificate.records import AuditRecord
from riskcert.certificate.requests import AuditRequest
from riskcert.certificate.shares import WHOLE

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate

Plan = Callable[[Claim | Family], Fraction]

_NOTHING, _HALF, _QUARTER = Fraction(0), Fraction(1, 2), Fraction(1, 4)
_TENTH = Fraction(1, 10)
_BAND_OF_METHOD = {"holdout": Fraction(1, 100), "threshold": Fraction(1, 50)}
_BESIDE_CUT_OFF = Fraction(1, 25)
_MOST_FOR_TARGET, _TARGET_STEP = Fraction(97, 100), Fraction(1, 1000)
_FOR_TARGET_IN_GROUPS = Fraction(9, 10)
_ROWS_BETWEEN_RESTARTS = 32
_BINS, _PAIRS = "equal-bins/1", "ordered-pairs/1"


def single_claim(certificate: "Certificate") -> Plan:
    return lambda _: WHOLE


def one_model(certificate: "Certificate") -> Plan:
    """Equal shares for the metrics, but for a cut-off, whose two rates take nearly all."""
    singles, has_cut_off = certificate.singles, certificate.record.operating_point is not None
    metrics = certificate.record.asked_metrics | {claim.metric for claim in singles}
    if has_cut_off:
        metrics -= {*CUT_OFF_RATES}
    aimed = aim.shares if (aim := Aim.recorded(certificate.record)) else {}
    metrics -= {*aimed}
    band = _BAND_OF_METHOD[certificate.method] if has_cut_off else _NOTHING
    for_metrics = (_BESIDE_CUT_OFF if has_cut_off or aimed else WHOLE) * bool(metrics)
    # Only a class that the model never predicts goes without a share.
    classes = sum(
        METRICS[claim.metric].per_class and bool(claim.share or claim.observed not in (None, 1))
        for claim in singles
    )

    def largest(claim: Claim | Family) -> Fraction:
        metric, whole = METRICS[claim.metric], for_metrics / max(len(metrics), 1)
        if isinstance(claim, Family):
            return whole * FOR_BINS if claim.rule == _BINS else band / 2
        if claim.metric in aimed:
            return aimed[claim.metric] / (max(classes, 1) if claim.slice else 1)
        if claim.metric not in metrics:
            return _for_rate(certificate, claim, 1 - band - for_metrics)
        return whole * metric.own_part / (max(classes, 1) if metric.per_class else 1)

    return largest


def _for_rate(certificate: "Certificate", claim: Claim, for_both: Fraction) -> Fraction:
    """The target takes no more than it needs, and the other rate gets the rest."""
    point, runs = certificate.record.operating_point, certificate.attempts
    assert point is not None
    if any(
        "candidates" in single.evidence and "total" in single.evidence
        for single in certificate.singles
    ):
        # A group can hold both classes, so their sizes may not decide the split.
        is_target = claim.metric == point.rate
        return for_both * (_FOR_TARGET_IN_GROUPS if is_target else 1 - _FOR_TARGET_IN_GROUPS)
    if claim.metric != point.rate:
        return for_both - certificate.claim(point.rate).share * runs
    less = claim.share - _TARGET_STEP / runs
    if less > 0 and claim.proved_at(certificate.delta, less).lower > point.level:
        return less * runs
    return for_both * _MOST_FOR_TARGET


class AuditShares(NamedTuple):
    """The parts of an audit's delta. Each is divided equally among its metrics and models."""

    overall: Fraction
    slices: Fraction = _NOTHING
    pairs: Fraction = _NOTHING
    differences: Fraction = _NOTHING
    sliced_differences: Fraction = _NOTHING
    gaps: Fraction = _NOTHING


def audit_shares(
    *, slices: bool, pairs: bool = False, baseline: bool = False, gaps: bool = False
) -> AuditShares:
    """Who compares with a baseline wants the differences, so those take nearly all of delta."""
    if gaps:
        whole = audit_shares(slices=slices, pairs=pairs, baseline=baseline)
        return whole._replace(slices=whole.slices / 2, gaps=whole.slices / 2)
    if baseline and slices:
        return AuditShares(_TENTH / 2, _TENTH / 2, _NOTHING, 1 - _TENTH - _QUARTER, _QUARTER)
    if baseline:
        return AuditShares(_TENTH, differences=1 - _TENTH)
    for_pairs = _QUARTER * pairs
    for_slices = (_HALF - for_pairs) * slices
    return AuditShares(1 - for_pairs - for_slices, for_slices, for_pairs)


class AuditPlan:
    """Each of the `audit_shares` goes equally to its metrics, and then to their models."""

    def __init__(self, certificate: "Certificate") -> None:
        self.record = record = certificate.record_as(AuditRecord)
        request = record.request
        self.models = max(len(certificate.models), _columns_named(request))
        slicings = [f.slicing for f in certificate.families if f.slicing and f.is_on_slices]
        self.columns = max((len(slicing.columns) for slicing in slicings), default=0)
        has_pairs = any(family.rule == _PAIRS for family in certificate.families)
        self.shares = audit_shares(
            slices=bool(slicings or request.slices),
            pairs=has_pairs or (request.compare and self.models > 1),
            baseline=record.baseline is not None,
            gaps=bool(record.references),
        )
        names = record.asked_metrics | {claim.metric for claim in certificate.claims_and_families}
        self.own = [each for each in (askable() | NUMERIC_METRICS).values() if each.name in names]
        sliceable = [metric for metric in self.own if not metric.per_class]
        self.sliced = [ERROR] if record.references is None else sliceable
        self.differences = sum(bool(metric.difference) for metric in self.own)
        self.sliced_differences = sum(bool(metric.difference) for metric in sliceable)
        self.levels = Counter((c.metric, c.model, *c.slice) for c in certificate.singles)

    def __call__(self, claim: Claim | Family) -> Fraction:
        return self._of_single(claim) if isinstance(claim, Claim) else self._of_family(claim)

    def _of_single(self, claim: Claim) -> Fraction:
        metric, record = METRICS[claim.metric], self.record
        levels = self.levels[(claim.metric, claim.model, *claim.slice)]
        if metric.gap_in:
            part = part_of_level(levels, claim.n, record.groups, claim.evidence.get("most_levels"))
            kinds = sum(len(each.gaps) for each in self.sliced) * len(record.references or ())
            return self.shares.gaps * part / max(kinds * self.models, 1)
        if claim.slice:
            parts = len(self.sliced) * self.models * self.columns * levels
            return self.shares.slices / max(parts, 1)
        whole = self._of_metric(metric, on_slices=False) * metric.own_part
        return whole / self._models_with(metric)

    def _of_family(self, family: Family) -> Fraction:
        metric, record = METRICS[family.metric], self.record
        request, whole = record.request, self._of_metric(metric, on_slices=family.is_on_slices)
        if family.rule == _BINS:
            return whole * FOR_BINS * len(family.models) / self.models
        if len(family.models) < self._models_with(metric):
            return _NOTHING
        if family.rule == _PAIRS:
            # Losses that are given could have been whole or fractions, and each has its own test.
            given = request.losses or request.correct or record.fractional or record.measures
            return self.shares.pairs / (2 if given and not record.groups else 1)
        if family.rule == "cell-size/1":
            whole *= part_of_cap(family.settings.get("cap"))
        return whole * _has_even_weights(family, request.depth)

    def _of_metric(self, metric: Metric, *, on_slices: bool) -> Fraction:
        if metric.base and on_slices:
            return self.shares.sliced_differences / max(self.sliced_differences, 1)
        if metric.base:
            return self.shares.differences / max(self.differences, 1)
        if on_slices:
            return self.shares.slices / max(len(self.sliced), 1)
        return self.shares.overall / max(len(self.own), 1)

    def _models_with(self, metric: Metric) -> int:
        """The baseline has no difference from itself."""
        return max(self.models - bool(metric.base), 1)


def _columns_named(request: AuditRequest) -> int:
    """The least number of models in the request. A pattern may stand for any number."""
    names = [*(request.predictions or request.scores), *request.losses, *request.correct]
    return len({name.strip().casefold() for name in names if not set(name) & set("*?[")})


def part_of_cap(cap: int | None) -> Fraction:
    """With groups, the cap 4^j on the slices that one may meet has the part 1 / ((j+1)(j+2))."""
    if not isinstance(cap, int):
        return _NOTHING
    power = (cap - 1).bit_length() // 2
    return Fraction(cap == 4**power, (power + 1) * (power + 2))


def cap_for(slices: int) -> int:
    """The least cap that lets one group meet this many slices."""
    return next(4**power for power in range(slices) if 4**power >= slices)


def part_of_level(levels: int, n: int, groups: int | None, cap: int | None) -> Fraction:
    """The part of a column's share for a single claim on one of ``levels``, with ``n`` units.

    Equal parts are proved only if each group lies at one level. Else they go by size.
    """
    if not groups:
        return Fraction(1, levels)
    part = part_of_cap(cap)
    return part / levels if cap == 1 or not part else part * n / (groups * (cap or 1))


def _has_even_weights(family: Family, depth_asked: int) -> bool:
    """Each depth has an equal part, which its combinations of columns divide equally."""
    assert family.slicing is not None
    columns, sizes = len(family.slicing.columns), list(map(len, family.slicing.partitions))
    depth = max([min(depth_asked, columns), *sizes])
    return all(
        weight * depth * math.comb(columns, size) <= 1
        for weight, size in zip(family.slicing.weights, sizes, strict=True)
    )


def monitor(certificate: "Certificate") -> Plan:
    """Restart j has the share 1 / ((j+1)(j+2)) of its metric's part, and half for each side."""
    metrics = len(watched(certificate))

    def largest(claim: Claim | Family) -> Fraction:
        restart, offset = divmod(int(claim.evidence["start"]), _ROWS_BETWEEN_RESTARTS)
        if offset or restart < 0:
            return _NOTHING
        parts = metrics * (1 if claim.side == "both" else 2)
        return Fraction(1, (restart + 1) * (restart + 2) * parts)

    return largest
