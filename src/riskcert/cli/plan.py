"""``riskcert plan``: how many rows a guarantee needs."""

from dataclasses import asdict
from typing import Any

from riskcert import bounds
from riskcert.cli.options import Delta, Json
from riskcert.cli.output import print_json
from riskcert.cli.terminal import say_sentences
from riskcert.report.numbers import confidence, counted, percent_down

# With no error rate given, the plan is also shown for these parts of the allowed one.
_TYPICAL_PARTS = (0.25, 0.5, 0.75)


def plan(
    *,
    bound: float | None = None,
    sensitivity: float | None = None,
    prevalence: float | None = None,
    expected_error: float = 0.0,
    power: float = 0.8,
    delta: Delta = 0.05,
    json: Json = False,
) -> int:
    """Say how many test rows a guarantee needs.

    Parameters
    ----------
    bound
        The error bound to certify, such as 0.05.
    sensitivity
        The sensitivity to guarantee, such as 0.9.
    prevalence
        The share of rows that are positive; goes with --sensitivity.
    expected_error
        The model's true error rate, as you guess it. With --sensitivity: its miss rate.
    power
        The wanted chance that the study reaches its goal.
    """
    asked: dict[str, Any] = {"expected_error": expected_error, "power": power, "delta": delta}
    result: bounds.Plan | bounds.SensitivityPlan
    if bound is not None and sensitivity is None and prevalence is None:
        asked = {"bound": bound, **asked}
        result = bounds.plan_bound(**asked)
        sentences = _bound_sentences(result, **asked)
    elif bound is None and sensitivity is not None and prevalence is not None:
        asked = {"sensitivity": sensitivity, "prevalence": prevalence, **asked}
        result = bounds.plan_sensitivity(**asked)
        sentences = _sensitivity_sentences(result, **asked)
    else:
        raise ValueError("Give either --bound, or --sensitivity together with --prevalence.")
    if json:
        print_json({**asdict(result), "request": asked})
    else:
        say_sentences(sentences)
    return 0


def _bound_sentences(
    result: bounds.Plan, bound: float, expected_error: float, power: float, delta: float
) -> list[str]:
    goal = (
        f"{counted(result.rows, 'test row')} can certify an error of at most {_given(bound)} "
        f"with {confidence(delta)} confidence"
    )
    if expected_error == 0:
        return [
            f"{goal}, if the model gets none of them wrong.",
            f"A model that makes errors needs more, to succeed with probability {_given(power)} "
            "(set --expected-error):",
            *(
                f"  true error {_given(bound * part)}: "
                + counted(bounds.plan_bound(bound, bound * part, power, delta).rows, "row")
                for part in _TYPICAL_PARTS
            ),
        ]
    sentences = [
        f"{goal}, if the model gets at most {result.allowed_errors:,} of them wrong.",
        f"With a true error of {_given(expected_error)} the chance of that is "
        f"{percent_down(result.power)}, and no larger test set falls below {_given(power)}.",
    ]
    if result.fewest_rows < result.rows:
        sentences.append(
            f"Exactly {result.fewest_rows:,} rows would also do, but some sizes between the two "
            "fall short, since errors come in whole numbers."
        )
    return [*sentences, "Fix the number of rows before you look at any result."]


def _sensitivity_sentences(
    result: bounds.SensitivityPlan,
    sensitivity: float,
    prevalence: float,
    expected_error: float,
    power: float,
    delta: float,
) -> list[str]:
    sentences = [
        f"{counted(result.rows, 'test row')} can guarantee a sensitivity of "
        f"{_given(sensitivity)} with {confidence(delta)} confidence, if {_given(prevalence)} of "
        f"rows are positive. The chance of success is at least {_given(power)}.",
        f"That takes {counted(result.positives, 'positive row')}, of which "
        f"{result.allowed_misses:,} may be missed.",
    ]
    if expected_error == 0:
        sentences.append(
            "With so few, the threshold lies at the lowest positive score. More positive rows "
            "let it rise, which improves the specificity."
        )
    return sentences


def _given(rate: float) -> str:
    return f"{rate * 100:.10g}%"
