"""The ROC curve and the calibration plot of scores, in a square of side 100."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import AUC, CALIBRATION, POSITIVE_RATE
from riskcert.certificate.records import RocCurve
from riskcert.report.page.roc import points
from riskcert.report.page.rows import Table
from riskcert.report.text.headline import featured_model
from riskcert.report.text.numbers import as_given, percent
from riskcert.report.text.phrases import span
from riskcert.report.units import Units
from riskcert.report.withholding import Withholding

_MOST_PLOTS = 4
_AXIS_ENDS = (0.05, 0.1, 0.25, 0.5, 1.0)


def roc_plots(certificate: Certificate) -> Iterator[dict[str, Any]]:
    scores, hide = certificate.record.scores, Withholding(certificate)
    curves = {curve.model: curve for curve in scores.curves} if scores else {}
    for claim in _leading(certificate, AUC.name):
        if claim.model in curves and claim.n and not hide.hides_totals:
            yield {
                "title": f"ROC curve{_of(claim)}",
                "result": _result(certificate, "AUC", claim),
                "observed": points(_in_steps_of(curves[claim.model], certificate)),
            }


def _in_steps_of(curve: RocCurve, certificate: Certificate) -> np.ndarray:
    """Leave out points until no step of the curve stands for a count that is withheld."""
    rates = np.array([curve.false_positive_rate, curve.sensitivity])
    scores, hide = certificate.record.scores, Withholding(certificate)
    if scores is None or not hide.is_on or not rates.size:
        return rates
    # With groups the curve is of fewer rows than these, so it keeps only its ends.
    sizes = [1, 1] if certificate.record.groups else [scores.negatives or 0, scores.positives or 0]
    counts, kept = np.rint(rates.T * sizes), [0]
    for place, count in enumerate(counts):
        if min(*(count - counts[kept[-1]]), *(counts[-1] - count)) >= hide.least:
            kept.append(place)
    return rates[:, [*kept, -1]] if kept[1:] else rates[:, :0]


def calibration_plots(certificate: Certificate) -> Iterator[dict[str, Any]]:
    hide = Withholding(certificate)
    for claim in _leading(certificate, CALIBRATION.name):
        found = certificate.select(POSITIVE_RATE.name, claim.model)
        if not (bins := [each for each in found if each.n >= hide.least]):
            continue
        seen = [None if hide.is_on else each.observed for each in bins]
        predicted = [each.evidence["predicted"] for each in bins]
        reach = max([*predicted, *(each.upper for each in bins)])
        top = next((end for end in _AXIS_ENDS if end >= reach), 1.0)
        yield {
            "title": f"Calibration{_of(claim)}: share of positives by predicted probability",
            "result": _result(certificate, "Calibration error in these bins", claim),
            "ticks": [(at, as_given(top * at / 100)) for at in range(0, 101, 20)],
            "bins": [
                [
                    None if v is None else round(100 * v / top, 2)
                    for v in (x, each.lower, y, each.upper)
                ]
                for x, y, each in zip(predicted, seen, bins, strict=True)
            ],
            "shows_observed": not hide.is_on,
            "table": _bin_table(bins, hide.is_on),
        }


def _bin_table(bins: list[Claim], bounds_only: bool) -> Table:
    heads = ["Bin", "Predicted", *["Rows", "Observed"] * (not bounds_only), "Proved"]
    lines = [
        [
            f"{each.evidence['low']:g} to {each.evidence['high']:g}",
            percent(each.evidence["predicted"]),
            *[f"{each.n:,}", percent(each.observed or 0)] * (not bounds_only),
            span(each),
        ]
        for each in bins
    ]
    return Table("Share of positives in each bin", heads, lines)


def _leading(certificate: Certificate, metric: str) -> list[Claim]:
    first = featured_model(certificate)
    return sorted(certificate.select(metric, slice={}), key=lambda c: c.model != first)[
        :_MOST_PLOTS
    ]


def _of(claim: Claim) -> str:
    return "" if claim.model is None else f" of {claim.model!r}"


def _result(certificate: Certificate, name: str, claim: Claim) -> tuple[str, str, str]:
    """The metric, what is proved of it, and what was observed."""
    units = Units.of_page(certificate)
    is_shown = Withholding(certificate).shows_observed(claim)
    return name, units.bound(claim), units.observed(claim) if is_shown else ""
