"""The scenarios for the optimum of a convex program."""

from dataclasses import asdict

from riskcert.cli._plans import Answer
from riskcert.report.text.numbers import as_given, confidence, counted


def for_decision(bound: float | None, variables: int, delta: float) -> Answer:
    from riskcert.compression import plan_decision

    if bound is None:
        raise ValueError("--variables goes with --bound, as in --bound 0.01.")
    result = plan_decision(bound=bound, variables=variables, delta=delta)
    return Answer(
        {**asdict(result), "request": {"bound": bound, "variables": variables, "delta": delta}},
        [
            f"With {counted(result.scenarios, 'scenario')}, the optimum of a convex program in "
            f"{counted(variables, 'variable')} breaks a new scenario with a chance of at "
            f"most {as_given(bound)}, with {confidence(delta)} confidence.",
            "That assumes a feasible program whose optimum is unique and found exactly.",
            f"For a certificate of that bound, give certify_decision about {result.any_solver:,}, "
            f"or {result.assume_exact:,} with assume_exact=True. Fewer do if few constraints bind.",
        ],
    )
