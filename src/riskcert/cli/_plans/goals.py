"""Which goal the options of ``riskcert plan`` name."""

from typing import Any

from riskcert.certificate.metrics import askable
from riskcert.cli._plans import Answer, rates
from riskcert.cli._plans.comparison import for_comparison
from riskcert.cli._plans.decision import for_decision
from riskcert.cli._plans.metrics import for_metric

# Each metric that has a plan, by its option. --cost means a matrix in the other commands.
_METRICS = {"mean_" * m.needs_costs + m.name: m for m in askable().values() if m.plan}
_MAIN_GOALS = ("bound", "sensitivity", "margin", "variables")
_GUESSES = ("expected", "prevalence", "highest_cost", "expected_error")
_SPREAD = ("disagreement", "sd", "range")
_OF_COMPARISON = ("disagreement", "sd", "worse_by", "comparisons", "slices")


def answer_to(options: dict[str, Any], defaults: dict[str, Any]) -> Answer:
    """Find the one goal among the options, and refuse those that do not go with it."""

    def values(*names: str) -> dict[str, Any]:
        return {name: options[name] for name in names}

    def given(*names: str) -> dict[str, Any]:
        return {name: options[name] for name in names if options[name] != defaults[name]}

    def refuse(message: str, *names: str) -> None:
        if given(*names):
            raise ValueError(message)

    chances, prevalence = values("power", "delta"), options["prevalence"]
    guesses = values("expected_error") | chances
    if goals := given(*_METRICS):
        option, *others = goals
        refuse("Plan one goal at a time.", *others, *_MAIN_GOALS, "specificity")
        stated = given(*_GUESSES, *_OF_COMPARISON, "range")
        return for_metric(_METRICS[option], goals[option], stated, **chances)
    refuse("--highest-cost goes with --mean-cost.", "highest_cost")
    refuse("--expected goes with a metric, as in --auc 0.7 --expected 0.8.", "expected")
    if given("specificity"):
        message = "Plan one goal at a time. --specificity goes with --prevalence."
        refuse(message, *_MAIN_GOALS, *_SPREAD)
        return rates.for_specificity(options["specificity"], prevalence, **guesses)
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
