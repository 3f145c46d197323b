"""What a user states beside the claims: a cost matrix, a prevalence, and the sides to bound."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from msgspec import Struct

from riskcert.certificate.claim import Claim
from riskcert.certificate.metrics import AT_A_PREVALENCE, COST, METRICS, Metric
from riskcert.certificate.plain import Number, Probability

# For each true label, the cost of each predicted one.
Costs = Mapping[str, Mapping[str, Number]]

_LEAST_PREVALENCE = 1e-9


class Terms(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The cost matrix by true and then predicted label, a stated prevalence, and the sides."""

    cost: Costs | None = None
    prevalence: Probability | None = None
    two_sided: bool = False

    @staticmethod
    def of(settings: Any) -> "Terms":
        """From a request, or anything else with these attributes."""
        terms = Terms(**{name: getattr(settings, name) for name in Terms.__struct_fields__})
        # A record leaves out a default only if it is the very same object.
        return NO_TERMS if terms == NO_TERMS else terms

    @property
    def highest_cost(self) -> float:
        return max((cost for row in (self.cost or {}).values() for cost in row.values()), default=1)

    def scale(self, metric: Metric) -> dict[str, float]:
        """The evidence that puts a claim on the cost into the user's units."""
        return {str(metric.scale): self.highest_cost} if metric.needs_costs else {}

    def at_prevalence(self, metric: Metric) -> bool:
        return self.prevalence is not None and metric.name in AT_A_PREVALENCE

    def from_counts(self, metric: Metric) -> bool:
        """Whether a metric is put together from counts in several classes."""
        return metric.from_counts or self.at_prevalence(metric)

    def bounds_both_sides(self, metric: Metric) -> bool:
        return self.two_sided and not metric.per_class

    def on_asked_sides(self, claim: Claim, delta: float) -> Claim:
        if claim.side == "both" or not self.bounds_both_sides(METRICS[claim.metric]):
            return claim
        return replace(claim, side="both").proved_at(delta, claim.share)

    def check(self, metrics: Sequence[Metric]) -> None:
        """Refuse terms that do not fit the claims."""
        if self.cost is None and any(metric.needs_costs for metric in metrics):
            raise ValueError("The claim cost needs a cost matrix: --cost FILE (cost= in Python).")
        if self.two_sided and not any(map(self.bounds_both_sides, metrics)):
            raise ValueError(
                "The claim per_class is bounded from above only. Leave out --two-sided (two_sided= "
                "in Python), or claim the sensitivity and specificity."
            )
        if (share := self.prevalence) is None:
            return
        if not isinstance(share, Real) or not _LEAST_PREVALENCE <= float(share) < 1:
            raise ValueError(
                "The prevalence is the share of positives, between 0 and 1 as in 0.02; "
                f"got {share!r}."
            )
        for metric in metrics:
            if metric.per_class or (metric.depends_on_mix and not self.at_prevalence(metric)):
                raise ValueError(
                    f"The claim {metric.asked_as or metric.name} is not bounded at a stated "
                    f"prevalence. These are: {', '.join(AT_A_PREVALENCE)}. The sensitivity, "
                    "specificity, balanced_accuracy, auc and likelihood ratios hold at any."
                )

    def check_grouped(self, metrics: Sequence[Metric], is_sliced: bool = False) -> None:
        """Refuse the claims that have no proof for groups."""
        for metric in metrics:
            if metric.of_pairs and not (metric.of_groups or self.at_prevalence(metric)):
                raise ValueError(
                    f"With groups, the claim {metric.name} is bounded only at a stated prevalence. "
                    "Claim the balanced_accuracy, sensitivity, precision, per_class or cost, which "
                    "count each group once, or keep one random row of each group."
                )
        if is_sliced and (unproved := [metric.name for metric in metrics if metric.from_counts]):
            raise ValueError(
                f"With groups, the claim {unproved[0]} is not bounded in slices. Slice the "
                "sensitivity and specificity, or audit one slice at a time with --where."
            )


NO_TERMS = Terms()


def with_cost(claims: Any, cost: Any) -> Any:
    """Whoever gives a cost matrix asks for the cost."""
    names = [claims] if isinstance(claims, str) else list(claims or ())
    return claims if cost is None or COST.name in names else (*names, COST.name)
