"""A monitor's charts: one for each watched metric, beside its own limit."""

from collections.abc import Iterator

from riskcert.certificate import Certificate
from riskcert.certificate.metrics import METRICS
from riskcert.certificate.monitoring import watched, watched_by
from riskcert.report.page.layout import Chart, Row
from riskcert.report.text.numbers import as_given
from riskcert.report.text.phrases import capital, rows_of, seen, subject, watched_name
from riskcert.report.units import PLAIN


def monitor_charts(certificate: Certificate) -> Iterator[Chart]:
    for name, (floor, ceiling) in watched(certificate).items():
        kind, claims = METRICS[name], [c for c in certificate.singles if watched_by(c) == name]
        rows = [
            Row(capital(subject(certificate, claim)), seen(claim, rows_of(name)), claim, PLAIN)
            for claim in claims
        ]
        title = capital(watched_name(certificate, name))
        title += "" if kind.better == "neither" else f": {kind.better} is better"
        caption = f"{capital(kind.title)} is {kind.meaning}." if kind.needs_positive else ""
        # A chart has one line, so of two limits it shows the broken one, or else the lower.
        is_high = any(claim.side == "lower" for claim in claims)
        limit = ceiling if is_high or floor is None else floor
        yield Chart(
            title, rows, caption, (f"the limit, {as_given(limit)}", limit) if limit else None
        )
