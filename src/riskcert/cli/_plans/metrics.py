"""The test rows for a claim on a metric that has a plan of its own."""

from typing import Any

from riskcert.certificate.aims import flag
from riskcert.certificate.metrics import Metric
from riskcert.certificate.shares import check_delta
from riskcert.cli._plans import Answer
from riskcert.report.text.numbers import as_given, confidence, counted


def for_metric(
    metric: Metric, bound: float, power: float, delta: float, **given: float | None
) -> Answer:
    """``given`` has the expected value and the plan's other guesses, or None for each."""
    assert metric.plan is not None
    guesses: dict[str, Any] = {
        name: metric.plan.guesses.get(name) if value is None else value
        for name, value in given.items()
    }
    if None in guesses.values():
        further = [f", and {flag(name)}" for name, own in metric.plan.guesses.items() if not own]
        raise ValueError(
            f"A plan for the {metric.short_title or metric.title} takes --expected, your guess of "
            f"its true value{''.join(further)}."
        )
    rows = metric.plan.rows(bound, **guesses, power=power, delta=check_delta(delta))
    shown = guesses | {"prevalence": as_given(guesses.get("prevalence", 0))}
    request = {metric.name: bound, **guesses, "power": power, "delta": delta}
    return Answer(
        {"rows": rows, "power": power, "request": request},
        [
            f"About {counted(rows, 'test row')} can prove that the {metric.title} is at "
            f"{'least' if metric.is_rate else 'most'} {bound:g}, with {confidence(delta)} "
            "confidence.",
            f"That is an estimate, for a chance of {as_given(power)} if its true value is "
            f"{guesses['expected']:g}{metric.plan.supposes.format(**shown)}.",
            "It is for one claim on one model: for more, divide --delta among them. "
            + "With groups, it counts those. " * metric.needs_scores
            + "Fix the number before you look at any result.",
        ],
    )
