"""``riskcert plan``: how many rows a guarantee needs."""

import math
from dataclasses import asdict
from typing import Annotated, Any

from cyclopts import Parameter

from riskcert import bounds
from riskcert.cli._plan_labels import plan_labels
from riskcert.cli._plan_scores import plan_scores
from riskcert.cli.options import Delta, Json
from riskcert.cli.output import print_json
from riskcert.cli.terminal import say_sentences
from riskcert.report.text.numbers import as_given, confidence, counted, percent_down
from riskcert.report.units import Units

# With no error rate given, the plan is also shown for these parts of the allowed one.
_TYPICAL_PARTS = (0.25, 0.5, 0.75)
# Rows of a table for each test row. With too few rows to measure a learning curve, certify tests
# on 45% of them, or on 55% for a threshold; with more it weighs the split against the bound.
_TABLE_FOR_BOUND, _TABLE_FOR_SENSITIVITY = 2.5, 2
_WORDS_OF_RATE = {
    "sensitivity": ("positive", "missed", "lowest", "rise", "specificity"),
    "specificity": ("negative", "flagged", "highest", "fall", "sensitivity"),
}


def plan(
    *,
    bound: float | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    prevalence: float | None = None,
    expected_error: float = 0.0,
    margin: float | None = None,
    disagreement: float | None = None,
    sd: float | None = None,
    worse_by: float = 0.0,
    range: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    comparisons: int = 1,
    slices: bool = False,
    variables: int | None = None,
    auc: float | None = None,
    brier: float | None = None,
    calibration: float | None = None,
    f1: Annotated[float | None, Parameter(name="--f1")] = None,
    balanced_accuracy: float | None = None,
    mean_cost: float | None = None,
    highest_cost: float | None = None,
    expected: float | None = None,
    power: float = 0.8,
    delta: Delta = 0.05,
    json: Json = False,
) -> int:
    """Say how many test rows a guarantee, or a comparison with a baseline, needs.

    Example: riskcert plan --sensitivity 0.9 --prevalence 0.15

    Parameters
    ----------
    bound
        The error bound to certify, such as 0.05.
    sensitivity
        The sensitivity to guarantee, such as 0.9.
    specificity
        The specificity to guarantee.
    prevalence
        The share of rows that are positive; goes with --sensitivity or --specificity.
    expected_error
        The model's true error rate, as you guess it. With a rate to guarantee: its miss rate.
    margin
        Plan an audit that proves a candidate no worse than its baseline by more than this.
    disagreement
        With --margin: the share of rows on which just one of the two models is right.
    sd
        In its place, for scores or groups: the standard deviation of their difference.
    worse_by
        With --margin: how much worse the candidate truly is, as you guess it. Below 0 is better.
    range
        LOW,HIGH: the range of the scores, which gives the units of --margin, --sd and --worse-by.
    comparisons
        With --margin: the number of candidates times the number of claims.
    slices
        With --margin: the audit will have slices, which take a part of delta.
    variables
        With --bound: plan the scenarios for a convex program in this many variables.
    auc
        The AUC to prove. It goes with --expected and --prevalence.
    brier
        The Brier score to prove. It goes with --expected.
    calibration
        The calibration error to prove, in ten bins. It goes with --expected.
    f1
        The F1 to prove. It goes with --expected and --prevalence.
    balanced_accuracy
        The balanced accuracy to prove, of two classes. It goes with --expected and --prevalence.
    mean_cost
        The mean cost to prove. It goes with --expected and --highest-cost.
    highest_cost
        The highest entry of the cost matrix.
    expected
        The true value of the metric to prove, as you guess it.
    power
        The wanted chance that the study reaches its goal.
    """
    on_labels = {"f1": f1, "balanced_accuracy": balanced_accuracy, "cost": mean_cost}
    rivals = bound, sensitivity, margin, variables, auc, brier, calibration
    if asked_goals := [(name, goal) for name, goal in on_labels.items() if goal is not None]:
        if asked_goals[1:] or any(other is not None for other in (*rivals, specificity)):
            raise ValueError("Plan one goal at a time.")
        guesses = {"expected": expected, "prevalence": prevalence, "highest_cost": highest_cost}
        return plan_labels(*asked_goals[0], guesses, {"power": power, "delta": delta}, json)
    if highest_cost is not None:
        raise ValueError("--highest-cost goes with --mean-cost.")
    if specificity is not None:
        if any(other is not None for other in (*rivals, expected, disagreement, sd, range)):
            raise ValueError("Plan one goal at a time. --specificity goes with --prevalence.")
        guess = {"prevalence": prevalence, "expected_error": expected_error}
        return _plan_specificity(specificity, guess | {"power": power, "delta": delta}, json)
    on_scores = {"auc": auc, "brier": brier, "calibration": calibration}
    goals = {name: goal for name, goal in on_scores.items() if goal is not None}
    if goals or expected is not None:
        if any(other is not None for other in (bound, sensitivity, margin, variables)):
            raise ValueError("Plan one goal at a time. --expected goes with a metric, as in --auc.")
        return plan_scores(goals, expected, prevalence, {"power": power, "delta": delta}, json)
    if variables is not None:
        others = sensitivity, prevalence, margin, disagreement, sd, range
        if bound is None or expected_error or any(other is not None for other in others):
            raise ValueError("--variables goes with --bound alone, as in --bound 0.01.")
        return _plan_decision({"bound": bound, "variables": variables, "delta": delta}, json)
    if margin is not None:
        if (bound, sensitivity, prevalence, expected_error) != (None, None, None, 0):
            raise ValueError(
                "--margin plans a comparison, so leave out --bound, --sensitivity, --prevalence "
                "and --expected-error."
            )
        guess = {"disagreement": disagreement, "sd": sd, "worse_by": worse_by}
        shape = {"comparisons": comparisons, "slices": slices, "power": power, "delta": delta}
        return _plan_comparison({"margin": margin, **guess, **shape}, range, json)
    if (disagreement, sd, worse_by, range, comparisons, slices) != (None, None, 0, None, 1, False):
        raise ValueError("To plan a comparison with a baseline, give --margin too, such as 0.02.")
    asked: dict[str, Any] = {"expected_error": expected_error, "power": power, "delta": delta}
    result: bounds.Plan | bounds.SensitivityPlan
    if (bound is None) == (sensitivity is None) or (bound is not None and prevalence is not None):
        raise ValueError(
            "Give either --bound, or --sensitivity together with --prevalence, or --margin."
        )
    if bound is not None:
        asked = {"bound": bound, **asked}
        result = bounds.plan_bound(**asked)
        sentences = _bound_sentences(result, **asked)
        table_rows = math.ceil(_TABLE_FOR_BOUND * result.rows)
    elif prevalence is None:
        raise ValueError(
            "--sensitivity needs --prevalence, the share of rows that are positive. Give both from "
            "0 to 1, as in --sensitivity 0.9 --prevalence 0.15."
        )
    else:
        asked = {"sensitivity": sensitivity, "prevalence": prevalence, **asked}
        result = bounds.plan_sensitivity(**asked)
        sentences = _sensitivity_sentences(result, **asked)
        table_rows = _TABLE_FOR_SENSITIVITY * result.rows
    if json:
        print_json({**asdict(result), "table_rows": table_rows, "request": asked})
    else:
        say_sentences([*sentences, _table_guide(result.rows, table_rows)])
    return 0


