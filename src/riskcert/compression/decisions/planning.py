"""How many scenarios a convex program needs."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from riskcert import bounds
from riskcert._util.arguments import whole_number
from riskcert.certificate.shares import check_delta

PILOT = 0.25
"""The share of the scenarios that `certify_decision` sets apart by default."""
_MOST_SCENARIOS = 10**12


@dataclass(frozen=True)
class DecisionPlan:
    """Numbers of scenarios.

    Attributes
    ----------
    scenarios
        Enough for the exact optimum to meet the bound, by Campi and Garatti's theorem of 2008.
    assume_exact
        Enough for the certificate of ``assume_exact=True``, which does not know the program's size.
    any_solver
        An estimate for the default route: enough if it keeps one scenario for each variable.
    """

    scenarios: int
    assume_exact: int
    any_solver: int


def plan_decision(bound: float, variables: int, delta: float = 0.05) -> DecisionPlan:
    """Size a feasible convex program with a unique optimum, for a violation rate of ``bound``."""
    variables, delta = whole_number(variables, "variables", 1), check_delta(delta)
    if not 0 < bound < 1:
        raise ValueError(f"bound must lie strictly between 0 and 1, such as 0.01; got {bound!r}.")

    def fewest(upper: Callable[[int, int, float], float]) -> int:
        if variables >= _MOST_SCENARIOS or upper(_MOST_SCENARIOS, variables, delta) > bound:
            raise ValueError(
                f"That takes over {_MOST_SCENARIOS:,} scenarios. Allow a larger bound."
            )
        sizes = range(variables, _MOST_SCENARIOS)
        return variables + bisect_left(
            sizes, True, key=lambda n: upper(n, variables, delta) <= bound
        )

    certifying = fewest(bounds.preferent)
    return DecisionPlan(fewest(bounds.scenario), certifying, math.ceil(certifying / (1 - PILOT)))
