"""Binned predictions against actual values, and the widths of the intervals."""

from collections.abc import Callable
from typing import Any

from riskcert.certificate import Certificate
from riskcert.certificate.records import RegressionRecord
from riskcert.report.page.layout import round_marks
from riskcert.report.text.numbers import figure


def regression_plots(certificate: Certificate) -> dict[str, Any] | None:
    """What the template draws; None if the rows were too few for a bin that hides single ones."""
    if (found := certificate.record.regression) is None or not found.bins:
        return None
    return {"fit": _fit(found), "widths": _widths(found) if found.widths else None}


def _fit(found: RegressionRecord) -> dict[str, Any]:
    values = [(each.predicted, each.actual, each.lower, each.upper) for each in found.bins]
    place, ticks = _axis([value for four in values for value in four if value is not None])
    return {
        "ticks": ticks,
        "bins": [[None if value is None else place(value) for value in four] for four in values],
        "rows": min(each.n for each in found.bins),
    }


def _widths(found: RegressionRecord) -> dict[str, Any]:
    guess = found.guess.width
    place, ticks = _axis([0.0, *found.widths, guess or 0.0])
    return {
        "ticks": ticks,
        "bars": list(map(place, found.widths)),
        "guess": guess and (place(guess), figure(guess)),
    }


def _axis(values: list[float]) -> tuple[Callable[[float], float], list[tuple[float, str]]]:
    """Where a value lies from 0 to 100, and the place and label of each mark."""
    marks = round_marks(values)

    def place(value: float) -> float:
        return round(100 * (value - marks[0]) / (marks[-1] - marks[0] or 1), 2)

    return place, [(place(mark), f"{mark:z,.9g}") for mark in marks]
