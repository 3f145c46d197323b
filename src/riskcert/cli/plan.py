"""``riskcert plan``: how many rows a guarantee needs."""

from typing import Annotated

from cyclopts import Parameter

from riskcert.cli.headings import COMPARISON, CONFIDENCE, GOAL, GUESSES
from riskcert.cli.options import Delta, Json
from riskcert.cli.terminal import print_json, say_sentences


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
    from riskcert.cli._plans.goals import answer_to

    answer = answer_to(locals(), plan.__kwdefaults__ or {})
    if json:
        print_json(answer.document)
    else:
        say_sentences(list(answer.sentences))
    return 0
