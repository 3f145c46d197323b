"""``riskcert plan``: how many rows a guarantee needs."""

from typing import Annotated, Any

from cyclopts import Parameter

from riskcert.cli._plans import Answer, rates
from riskcert.cli._plans.comparison import for_comparison
from riskcert.cli._plans.decision import for_decision
from riskcert.cli._plans.metrics import for_labels, for_scores
from riskcert.cli.headings import COMPARISON, CONFIDENCE, GOAL, GUESSES
from riskcert.cli.options import Delta, Json
from riskcert.cli.output import print_json
from riskcert.cli.terminal import say_sentences

# Each option that is a goal on labels, with its metric.
_ON_LABELS = {"f1": "f1", "balanced_accuracy": "balanced_accuracy", "mean_cost": "cost"}
_ON_SCORES = ("auc", "brier", "calibration")
_MAIN_GOALS = ("bound", "sensitivity", "margin", "variables")
_SPREAD = ("disagreement", "sd", "range")
_OF_COMPARISON = ("disagreement", "sd", "worse_by", "comparisons", "slices")


def plan(
    *,
    bound: Annotated[float | None, GOAL] = None,
    sensitivity: Annotated[float | None, GOAL] = None,
    specificity: Annotated[float | None, GOAL] = None,
    prevalence: Annotated[float | None, GUESSES] = None,
    expected_error: Annotated[float, GUESSES] = 0.0,
    margin: Annotated[float | None, GOAL] = None,
    disagreement: Annotated[float | None, COMPARISON] = None,
    sd: Annotated[float | None, COMPARISON] = None,
    worse_by: Annotated[float, COMPARISON] = 0.0,
    range: Annotated[str | None, Parameter(allow_leading_hyphen=True), COMPARISON] = None,
    comparisons: Annotated[int, COMPARISON] = 1,
    slices: Annotated[bool, COMPARISON] = False,
    variables: Annotated[int | None, GOAL] = None,
    auc: Annotated[float | None, GOAL] = None,
    brier: Annotated[float | None, GOAL] = None,
    calibration: Annotated[float | None, GOAL] = None,
    f1: Annotated[float | None, Parameter(name="--f1"), GOAL] = None,
    balanced_accuracy: Annotated[float | None, GOAL] = None,
    mean_cost: Annotated[float | None, GOAL] = None,
    highest_cost: Annotated[float | None, GUESSES] = None,
    expected: Annotated[float | None, GUESSES] = None,
    power: Annotated[float, CONFIDENCE] = 0.8,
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
    answer = _answer(locals())
    if json:
        print_json(answer.document)
    else:
        say_sentences(list(answer.sentences))
    return 0


def _answer(options: dict[str, Any]) -> Answer:
    """Find the one goal among the options, and refuse those that do not go with it."""
    defaults = plan.__kwdefaults__ or {}

    def values(*names: str) -> dict[str, Any]:
        return {name: options[name] for name in names}

    def given(*names: str) -> dict[str, Any]:
        return {name: options[name] for name in names if options[name] != defaults[name]}

    def refuse(message: str, *names: str) -> None:
        if given(*names):
            raise ValueError(message)

    chances, prevalence = values("power", "delta"), options["prevalence"]
    guesses = values("expected_error") | chances
    if goals := given(*_ON_LABELS):
        option, *others = goals
        refuse("Plan one goal at a time.", *others, *_MAIN_GOALS, *_ON_SCORES, "specificity")
        stated = given("expected", "prevalence", "highest_cost")
        return for_labels(_ON_LABELS[option], goals[option], stated, **chances)
    refuse("--highest-cost goes with --mean-cost.", "highest_cost")
    if given("specificity"):
        message = "Plan one goal at a time. --specificity goes with --prevalence."
        refuse(message, *_MAIN_GOALS, *_ON_SCORES, *_SPREAD, "expected")
        return rates.for_specificity(options["specificity"], prevalence, **guesses)
    if given(*_ON_SCORES, "expected"):
        refuse("Plan one goal at a time. --expected goes with a metric, as in --auc.", *_MAIN_GOALS)
        return for_scores(given(*_ON_SCORES), options["expected"], prevalence, **chances)
    if given("variables"):
        rivals = given("sensitivity", "prevalence", "expected_error", "margin", *_SPREAD)
        if rivals or not given("bound"):
            raise ValueError("--variables goes with --bound alone, as in --bound 0.01.")
        return for_decision(**values("bound", "variables", "delta"))
    if given("margin"):
        message = (
            "--margin plans a comparison, so leave out --bound, --sensitivity, --prevalence "
            "and --expected-error."
        )
        refuse(message, "bound", "sensitivity", "prevalence", "expected_error")
        return for_comparison(options["range"], **values("margin", *_OF_COMPARISON), **chances)
    message = "To plan a comparison with a baseline, give --margin too, such as 0.02."
    refuse(message, *_OF_COMPARISON, "range")
    if given("sensitivity") and not given("bound"):
        return rates.for_sensitivity(options["sensitivity"], prevalence, **guesses)
    if given("bound") and not given("sensitivity", "prevalence"):
        return rates.for_bound(options["bound"], **guesses)
    raise ValueError(
        "Give either --bound, or --sensitivity together with --prevalence, or --margin."
    )
