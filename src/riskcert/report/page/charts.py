"""Which claims the page charts, and with what words."""

from collections import defaultdict
from dataclasses import replace

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import CLASS_COLUMN, METRICS
from riskcert.report.findings import (
    Findings,
    SliceFindings,
    class_claims,
    findings,
    nearest_to_worse,
    own_claims,
)
from riskcert.report.page.differences import difference_charts, slice_difference_charts
from riskcert.report.page.layout import MOST_ROWS, Chart, Row
from riskcert.report.page.levels import gap_charts, slice_charts
from riskcert.report.page.monitor import monitor_charts
from riskcert.report.text.headline import claims_by_class, main_claims
from riskcert.report.text.model import comparable_guess
from riskcert.report.text.numbers import counted, figure, percent
from riskcert.report.text.phrases import capital, joined, seen, slice_name, subject, unit
from riskcert.report.units import Units
from riskcert.report.withholding import Withholding


def main_charts(certificate: Certificate) -> list[Chart]:
    """The overall bounds, beside what was observed and what a trivial guess achieves."""
    if certificate.record.is_live:
        return _shown(certificate, *monitor_charts(certificate))
    if certificate.record.baseline is not None:
        return _shown(certificate, *difference_charts(certificate))
    units, on_one_axis = Units.of_page(certificate), defaultdict(list)
    for claim in main_claims(certificate):
        kind = METRICS[claim.metric]
        on_one_axis[kind.better, kind.is_ratio, units.for_claim(claim)].append(claim)
    return _shown(certificate, *(_overall(certificate, each) for each in on_one_axis.values()))


def _overall(certificate: Certificate, claims: list[Claim]) -> Chart:
    units, kinds = Units.of_page(certificate), [METRICS[claim.metric] for claim in claims]
    title = capital(joined(list(dict.fromkeys(units.title(kind.name) for kind in kinds))))
    if kinds[0].better != "neither":
        title += f": {'higher' if units.higher_is_better(kinds[0].name) else 'lower'} is better"
    rows = [_row(certificate, capital(subject(certificate, c)), c) for c in claims[:MOST_ROWS]]
    is_guessed = any(kind.is_error or (kind.needs_numbers and kind.scale) for kind in kinds)
    meanings = [
        f"{capital(k.title)} is {k.meaning}." for k in dict.fromkeys(kinds) if not k.is_error
    ]
    return Chart(title, rows, " ".join(meanings), _yardstick(certificate) if is_guessed else None)


def gaps_charts(certificate: Certificate) -> list[Chart]:
    return _shown(certificate, *gap_charts(certificate))


def detail_charts(certificate: Certificate) -> list[Chart]:
    """Intervals by class, by model and by slice, each cut to a readable length."""
    found = findings(certificate, most_slices=MOST_ROWS)
    charts = [] if certificate.record.baseline is None else slice_difference_charts(certificate)
    charts.append(_classes(certificate))
    if len(found.ranking) > 1:
        charts.append(_models(certificate, found))
    if len(certificate.models) > 1:
        charts += _further_claims_by_model(certificate, found)
    return _shown(certificate, *charts, _slices(certificate, found), *slice_charts(certificate))


def _shown(certificate: Certificate, *charts: Chart | None) -> list[Chart]:
    """The charts that have rows, once small counts are withheld."""
    hide = Withholding(certificate)

    def shown(chart: Chart) -> Chart:
        rows = [
            row
            if hide.shows_observed(row.claim)
            else replace(row, detail="", claim=replace(row.claim, observed=None))
            for row in chart.rows
            if hide.allows(row.claim)
        ]
        return replace(chart, rows=rows)

    return [chart for chart in map(shown, filter(None, charts)) if chart.rows]


def _row(certificate: Certificate, label: str, claim: Claim, is_worse: bool = False) -> Row:
    units = Units.of_page(certificate)
    verdict = (f"provably {units.worse}", "worse") if is_worse else ()
    return Row(label, seen(claim, unit(certificate), units), claim, units, *verdict)