def _plan_specificity(level: float, asked: dict[str, Any], as_json: bool) -> int:
    """A specificity is the sensitivity for the negative rows."""
    if not (0 < level < 1 and 0 < (asked["prevalence"] or 0) < 1):
        raise ValueError(
            "--specificity needs --prevalence, the share of rows that are positive. Give both from "
            "0 to 1, as in --specificity 0.9 --prevalence 0.15."
        )
    result = bounds.plan_sensitivity(level, **asked | {"prevalence": 1 - asked["prevalence"]})
    table_rows = _TABLE_FOR_SENSITIVITY * result.rows
    if as_json:
        found = {key.replace("positives", "negatives"): n for key, n in asdict(result).items()}
        print_json({**found, "table_rows": table_rows, "request": {"specificity": level, **asked}})
        return 0
    sentences = _sensitivity_sentences(result, level, **asked, rate="specificity")
    say_sentences([*sentences, _table_guide(result.rows, table_rows)])
    return 0


def _table_guide(rows: int, table_rows: int) -> str:
    return (
        "Test rows are for a model that you already have. riskcert certify also trains one: in "
        f"place of {counted(rows, 'test row')}, give it a table of about {table_rows:,}."
    )


def _plan_decision(asked: dict[str, Any], as_json: bool) -> int:
    from riskcert.compression import plan_decision

    result = plan_decision(**asked)
    if as_json:
        print_json({**asdict(result), "request": asked})
        return 0
    say_sentences(
        [
            f"With {counted(result.scenarios, 'scenario')}, the optimum of a convex program in "
            f"{counted(asked['variables'], 'variable')} breaks a new scenario with a chance of at "
            f"most {as_given(asked['bound'])}, with {confidence(asked['delta'])} confidence.",
            "That assumes a feasible program whose optimum is unique and found exactly.",
            f"For a certificate of that bound, give certify_decision about {result.any_solver:,}, "
            f"or {result.assume_exact:,} with assume_exact=True. Fewer do if few constraints bind.",
        ]
    )
    return 0


