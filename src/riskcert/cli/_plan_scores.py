"""``riskcert plan`` for a claim on scores."""

from riskcert.certificate.metrics import AUC, BRIER, METRICS
from riskcert.cli.output import print_json
from riskcert.cli.terminal import say_sentences
from riskcert.report.text.numbers import as_given, confidence, counted


def plan_scores(
    goals: dict[str, float],
    expected: float | None,
    prevalence: float | None,
    chances: dict[str, float],
    as_json: bool,
) -> int:
    """``goals`` has the bound for a metric, and ``chances`` the power and delta."""
    from riskcert.auditing.scores import planning

    if len(goals) != 1 or expected is None or (AUC.name in goals and prevalence is None):
        raise ValueError(
            "Give one of --auc, --brier and --calibration, with --expected, your guess of its true "
            "value. --auc also needs --prevalence: --auc 0.7 --expected 0.8 --prevalence 0.2."
        )
    ((name, bound),), mix = goals.items(), 0.5 if prevalence is None else prevalence
    if name == AUC.name:
        rows, model = planning.plan_auc(bound, expected, mix, **chances), "the scores are normal"
    elif name == BRIER.name:
        rows, model = planning.plan_brier(bound, expected, **chances), "the model is calibrated"
    else:
        rows = planning.plan_calibration(bound, expected, mix, **chances)
        model = "the bins are the ten default ones"
    if as_json:
        request = {**goals, "expected": expected, "prevalence": prevalence, **chances}
        print_json({"rows": rows, "power": chances["power"], "request": request})
        return 0
    metric = METRICS[name]
    mixed = f", {as_given(mix)} of rows are positive" * (name != BRIER.name)
    say_sentences(
        [
            f"About {counted(rows, 'test row')} can prove that the {metric.title} is at "
            f"{'least' if metric.is_rate else 'most'} {bound:g}, with "
            f"{confidence(chances['delta'])} confidence.",
            f"That is an estimate, for a chance of {as_given(chances['power'])} if its true value "
            f"is {expected:g}{mixed} and {model}.",
            "It is for one claim on one model: for more, divide --delta among them. With groups, "
            "it counts those. Fix the number before you look at any result.",
        ]
    )
    return 0
