"""Read ``--require``, ``--require-any`` and ``--margin``, before any work is done."""

import math
from collections.abc import Iterable, Sequence

from riskcert.certificate.metrics import (
    CUT_OFF_RATES,
    ERROR,
    METRICS,
    asked_metrics,
    metric_of_claim,
)
from riskcert.certificate.requests import AuditRequest
from riskcert.cli.gates import SCORE, Gate
from riskcert.report.text.phrases import why_no_difference
from riskcert.report.units import Units
from riskcert.report.verdicts import check_margin, check_one_unit


def check_margin_gate(request: AuditRequest) -> None:
    """Refuse a ``--margin`` that could decide nothing."""
    if request.margin is None:
        return
    if request.baseline is None:
        raise ValueError("--margin needs --baseline NAME, the model to compare the others with.")
    check_one_unit(request.margin, request.measures)
    check_margin(request.margin, Units(range=(0, request.cap) if request.cap else request.range))
    for metric in () if request.measures else asked_metrics(request.claims):
        if metric.scale:
            raise ValueError(
                f"--margin cannot cover the {metric.title}, which has units of its own. Leave it "
                f"out and read the difference, or gate with --require {metric.name}=LIMIT."
            )
        if metric.difference is None:
            raise ValueError(
                f"--margin cannot cover the {metric.title}: {why_no_difference(metric)}. Leave out "
                f"--claim {metric.name}, or leave out --margin and gate it with --require "
                f"{metric.name}={0.9 if metric.is_rate else 0.1}."
            )


def target_gates(sensitivity: float | None, specificity: float | None) -> list[Gate]:
    """A rate that a threshold is set for is also required."""
    levels = zip(CUT_OFF_RATES, (sensitivity, specificity), strict=True)
    return [Gate(rate, level) for rate, level in levels if level is not None]


def audit_gates(texts: Iterable[str] | None, request: AuditRequest, option: str) -> list[Gate]:
    """If an audit of numbers has one claim, a bare limit is on that."""
    if (measures := request.measures) is None:
        return parse_gates(texts, request.claims, option, request.range)
    bare = "" if measures.claims[1:] else f"{measures.claims[0]}="
    named = [text if "=" in text else bare + text for text in texts or ()]
    if any("=" not in text for text in named):
        raise ValueError(f"{option} must name its claim, as in {measures.claims[1]}=0.9.")
    return parse_gates(named, measures.claims, option)


def parse_gates(
    texts: Iterable[str] | None,
    claims: Sequence[str],
    option: str = "--require",
    limits: tuple[float, float] | None = None,
) -> list[Gate]:
    return [_gate(option, text, claims, limits) for text in texts or ()]


def _gate(
    option: str, text: str, claims: Sequence[str], limits: tuple[float, float] | None
) -> Gate:
    named, _, number = text.rpartition("=")
    name = ERROR.name if named in ("", SCORE) else named
    try:
        limit = float(number)
    except ValueError:
        limit = math.nan
    metric = METRICS.get(name)
    gap_in = metric.gap_in if metric else None
    if gap_in is not None and limits:
        limits = 0, limits[1] - limits[0]
    if limits and not limits[0] <= limit <= limits[1]:
        raise ValueError(
            f"With --range, {option} takes a number from {limits[0]:g} to {limits[1]:g}: the least "
            f"mean score, or the greatest mean loss; got {text!r}."
        )
    has_units = metric and (metric.scale or (metric.from_counts and metric.is_ratio))
    if not limits and not 0 <= limit <= (math.inf if has_units else 1):
        raise ValueError(
            f"{option} takes a number from 0 to 1, as in 0.1 or sensitivity=0.9; got {text!r}."
        )
    if name not in claims and not (gap_in and gap_in.name in {ERROR.name, *claims}):
        raise ValueError(
            f"{option} {text} needs a claim on {name}, but this run claims only "
            f"{', '.join(claims)}. Add it with --claim."
        )
    return Gate(metric_of_claim(name), limit, named)
