"""What an audit proves about each model against its baseline, read from the certificate alone.

The intervals do not depend on the margin, so any margin may be applied to them afterwards.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import METRICS
from riskcert.certificate.numeric import Measures
from riskcert.report.settling import rows_to_settle
from riskcert.report.units import Units

Verdict = Literal["better", "no worse", "undecided", "worse"]
# From the most to the least welcome.
VERDICTS: tuple[Verdict, ...] = ("better", "no worse", "undecided", "worse")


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
        if self.verdict != "undecided" or not self.claim.n:
            return None
        return rows_to_settle(self.claim, self._scaled_margin)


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


def differences(certificate: Certificate) -> list[Claim]:
    """The claims on a difference from the baseline, on all rows."""
    return [claim for claim in certificate.singles if METRICS[claim.metric].base]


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
    if (baseline := certificate.record.baseline) is None:
        raise ValueError(
            "This certificate has no baseline to compare with. Audit with --baseline NAME "
            "(baseline= in Python)."
        )
    units = Units.of(certificate)
    margin = (certificate.record.request.margin or 0.0) if margin is None else margin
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
    verdicts = tuple(compare_claim(claim, units, margin) for claim in claims)
    asked = certificate.record.asked_metrics or {m.name for m in metrics if m.compared is m}
    return Comparisons(
        baseline=baseline,
        margin=margin,
        verdicts=verdicts,
        asked=tuple(name for name in METRICS if name in asked),
        failing=tuple(each for each in verdicts if each.metric in asked and not each.passed),
        uncompared=tuple(sorted(asked - {each.metric for each in verdicts})),
    )


def compare_claim(claim: Claim, units: Units, margin: float) -> Comparison:
    shown, rises = units.convert(claim), units.higher_is_better(claim.metric)
    least, most = (-shown.upper, -shown.lower) if rises else (shown.lower, shown.upper)
    verdict: Verdict = "worse" if least > margin else "undecided"
    if most <= margin:
        verdict = "better" if most < 0 else "no worse"
    return Comparison(
        model=str(claim.model),
        metric=METRICS[claim.metric].compared.name,
        slice=dict(claim.slice),
        verdict=verdict,
        lower=shown.lower,
        observed=shown.observed,
        upper=shown.upper,
        higher_is_better=rises,
        claim=claim,
        _scaled_margin=margin / units.for_metric(claim.metric).width,
    )
