"""``riskcert plan`` for F1, balanced accuracy or a cost."""

from riskcert.certificate.metrics import COST, F1, METRICS
from riskcert.cli.output import print_json
from riskcert.cli.terminal import say_sentences
from riskcert.report.text.numbers import as_given, confidence, counted


def plan_labels(
    name: str,
    bound: float,
    guesses: dict[str, float | None],
    chances: dict[str, float],
    as_json: bool,
) -> int:
    """``guesses`` has the expected value, the prevalence and the highest cost, as far as given."""
    from riskcert.auditing.labels import planning

    metric, given = METRICS[name], {key: each for key, each in guesses.items() if each is not None}
    other = "highest_cost" if metric is COST else "prevalence"
    if given.keys() != {"expected", other}:
        raise ValueError(
            f"A plan for the {metric.title} takes --expected, your guess of its true value, and "
            f"--{other.replace('_', '-')}."
        )
    if metric is COST:
        rows = planning.plan_cost(bound, given["expected"], given[other], **chances)
        model = f"and each answer costs 0 or {given[other]:g}. Costs in between need fewer rows"
    else:
        rows = planning.plan_rates(metric, bound, given["expected"], given[other], **chances)
        model = (
            f"{as_given(given[other])} of rows are positive, and the sensitivity equals the "
            + ("precision" if metric is F1 else "specificity")
        )
    if as_json:
        request = {name: bound, **given, **chances}
        print_json({"rows": rows, "power": chances["power"], "request": request})
        return 0
    say_sentences(
        [
            f"About {counted(rows, 'test row')} can prove that the {metric.title} is at "
            f"{'least' if metric.is_rate else 'most'} {bound:g}, with "
            f"{confidence(chances['delta'])} confidence.",
            f"That is an estimate, for a chance of {as_given(chances['power'])} if its true value "
            f"is {given['expected']:g}, {model}.",
            "It is for one claim on one model: for more, divide --delta among them. Fix the number "
            "before you look at any result.",
        ]
    )
    return 0
