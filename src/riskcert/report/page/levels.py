"""Charts of the levels of slice columns: the gaps between them, and each claim on each."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import METRICS
from riskcert.report.findings import places_of
from riskcert.report.gaps import gap_claims, least_size, ratio_beside
from riskcert.report.page.layout import MOST_ROWS, Chart, Row
from riskcert.report.text.gaps import GapText
from riskcert.report.text.headline import featured_model
from riskcert.report.text.phrases import capital, seen, slice_name, subject, unit
from riskcert.report.units import Units


def gap_charts(certificate: Certificate) -> Iterator[Chart]:
    """A chart for each metric, with the proved gaps of all models first."""
    of_metric, units, text = defaultdict(list), Units.of_page(certificate), GapText(certificate)
    for gap in gap_claims(certificate):
        of_metric[gap.metric].append(gap)
    for metric, gaps in of_metric.items():
        scale = ", in percentage points" * units.for_claim(gaps[0]).is_percent
        caption = (
            f"Each level's {units.title(metric)} minus its reference level's{scale}. A bar that "
            "crosses zero proves no gap, and no likeness either."
        )
        if len(gaps) > MOST_ROWS:
            caption += (
                f" Of {len(gaps):,} gaps, the proved and then the widest {MOST_ROWS} are shown."
            )
        rows = [_gap_row(certificate, text, gap) for gap in gaps[:MOST_ROWS]]
        references = dict.fromkeys(text.reference(gap) for gap in gaps[:MOST_ROWS])
        title = f"Gap in {subject(certificate, gaps[0])}, against {' or '.join(references)}"
        yield Chart(title, rows, caption)


def _gap_row(certificate: Certificate, text: GapText, gap: Claim) -> Row:
    units, verdict, tone = Units.of_page(certificate), "not proved", "open"
    if least_size(gap):
        # A gap either way is a finding, so neither direction looks welcome.
        verdict, tone = f"proved {'higher' if units.convert(gap).lower > 0 else 'lower'}", "worse"
    label = slice_name(gap.slice) + f", for {gap.model!r}" * (len(certificate.models) > 1)
    detail = seen(gap, unit(certificate)) if gap.observed is None else text.seen(gap)
    ratio = ratio_beside(certificate, gap)
    return Row(label, detail, gap, units, verdict, tone, units.span(ratio) if ratio else "")


def slice_charts(certificate: Certificate) -> Iterator[Chart]:
    """The featured model's slices, for each claim but the error, which has a chart of its own."""
    model, units = featured_model(certificate), Units.of_page(certificate)
    for overall in certificate.singles if certificate.record.is_audit else ():
        kind = METRICS[overall.metric]
        is_main = kind.name == certificate.record.main_metric
        if overall.slice or overall.model != model or kind.compared is not kind or is_main:
            continue
        claims, total = _slices(certificate, overall)
        rows = [
            Row(slice_name(c.slice), seen(c, unit(certificate), units), c, units) for c in claims
        ]
        caption = f"Of {total:,} slices, the {len(rows)} that stand out most are shown."
        title = f"{capital(subject(certificate, overall))} by slice"
        title += f", of {model!r}" * (len(certificate.models) > 1)
        yield Chart(title, rows, caption * (total > len(rows)))


def _slices(certificate: Certificate, overall: Claim) -> tuple[list[Claim], int]:
    """The slices whose intervals lie furthest from the overall value, and the number of all."""
    centre = overall.observed or 0.0

    def furthest(lower: np.ndarray, upper: np.ndarray) -> list[int]:
        distance = np.maximum(lower - centre, centre - upper)
        return sorted(np.argsort(-distance, kind="stable")[:MOST_ROWS].tolist())

    claims = [
        claim
        for claim in certificate.singles
        if claim.slice and (claim.metric, claim.model) == (overall.metric, overall.model)
    ]
    total = len(claims)
    for family, own in places_of(certificate, overall.metric, overall.model):
        chosen = own[furthest(family.lower[own], family.upper[own])]
        claims, total = [*claims, *map(family.claim_at, chosen.tolist())], total + len(own)
    ends = np.array([[c.lower for c in claims], [c.upper for c in claims]])
    return [claims[place] for place in furthest(*ends)], total
