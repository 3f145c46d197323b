"""Claims laid out as rows of intervals on one axis.

The rows are drawn by the page's template, not as one picture, so that long names wrap,
narrow screens reflow, and every figure can be selected and read aloud.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import CLASS_COLUMN, ERROR, METRICS
from riskcert.certificate.records import MonitorRecord
from riskcert.report.findings import (
    Findings,
    SliceFindings,
    class_claims,
    findings,
    nearest_to_worse,
)
from riskcert.report.text.audit import slice_name
from riskcert.report.text.headline import claims_by_class, main_claims
from riskcert.report.text.numbers import as_given, counted, percent, percent_up
from riskcert.report.text.phrases import capital, guarantee, seen, span, subject, unit

MOST_ROWS = 12
# Lengths of an axis, each with the number of steps that gives round marks.
_STEPS = {0.001: 5, 0.002: 4, 0.005: 5, 0.01: 5, 0.02: 4, 0.03: 3, 0.05: 5, 0.08: 4, 0.1: 5}
_STEPS |= {0.15: 3, 0.2: 4, 0.25: 5, 0.3: 3, 0.4: 4, 0.5: 5, 0.6: 3, 0.8: 4, 1.0: 5}


@dataclass(frozen=True)
class Row:
    """One claim. The bar covers the values that it allows."""

    label: str
    detail: str
    claim: Claim
    is_worse: bool = False

    @property
    def bound(self) -> str:
        return span(self.claim) if self.claim.side == "both" else guarantee(self.claim)


@dataclass(frozen=True)
class Chart:
    """Rows that are all losses or all rates, and perhaps a line to compare them with."""

    title: str
    rows: Sequence[Row]
    caption: str = ""
    reference: tuple[str, float] | None = None

    @property
    def limits(self) -> tuple[float, float]:
        """The axis starts at the ideal value, and is no longer than the rows need."""
        claims = [row.claim for row in self.rows]
        if METRICS[claims[0].metric].is_rate:
            return 1 - _axis_length(1 - min(claim.lower for claim in claims)), 1.0
        reach = [c.upper if c.side != "lower" else max(c.lower, c.observed or 0) for c in claims]
        return 0.0, _axis_length(max(*reach, self.reference[1] if self.reference else 0))

    @property
    def ticks(self) -> list[tuple[str, str]]:
        """The place and the label of each mark on the axis."""
        low, high = self.limits
        values = np.linspace(low, high, _STEPS[round(high - low, 6)] + 1).tolist()
        return [(self.place(value), f"{round(100 * value, 4):g}%") for value in values]

    def place(self, value: float) -> str:
        """Where a value lies along the axis, as a percentage of its length."""
        low, high = self.limits
        return f"{100 * min(max((value - low) / (high - low), 0), 1):.2f}%"


def main_charts(certificate: Certificate) -> list[Chart]:
    """The overall bounds, beside what was observed and what a trivial guess achieves."""
    claims = main_claims(certificate)
    losses = [claim for claim in claims if not METRICS[claim.metric].is_rate]
    rates = [claim for claim in claims if METRICS[claim.metric].is_rate]

    def rows(chosen: list[Claim]) -> list[Row]:
        return [_row(certificate, capital(subject(certificate, c)), c) for c in chosen[:MOST_ROWS]]

    return _filled(
        Chart("Error: lower is better", rows(losses), reference=_yardstick(certificate)),
        Chart("Rates: higher is better", rows(rates), _meanings(rates)),
    )


def detail_charts(certificate: Certificate) -> list[Chart]:
    """Intervals by class, by model and by slice, each cut to a readable length."""
    found = findings(certificate, most_slices=MOST_ROWS)
    charts = [_classes(certificate)]
    if len(found.ranking) > 1:
        charts += [_models(certificate, found), *_further_claims_by_model(certificate, found)]
    return _filled(*charts, _slices(certificate, found))


def _filled(*charts: Chart | None) -> list[Chart]:
    return [chart for chart in charts if chart and chart.rows]


def _axis_length(needed: float) -> float:
    return next((length for length in _STEPS if length >= 1.04 * needed), 1.0)


def _row(certificate: Certificate, label: str, claim: Claim, is_worse: bool = False) -> Row:
    return Row(label, seen(claim, unit(certificate)), claim, is_worse)


def _meanings(claims: Iterable[Claim]) -> str:
    kinds = dict.fromkeys(METRICS[claim.metric] for claim in claims)
    return " ".join(f"{capital(kind.title)} is {kind.meaning}." for kind in kinds)


def _yardstick(certificate: Certificate) -> tuple[str, float] | None:
    record = certificate.record
    if isinstance(record, MonitorRecord) and (limit := record.monitor.limit) is not None:
        return f"the limit, {as_given(limit)}", limit
    if (trivial := record.trivial) is None:
        return None
    return f"always guessing {trivial.label!r}, {percent(trivial.error)}", trivial.error


def _shown_of(total: int, plural: str, which: str) -> str:
    is_cut = total > MOST_ROWS
    return f"Of {total:,} {plural}, the {MOST_ROWS} with {which} are shown. " if is_cut else ""


def _classes(certificate: Certificate) -> Chart:
    claims = claims_by_class(certificate)
    rows = [
        _row(certificate, f"Class {c.slice.get(CLASS_COLUMN)!r}", c) for c in claims[:MOST_ROWS]
    ]
    caption = _shown_of(len(claims), "classes", "the largest bounds")
    owner = f" for {claims[0].model!r}" if claims and len(certificate.models) > 1 else ""
    return Chart(
        f"Error by class{owner}", rows, f"{caption}The share of each class that is missed."
    )


def _models(certificate: Certificate, found: Findings) -> Chart:
    worse = set(found.worse_models)
    rows = [_row(certificate, str(c.model), c, c.model in worse) for c in found.ranking[:MOST_ROWS]]
    caption = _shown_of(len(found.ranking), "models", "the smallest bounds")
    caption += "The bounds hold together, so you may pick any model after reading them."
    if worse or found.undecided:
        caption += (
            f" A paired test proves {len(worse):,} of the {len(found.ranking) - 1:,} other models "
            "to have a higher error than the first, which it can do even where the bars overlap."
        )
    return Chart("Error by model", rows, caption)


def _further_claims_by_model(certificate: Certificate, found: Findings) -> list[Chart]:
    """The other claims of the models that the chart of errors shows, in its order."""
    rows = defaultdict(list)
    for model in (claim.model for claim in found.ranking[:MOST_ROWS]):
        for claim in certificate.singles:
            if claim.model == model and claim.metric != ERROR.name:
                title = f"{capital(subject(certificate, claim))} by model"
                rows[title].append(_row(certificate, str(model), claim))
        for claim in class_claims(certificate, model)[:1]:
            label = f"{model}, class {claim.slice.get(CLASS_COLUMN)!r}"
            rows["Largest bound on a class's error, by model"].append(
                _row(certificate, label, claim)
            )
    return [Chart(title, charted) for title, charted in rows.items()]


def _slices(certificate: Certificate, found: Findings) -> Chart | None:
    if found.slices is None or found.best is None:
        return None
    claims = found.slices.worse or nearest_to_worse(certificate, found.best.model, MOST_ROWS)
    rows = [_row(certificate, slice_name(c.slice), c, bool(found.slices.worse)) for c in claims]
    overall = f"the overall bound, {percent_up(found.best.upper)}", found.best.upper
    title = f"Error by slice for {found.best.model!r}"
    return Chart(title, rows, _slice_caption(found.slices), overall)


def _slice_caption(slices: SliceFindings) -> str:
    caption = f"With a provably higher error than overall: {slices.provably_worse:,} of "
    caption += f"{counted(slices.total, 'slice')}."
    if len(slices.worse) < slices.provably_worse:
        caption += " The clearest are shown, without those that mostly repeat another."
    elif not slices.worse and slices.total > MOST_ROWS:
        caption += f" The {MOST_ROWS} with the highest lower bounds are shown."
    if slices.too_small:
        caption += (
            f" Too small to say anything about, which is no sign of being fine: "
            f"{slices.too_small:,}."
        )
    return f"{caption} The certificate lists every slice."
