"""The rows for an audit that proves a candidate no worse than its baseline."""

from typing import Any

from riskcert.cli._plans import Answer
from riskcert.report.text.numbers import as_given, confidence, counted
from riskcert.report.units import Units


def for_comparison(**asked: Any) -> Answer:
    from riskcert.auditing.batch.question import checked_range
    from riskcert.auditing.planning import plan_comparison

    if asked["range"] is not None:
        asked["range"] = checked_range(asked["range"].split(","))
    rows = plan_comparison(**asked)
    units, worse_by = Units(None if asked["sd"] is None else "losses"), asked["worse_by"]
    truth = f"{'worse' if worse_by > 0 else 'better'} by {units.margin(abs(worse_by))}"
    spread = (
        f"just one of the two is right on {as_given(asked['disagreement'])} of the rows"
        if asked["sd"] is None
        else f"the difference of their scores has a standard deviation of {asked['sd']:g}"
    )
    return Answer(
        {"rows": rows, "power": asked["power"], "request": asked},
        [
            f"About {counted(rows, 'row')} can prove the candidate no worse than the baseline"
            + f" by more than {units.margin(asked['margin'])}" * bool(asked["margin"])
            + f", with {confidence(asked['delta'])} confidence.",
            f"That is an estimate, for a chance of {as_given(asked['power'])}"
            + " in each comparison" * (asked["comparisons"] > 1)
            + f" if the candidate is truly {truth if worse_by else 'as good'} and {spread}.",
            "With groups, or repeats of an item, it counts those. Fix the number before you look "
            "at any result.",
        ],
    )