def _plan_comparison(asked: dict[str, Any], limits: str | None, as_json: bool) -> int:
    from riskcert.auditing.batch.question import checked_range
    from riskcert.auditing.planning import plan_comparison

    asked["range"] = None if limits is None else checked_range(limits.split(","))
    rows = plan_comparison(**asked)
    if as_json:
        print_json({"rows": rows, "power": asked["power"], "request": asked})
        return 0
    units, worse_by = Units(None if asked["sd"] is None else "losses"), asked["worse_by"]
    truth = f"{'worse' if worse_by > 0 else 'better'} by {units.margin(abs(worse_by))}"
    spread = (
        f"just one of the two is right on {as_given(asked['disagreement'])} of the rows"
        if asked["sd"] is None
        else f"the difference of their scores has a standard deviation of {asked['sd']:g}"
    )
    say_sentences(
        [
            f"About {counted(rows, 'row')} can prove the candidate no worse than the baseline"
            + f" by more than {units.margin(asked['margin'])}" * bool(asked["margin"])
            + f", with {confidence(asked['delta'])} confidence.",
            f"That is an estimate, for a chance of {as_given(asked['power'])}"
            + " in each comparison" * (asked["comparisons"] > 1)
            + f" if the candidate is truly {truth if worse_by else 'as good'} and {spread}.",
            "With groups, or repeats of an item, it counts those. Fix the number before you look "
            "at any result.",
        ]
    )
    return 0


def _bound_sentences(
    result: bounds.Plan, bound: float, expected_error: float, power: float, delta: float
) -> list[str]:
    goal = (
        f"{counted(result.rows, 'test row')} can certify an error of at most {as_given(bound)} "
        f"with {confidence(delta)} confidence"
    )
    if expected_error == 0:
        return [
            f"{goal}, if the model gets none of them wrong.",
            f"A model that makes errors needs more, to succeed with probability {as_given(power)} "
            "(set --expected-error):",
            *(
                f"  true error {as_given(bound * part)}: "
                + counted(bounds.plan_bound(bound, bound * part, power, delta).rows, "row")
                for part in _TYPICAL_PARTS
            ),
        ]
    sentences = [
        f"{goal}, if the model gets at most {result.allowed_errors:,} of them wrong.",
        f"With a true error of {as_given(expected_error)} the chance of that is "
        f"{percent_down(result.power)}, and no larger test set falls below {as_given(power)}.",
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
    rate: str = "sensitivity",
) -> list[str]:
    kind, miss, end, move, other = _WORDS_OF_RATE[rate]
    sentences = [
        f"{counted(result.rows, 'test row')} can guarantee a {rate} of "
        f"{as_given(sensitivity)} with {confidence(delta)} confidence, if {as_given(prevalence)} "
        f"of rows are positive. The chance of success is at least {as_given(power)}.",
        f"That takes {counted(result.positives, f'{kind} row')}, of which "
        f"{result.allowed_misses:,} may be {miss}.",
    ]
    if expected_error == 0:
        sentences.append(
            f"With so few, the threshold lies at the {end} {kind} score. More {kind} rows "
            f"let it {move}, which improves the {other}."
        )
    return sentences
