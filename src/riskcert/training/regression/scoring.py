"""What a model of a number did on the certifying rows, for the record. Nothing here is claimed."""

import math
from typing import Any

import numpy as np
from msgspec import to_builtins

from riskcert.certificate import Certificate, CertificateError
from riskcert.certificate.metrics.numbers import beyond_tolerance, capped_errors, outside
from riskcert.certificate.records import Bin, Performance, RegressionRecord
from riskcert.training.regression.goal import RegressionGoal
from riskcert.training.scoring import mean_of_each_group
from riskcert.training.split.sample import Rows

_MOST_BINS = 10
# A mean of fewer rows would come near to showing one of them.
_FEWEST_IN_A_BIN = 10


def observations(
    rows: Rows, predicted: np.ndarray, ends: Any, training: np.ndarray, goal: RegressionGoal
) -> RegressionRecord:
    """Set the model beside the median of the ``training`` values. ``ends`` may be None."""
    median = _rounded(float(np.median(training)), float(np.ptp(training)))
    guessed = np.full(len(rows.y), median)
    is_finite = ends is not None and np.isfinite(ends).all()
    widths = ends[:, 1] - ends[:, 0] if is_finite else np.full(len(rows.y), np.inf)
    width = _shortest(rows.y, int((~outside(rows.y, *ends.T)).sum())) if is_finite else np.inf
    shown = {"predicted": predicted, "actual": rows.y}
    shown |= {"lower": ends[:, 0], "upper": ends[:, 1]} if is_finite else {}
    return RegressionRecord(
        median=median,
        model=_performance(rows, predicted, widths, goal),
        guess=_performance(rows, guessed, np.full(len(rows.y), width), goal),
        bins=[
            Bin(n=len(part), **{name: float(each[part].mean()) for name, each in shown.items()})
            for part in _parts(predicted, rows)
        ],
        widths=[float(widths[part].mean()) for part in _parts(widths, rows)],
    )


def check_recorded(certificate: Certificate, found: RegressionRecord) -> None:
    """Raise CertificateError unless these are the observations that readers are shown."""
    recorded, fresh = (
        _numbers(to_builtins(each)) for each in (certificate.record.regression, found)
    )
    slack = 1e-6 * (found.guess.error or 0)
    if len(recorded) != len(fresh) or not np.allclose(recorded, fresh, rtol=1e-6, atol=slack):
        raise CertificateError("The certificate records other observations than a replay gives.")


def _numbers(node: Any) -> list[float]:
    if isinstance(node, dict | list | tuple):
        parts = node.values() if isinstance(node, dict) else node
        return [number for part in parts for number in _numbers(part)]
    return [] if node is None else [node]


def _performance(
    rows: Rows, predicted: np.ndarray, widths: np.ndarray, goal: RegressionGoal
) -> Performance:
    values = {"error": np.abs(rows.y - predicted), "width": widths}
    if goal.cap is not None:
        values["capped_error"] = capped_errors(rows.y, predicted, goal.cap) * goal.cap
    if goal.tolerance is not None:
        values["within"] = ~beyond_tolerance(rows.y, predicted, goal.tolerance)
    means = {
        name: float((each if rows.groups is None else mean_of_each_group(each, rows.groups)).mean())
        for name, each in values.items()
        if len(each) and np.isfinite(each).all()
    }
    return Performance(**means)


def _shortest(y: np.ndarray, count: int) -> float:
    """The width of the shortest interval that holds this many of the values."""
    ordered = np.sort(y)
    return float((ordered[count - 1 :] - ordered[: len(y) - count + 1]).min()) if count else np.inf


def _parts(values: np.ndarray, rows: Rows) -> list[np.ndarray]:
    """The positions in each of a few equal parts, from the least values up."""
    units = len(values) if rows.groups is None else len(np.unique(rows.groups))
    count = min(_MOST_BINS, units // _FEWEST_IN_A_BIN)
    if not count or not np.isfinite(values).all():
        return []
    return np.array_split(np.argsort(values, kind="stable"), count)


def _rounded(value: float, span: float) -> float:
    """To about a thousandth of the span, since a median is often one row's own value."""
    scale = min(span, abs(value)) or abs(value) or 1.0
    return round(value, 2 - math.floor(math.log10(scale))) if span else value
