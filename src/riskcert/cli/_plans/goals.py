"""Which goal the options of ``riskcert plan`` name."""

from typing import Any

from riskcert.certificate.aims import flag
from riskcert.certificate.metrics import askable
from riskcert.cli._plans import Answer, rates
from riskcert.cli._plans.comparison import for_comparison
from riskcert.cli._plans.decision import for_decision
from riskcert.cli._plans.metrics import for_metric

# Each metric that has a plan, by its option. --cost means a matrix in the other commands.
_METRICS = {f"mean_{m.name}" if m.needs_costs else m.name: m for m in askable().values() if m.plan}
# The further options that each goal takes.
_TAKES: dict[str, tuple[str, ...]] = {
    **{name: ("expected", *m.plan.guesses, "power") for name, m in _METRICS.items() if m.plan},
    "variables": ("bound",),
    "margin": ("disagreement", "sd", "worse_by", "comparisons", "slices", "power", "range"),
    "sensitivity": ("prevalence", "expected_error", "power"),
    "specificity": ("prevalence", "expected_error", "power"),
    "bound": ("expected_error", "power"),
}


def answer_to(options: dict[str, Any], defaults: dict[str, Any]) -> Answer:
    goal = _goal([name for name in defaults if options[name] != defaults[name]])
    level, further = options[goal], {name: options[name] for name in (*_TAKES[goal], "delta")}
    if goal in _METRICS:
        return for_metric(_METRICS[goal], level, **further)
    if goal == "variables":
        return for_decision(variables=level, **further)
    if goal == "margin":
        return for_comparison(margin=level, **further)
    if goal == "bound":
        return rates.for_bound(level, **further)
    return rates.for_rate(goal, level, **further)


def _goal(given: list[str]) -> str:
    """Find the one goal among the options, and refuse those that do not go with it."""
    if (goal := next((name for name in _TAKES if name in given), None)) is None:
        raise ValueError(
            "Give either --bound, or --sensitivity together with --prevalence, or --margin, or "
            "another goal that --help lists."
        )
    for name in given:
        if name in (goal, *_TAKES[goal], "delta", "json"):
            continue
        if name in _TAKES:
            raise ValueError(f"Plan one goal at a time: {flag(goal)} or {flag(name)}.")
        owners = " or ".join(flag(other) for other in _TAKES if name in _TAKES[other])
        raise ValueError(
            f"A plan for {flag(goal)} takes no {flag(name)}, which goes with {owners}."
        )
    return goal
