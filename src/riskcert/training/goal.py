"""What is to be certified, and how delta is shared, all settled before any row is read."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from msgspec.structs import asdict

from riskcert.auditing.threshold.plan import Target
from riskcert.certificate.aims import Aim, flag
from riskcert.certificate.metrics import CUT_OFF_RATES, Metric, askable, asked_metrics
from riskcert.certificate.terms import NO_TERMS, Terms

# With a threshold the two rates are the point, so the ROC band and all other claims get little.
BAND_SHARE = Fraction(1, 100)
_SIDE_SHARE = Fraction(1, 25)


@dataclass(frozen=True, kw_only=True)
class Goal:
    """The claims asked for, and any rate or level that a threshold or a set must guarantee."""

    delta: float
    claims: tuple[str, ...] = ("error",)
    positive: Any = None
    target: Target | None = None
    aim: Aim | None = None
    # Whether the certifying rows are a later period.
    later: bool = False
    terms: Terms = NO_TERMS

    @property
    def shares(self) -> dict[Metric, Fraction]:
        """The share of delta for each metric, but for those that a target or an aim brings."""
        metrics = asked_metrics(self.claims)
        if self.target is None and self.aim is None:
            return dict.fromkeys(metrics, Fraction(1, len(metrics)))
        brought = self.aim.shares if self.aim else CUT_OFF_RATES
        others = [metric for metric in metrics if metric.name not in brought]
        return {metric: _SIDE_SHARE / len(others) for metric in others}

    @property
    def threshold_share(self) -> Fraction:
        """What is left for the two rates, which a threshold always claims."""
        return 1 - BAND_SHARE - sum(self.shares.values(), Fraction(0))

    @property
    def request(self) -> dict[str, Any]:
        """The fields of the recorded request that state this goal."""
        rates = asdict(self.terms)
        if self.target:
            rates[self.target.rate] = self.target.level
        if self.aim:
            rates[self.aim.option] = self.aim.level
        return {"claims": self.claims, "positive": self.positive, "delta": self.delta, **rates}

    def planned_split(self, units: int) -> int | None:
        """How many units to train on, if that takes no look at the learning curve."""
        return max(1, units // 2) if self.aim else None

    def allow_only(self, is_proved: Callable[[Metric], bool], method: str) -> None:
        """Refuse what this method has no proof for."""
        unproved = [
            name
            for name in self.claims
            if not is_proved(metric := askable()[name])
            or metric.needs_scores
            or metric.from_counts
            or metric.guarded_side == "both"
        ]
        if self.aim is not None:
            lack = f"has no proof for {flag(self.aim.option)} ({self.aim.option}= in Python)"
        elif self.target is not None:
            lack = f"cannot guarantee a {self.target.rate} by a threshold"
        elif self.terms != NO_TERMS:
            lack = "has no proof for a cost, a stated prevalence or a second side"
        elif unproved:
            lack = f"has no proof for the claim {unproved[0]}"
        else:
            return
        raise ValueError(f'The method "{method}" {lack}. Use the method "holdout".')
