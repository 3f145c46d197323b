"""The mean cost of an answer, by the user's cost matrix."""

import math
from typing import Any

from riskcert import bounds
from riskcert.certificate.metrics.answers import Floats, cost
from riskcert.certificate.metrics.base import Metric
from riskcert.certificate.metrics.deciding import DecisionRule
from riskcert.certificate.metrics.planning import Plan


class _LeastCost(DecisionRule):
    def losses(self, answers: Any) -> Floats:
        return self.costs


def _rows(bound: float, expected: float, highest_cost: float, power: float, delta: float) -> int:
    """For the costs that vary most: each answer is free, or costs the highest."""
    if not 0 <= expected < bound < highest_cost < math.inf:
        raise ValueError(
            "The bound on the cost must lie between the expected and the highest cost, as in "
            "--mean-cost 0.8 --expected 0.5 --highest-cost 10."
        )
    return bounds.plan_bound(bound / highest_cost, expected / highest_cost, power, delta).rows


COST = Metric(
    "cost",
    "cost",
    "the mean cost of an answer",
    cost,
    loss_in_words="A loss is an answer's cost over the highest one, {highest}.",
    scale="highest_cost",
    depends_on_mix=True,
    decision_rule=_LeastCost,
    plan=Plan(
        _rows,
        {"highest_cost": None},
        ", and each answer costs 0 or {highest_cost:g}. Costs in between need fewer rows",
    ),
)