def _yardstick(certificate: Certificate) -> tuple[str, float] | None:
    record = certificate.record
    if Withholding(certificate).hides_totals:
        return None
    if record.regression and (error := record.regression.guess.capped_error) is not None:
        return f"always guessing the median, {figure(error)}", error
    if (trivial := comparable_guess(certificate)) is None:
        return None
    share = percent(trivial.error) + " of rows, not groups" * bool(record.groups)
    return f"always guessing {trivial.label!r}, {share}", trivial.error


def _shown_of(total: int, plural: str, which: str) -> str:
    is_cut = total > MOST_ROWS
    return f"Of {total:,} {plural}, the {MOST_ROWS} with {which} are shown. " if is_cut else ""


def _classes(certificate: Certificate) -> Chart:
    claims, units = claims_by_class(certificate), Units.of_page(certificate)
    rows = [
        _row(certificate, f"Class {c.slice.get(CLASS_COLUMN)!r}", c) for c in claims[:MOST_ROWS]
    ]
    caption = _shown_of(len(claims), "classes", f"the {units.worst} bounds")
    caption += "" if units.given else "The share of each class that is missed."
    owner = f" for {claims[0].model!r}" if claims and len(certificate.models) > 1 else ""
    return Chart(f"{capital(units.measure)} by class{owner}", rows, caption)


def _models(certificate: Certificate, found: Findings) -> Chart:
    worse, units = set(found.worse_models), Units.of_page(certificate)
    rows = [_row(certificate, str(c.model), c, c.model in worse) for c in found.ranking[:MOST_ROWS]]
    caption = _shown_of(len(found.ranking), "models", f"the {units.best} bounds")
    caption += "The bounds hold together, so you may pick any model after reading them."
    if worse or found.undecided:
        caption += (
            f" A paired test proves {len(worse):,} of the {len(found.ranking) - 1:,} other models "
            f"to have a {units.worse} than the first, which it can do even where the bars overlap."
        )
    return Chart(f"{capital(units.measure)} by model", rows, caption)


def _further_claims_by_model(certificate: Certificate, found: Findings) -> list[Chart]:
    """The other claims of the models that the chart of errors shows, in its order."""
    rows, units = defaultdict(list), Units.of_page(certificate)
    on_class = f"{capital(units.worst)} bound on a class's {units.measure}, by model"
    for model in ([claim.model for claim in found.ranking] or certificate.models)[:MOST_ROWS]:
        for claim in own_claims(certificate, model):
            if claim.metric != certificate.record.main_metric:
                title = f"{capital(subject(certificate, claim))} by model"
                rows[title].append(_row(certificate, str(model), claim))
        for claim in class_claims(certificate, model)[:1]:
            label = f"{model}, class {claim.slice.get(CLASS_COLUMN)!r}"
            rows[on_class].append(_row(certificate, label, claim))
    return [Chart(title, charted) for title, charted in rows.items()]


def _slices(certificate: Certificate, found: Findings) -> Chart | None:
    if found.slices is None or found.best is None:
        return None
    claims = found.slices.worse or nearest_to_worse(certificate, found.best.model, MOST_ROWS)
    rows = [_row(certificate, slice_name(c.slice), c, bool(found.slices.worse)) for c in claims]
    units = Units.of_page(certificate)
    shown, end = units.convert(found.best), 0 if units.is_score else 1
    overall = f"the overall bound, {units.ends(found.best)[end]}", (shown.lower, shown.upper)[end]
    title = f"{capital(units.measure)} by slice for {found.best.model!r}"
    return Chart(title, rows, _slice_caption(found.slices, units), overall)


def _slice_caption(slices: SliceFindings, units: Units) -> str:
    caption = f"With a provably {units.worse} than overall: {slices.provably_worse:,} of "
    caption += f"{counted(slices.total, 'slice')}."
    if len(slices.worse) < slices.provably_worse:
        caption += " The clearest are shown, without those that mostly repeat another."
    elif not slices.worse and slices.total > MOST_ROWS:
        nearest = "lowest upper" if units.is_score else "highest lower"
        caption += f" The {MOST_ROWS} with the {nearest} bounds are shown."
    if slices.too_small:
        caption += (
            f" Too small to say anything about, which is no sign of being fine: "
            f"{slices.too_small:,}."
        )
    return f"{caption} The certificate lists every slice."
