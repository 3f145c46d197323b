"""The test rows for a bound on the error, or for a guaranteed sensitivity or specificity."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain

from riskcert import bounds
from riskcert.cli._plans import Answer
from riskcert.report.text.numbers import as_given, confidence, counted, percent_down

# With no error rate given, the plan is also shown for these parts of the allowed one.
_TYPICAL_PARTS = (0.25, 0.5, 0.75)
# Rows of a table for each test row. With too few rows to measure a learning curve, certify tests
# on 45% of them, or on 55% for a threshold; with more it weighs the split against the bound.
_TABLE_FOR_BOUND, _TABLE_FOR_SENSITIVITY = 2.5, 2
_WORDS_OF_RATE = {
    "sensitivity": ("positive", "missed", "lowest", "rise", "specificity"),
    "specificity": ("negative", "flagged", "highest", "fall", "sensitivity"),
}


def for_bound(bound: float, expected_error: float, power: float, delta: float) -> Answer:
    asked = {"bound": bound, "expected_error": expected_error, "power": power, "delta": delta}
    result = bounds.plan_bound(**asked)
    table_rows = math.ceil(_TABLE_FOR_BOUND * result.rows)
    return Answer(
        {**asdict(result), "table_rows": table_rows, "request": asked},
        chain(_bound_sentences(result, **asked), [_table_guide(result.rows, table_rows)]),
    )


def for_rate(rate: str, level: float, prevalence: float | None, **guesses: float) -> Answer:
    """A specificity is the sensitivity for the negative rows."""
    example = f"as in --{rate} 0.9 --prevalence 0.15"
    if prevalence is None:
        raise ValueError(f"--{rate} needs --prevalence, the share of positive rows, {example}.")
    if not (0 < level < 1 and 0 < prevalence < 1):
        raise ValueError(f"Both rates must be above 0 and below 1, {example}; 90% is 0.9.")
    share = prevalence if rate == "sensitivity" else 1 - prevalence
    result = bounds.plan_sensitivity(level, share, **guesses)
    kind, miss, end, move, other = _WORDS_OF_RATE[rate]
    table_rows = _TABLE_FOR_SENSITIVITY * result.rows
    sentences = [
        f"{counted(result.rows, 'test row')} can guarantee a {rate} of {as_given(level)} with "
        f"{confidence(guesses['delta'])} confidence, if {as_given(prevalence)} of rows are "
        f"positive. The chance of success is at least {as_given(guesses['power'])}.",
        f"That takes {counted(result.positives, f'{kind} row')}, of which "
        f"{result.allowed_misses:,} may be {miss}.",
    ]
    if guesses["expected_error"] == 0:
        sentences.append(
            f"With so few, the threshold lies at the {end} {kind} score. More {kind} rows "
            f"let it {move}, which improves the {other}."
        )
    found = {key.replace("positive", kind): value for key, value in asdict(result).items()}
    request = {rate: level, "prevalence": prevalence, **guesses}
    return Answer(
        {**found, "table_rows": table_rows, "request": request},
        [*sentences, _table_guide(result.rows, table_rows)],
    )


def _table_guide(rows: int, table_rows: int) -> str:
    return (
        "Test rows are for a model that you already have. riskcert certify also trains one: in "
        f"place of {counted(rows, 'test row')}, give it a table of about {table_rows:,}."
    )


def _bound_sentences(
    result: bounds.Plan, bound: float, expected_error: float, power: float, delta: float
) -> Iterator[str]:
    """Given one by one, so that ``--json`` does not wait for the further plans in them."""
    goal = (
        f"{counted(result.rows, 'test row')} can certify an error of at most {as_given(bound)} "
        f"with {confidence(delta)} confidence"
    )
    if expected_error == 0:
        yield f"{goal}, if the model gets none of them wrong."
        yield (
            f"A model that makes errors needs more, to succeed with probability {as_given(power)} "
            "(set --expected-error):"
        )
        for part in _TYPICAL_PARTS:
            rows = bounds.plan_bound(bound, bound * part, power, delta).rows
            yield f"  true error {as_given(bound * part)}: {counted(rows, 'row')}"
        return
    yield f"{goal}, if the model gets at most {result.allowed_errors:,} of them wrong."
    yield (
        f"With a true error of {as_given(expected_error)} the chance of that is "
        f"{percent_down(result.power)}, and no larger test set falls below {as_given(power)}."
    )
    if result.fewest_rows < result.rows:
        yield (
            f"Exactly {result.fewest_rows:,} rows would also do, but some sizes between the two "
            "fall short, since errors come in whole numbers."
        )
    yield "Fix the number of rows before you look at any result."
