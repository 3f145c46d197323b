"""One statement about one model, with all that is needed to recompute it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Self

from riskcert.certificate.errors import CertificateError, FormatError
from riskcert.certificate.interval import agrees, interval
from riskcert.certificate.metrics import Side, find_metric
from riskcert.certificate.plain import plain
from riskcert.certificate.shares import WHOLE, check_delta, check_share, delta_for
from riskcert.certificate.theorems import find_theorem
from riskcert.certificate.theorems.held_out import THRESHOLD


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """``lower <= metric <= upper``, except with probability ``delta``.

    Attributes
    ----------
    observed
        The metric on the ``n`` rows (or groups) behind the claim, or None if none measures it.
    share
        The exact part of the certificate's delta that this claim spends.
    side
        Which of the two bounds is claimed. The other is the end of the metric's range.
    slice
        The rows that the claim is about, as column to level. Empty for all rows.
    """

    metric: str
    lower: float
    upper: float
    observed: float | None
    n: int
    delta: float
    share: Fraction
    side: Side
    theorem: str
    evidence: Mapping[str, Any]
    model: str | None
    slice: Mapping[str, str]
    # What a file of 0.1.0 has in place of ``observed``. Model files hold a digest that covers it.
    _stored_observed: float | None = field(default=None, repr=False, compare=False)

    @classmethod
    def prove(
        cls,
        metric: str,
        theorem: str,
        evidence: Mapping[str, Any],
        *,
        delta: float,
        share: Fraction = WHOLE,
        side: Side | None = None,
        model: str | None = None,
        slice: Mapping[str, str] | None = None,
    ) -> Self:
        """Turn evidence into a claim that spends ``share`` of the certificate's ``delta``.

        By default the claimed side is the one that says how bad the metric can be.
        """
        check_share(share)
        entry, kind = find_theorem(theorem), find_metric(metric)
        side = side or kind.guarded_side
        evidence = plain(dict(evidence))
        arguments = entry.checked_arguments(evidence)
        spent = delta_for(check_delta(delta), share)
        n, loss = entry.size(**arguments), entry.observed_in(evidence)
        if loss is not None and not 0 <= loss <= 1 + 1e-9:
            raise ValueError(f"The evidence gives a mean loss of {loss}, outside 0 to 1.")
        bound = entry.upper if n and spent else lambda **_: 1.0
        lower, upper = interval(metric, side, entry, arguments, spent, bound)
        scale, observed = kind.scale_in(evidence), observed_metric(metric, loss)
        return cls(
            metric=metric,
            lower=float(lower) * scale,
            upper=float(upper) * scale,
            observed=observed and observed * scale,
            n=n,
            delta=spent,
            share=share,
            side=side,
            theorem=theorem,
            evidence=evidence,
            model=model,
            slice=dict(slice or {}),
        )

    def proved_at(self, delta: float, share: Fraction) -> Self:
        """The claim that the same evidence gives for this share of this delta."""
        return self.prove(
            self.metric,
            self.theorem,
            self.evidence,
            delta=delta,
            share=share,
            side=self.side,
            model=self.model,
            slice=self.slice,
        )

    @property
    def name(self) -> str:
        """The claim's subject in a few words, for messages."""
        where = " and ".join(f"{column} = {level!r}" for column, level in self.slice.items())
        of_model = "" if self.model is None else f" of {self.model!r}"
        return f"{self.metric.replace('_', ' ')}{of_model}" + (f" where {where}" if where else "")

    def verify(self, delta: float) -> None:
        """Recompute the claim, given the certificate's delta."""
        try:
            if "missed" in self.evidence and self.theorem != THRESHOLD.name:
                raise ValueError(f"{self.theorem} has no planned count of errors.")
            proven = self.proved_at(delta, self.share)
        except FormatError:
            raise
        except (ValueError, ArithmeticError) as error:
            raise CertificateError(f"The claim on {self.name} has bad evidence. {error}") from error
        if (fault := self._departure_from(proven)) is not None:
            raise CertificateError(f"The claim on {self.name} {fault}.")

    def _departure_from(self, proven: "Claim") -> str | None:
        if self.delta != proven.delta:
            return f"states delta {self.delta}, but its share {self.share} is {proven.delta}"
        if self.n != proven.n:
            return f"states n = {self.n}, but its evidence counts {proven.n}"
        if not _same_rate(self.observed, proven.observed):
            return f"states {self.observed} as observed, but its evidence gives {proven.observed}"
        scale = find_metric(self.metric).scale_in(proven.evidence)
        stated, needed = ((each.lower / scale, each.upper / scale) for each in (self, proven))
        if not agrees(self.metric, stated, needed):
            return (
                f"states [{self.lower}, {self.upper}], but {self.theorem} gives "
                f"[{proven.lower}, {proven.upper}] on its evidence"
            )
        return None


def with_true_observed(claim: Claim) -> Claim:
    """Correct a cut-off's rate, which 0.1.0 stored as if all the planned misses had occurred."""
    if claim.theorem != THRESHOLD.name:
        return claim
    try:
        planned = THRESHOLD.observed(**THRESHOLD.checked_arguments(claim.evidence))
        seen = THRESHOLD.observed_in(claim.evidence)
    except ValueError:
        return claim  # Verifying names the fault.
    if seen == planned or claim.observed != observed_metric(claim.metric, planned):
        return claim
    true = observed_metric(claim.metric, seen)
    return replace(claim, observed=true, _stored_observed=claim.observed)


def observed_metric(metric: str, loss: float | None) -> float | None:
    if loss is None:
        return None
    # Rounding makes 1 - 9/10 read as 0.1. No bound depends on this value.
    value = find_metric(metric).value(float(loss))
    return None if value == math.inf else value if value == loss else round(value, 15)


def _same_rate(first: float | None, second: float | None) -> bool:
    if first is None or second is None:
        return first is second
    return math.isclose(first, second, rel_tol=1e-9, abs_tol=1e-14)
