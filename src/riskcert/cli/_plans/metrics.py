"""The test rows for a claim on scores, or on F1, balanced accuracy or a cost."""

from typing import Any

from riskcert.certificate.metrics import AUC, BRIER, COST, F1, METRICS
from riskcert.cli._plans import Answer
from riskcert.report.text.numbers import as_given, confidence, counted


def for_labels(name: str, bound: float, guesses: dict[str, float], **chances: float) -> Answer:
    """``guesses`` has the expected value, the prevalence and the highest cost, as far as given."""
    from riskcert.auditing.labels import planning

    metric = METRICS[name]
    needed = "highest_cost" if metric is COST else "prevalence"
    if guesses.keys() != {"expected", needed}:
        raise ValueError(
            f"A plan for the {metric.title} takes --expected, your guess of its true value, and "
            f"--{needed.replace('_', '-')}."
        )
    expected, other = guesses["expected"], guesses[needed]
    if metric is COST:
        rows = planning.plan_cost(bound, expected, other, **chances)
        model = f", and each answer costs 0 or {other:g}. Costs in between need fewer rows"
    else:
        rows = planning.plan_rates(metric, bound, expected, other, **chances)
        equal = "precision" if metric is F1 else "specificity"
        model = f", {as_given(other)} of rows are positive, and the sensitivity equals the {equal}"
    return _estimate(name, rows, {name: bound, **guesses, **chances}, model)


def for_scores(
    goals: dict[str, float], expected: float | None, prevalence: float | None, **chances: float
) -> Answer:
    """``goals`` has the bound for a metric, and ``chances`` the power and delta."""
    from riskcert.auditing.scores import planning

    if len(goals) != 1 or expected is None or (AUC.name in goals and prevalence is None):
        raise ValueError(
            "Give one of --auc, --brier and --calibration, with --expected, your guess of its true "
            "value. --auc also needs --prevalence: --auc 0.7 --expected 0.8 --prevalence 0.2."
        )
    ((name, bound),) = goals.items()
    mix = 0.5 if prevalence is None else prevalence
    if name == AUC.name:
        rows = planning.plan_auc(bound, expected, mix, **chances)
        model = f", {as_given(mix)} of rows are positive and the scores are normal"
    elif name == BRIER.name:
        rows = planning.plan_brier(bound, expected, **chances)
        model = " and the model is calibrated"
    else:
        rows = planning.plan_calibration(bound, expected, mix, **chances)
        model = f", {as_given(mix)} of rows are positive and the bins are the ten default ones"
    request = {**goals, "expected": expected, "prevalence": prevalence, **chances}
    return _estimate(name, rows, request, model, "With groups, it counts those. ")


def _estimate(name: str, rows: int, request: dict[str, Any], model: str, note: str = "") -> Answer:
    """``model`` says what else the estimate supposes."""
    metric = METRICS[name]
    return Answer(
        {"rows": rows, "power": request["power"], "request": request},
        [
            f"About {counted(rows, 'test row')} can prove that the {metric.title} is at "
            f"{'least' if metric.is_rate else 'most'} {request[name]:g}, with "
            f"{confidence(request['delta'])} confidence.",
            f"That is an estimate, for a chance of {as_given(request['power'])} if its true value "
            f"is {request['expected']:g}{model}.",
            f"It is for one claim on one model: for more, divide --delta among them. {note}Fix the "
            "number before you look at any result.",
        ],
    )
