"""Theorems for a decision that was solved on sampled scenarios.

Its loss on a scenario is 1 if it breaks a constraint by more than a fixed tolerance.
"""

from riskcert import bounds
from riskcert.certificate.theorems.base import COUNT, Theorem
from riskcert.certificate.theorems.schemes import PREFERENT

INDEPENDENT_SCENARIOS = "The scenarios are independent draws from the same source as future ones."
_FIXED_PROBLEM = (
    "The problem, the tolerance and the other options were fixed before the scenarios were seen, "
    "and a scenario's violation depends on that scenario and the decision alone."
)
EXACT_SOLVER = (
    "The objective reads no scenario, every scenario is a hard constraint, and every subset of "
    "the scenarios has a unique global optimum, which the solver finds exactly."
)
_ROOT = "the bound is the p above k / {n} at which {delta} * P(B > k) = {n} * p * P(B = k)."

ANY_SOLVER = Theorem(
    name="scenario-picks/1",
    title="Bound for a decision by any solver",
    statement=(
        "Of {n} scenarios, {kept} were kept because an earlier decision broke them, and the last "
        "decision breaks {errors} of the others. With k their sum and B a Binomial({n}, p) count, "
        + _ROOT
    ),
    assumptions=(
        INDEPENDENT_SCENARIOS,
        _FIXED_PROBLEM,
        "The solver is a deterministic function of the scenarios that it is handed, and reads no "
        "others.",
    ),
    source="Paccagnan, Campi and Garatti, 2023; Campi and Garatti, 2023",
    fields=PREFERENT.fields,
    upper=PREFERENT.upper,
    observed=PREFERENT.observed,
    metrics=("error",),
)


def _support(n: int, kept: int, delta: float) -> float:
    return bounds.preferent(n, kept, delta)


SUPPORT = Theorem(
    name="scenario-support/1",
    title="Bound for an exact optimum, from its support scenarios",
    statement=(
        "Of {n} scenarios, k = {kept} alone give the same decision. With B a Binomial({n}, p) "
        "count, " + _ROOT
    ),
    assumptions=(INDEPENDENT_SCENARIOS, _FIXED_PROBLEM, EXACT_SOLVER),
    source="Campi and Garatti, 2023",
    fields={"n": COUNT, "kept": COUNT},
    upper=_support,
    observed=lambda n, kept: PREFERENT.observed(n=n, kept=kept, errors=0),
    metrics=("error",),
)

THEOREMS = (ANY_SOLVER, SUPPORT)
