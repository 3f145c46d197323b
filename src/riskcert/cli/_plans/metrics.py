"""The test rows for a claim on a metric that has a plan of its own."""

from riskcert.certificate.aims import flag
from riskcert.certificate.metrics import Metric
from riskcert.certificate.shares import check_delta
from riskcert.cli._plans import Answer
from riskcert.report.text.numbers import as_given, confidence, counted


def for_metric(
    metric: Metric, bound: float, given: dict[str, float], power: float, delta: float
) -> Answer:
    """``given`` has the further options that the user set."""
    assert metric.plan is not None
    defaults = {"expected": None, **metric.plan.guesses}
    guesses = {name: value for name, value in (defaults | given).items() if value is not None}
    subject = f"A plan for the {metric.short_title or metric.title}"
    if stray := [flag(name) for name in guesses if name not in defaults]:
        raise ValueError(f"{subject} takes no {stray[0]}; leave it out.")
    if guesses.keys() != defaults.keys():
        further = [f", and {flag(name)}" for name, own in metric.plan.guesses.items() if not own]
        raise ValueError(
            f"{subject} takes --expected, your guess of its true value{''.join(further)}."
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
