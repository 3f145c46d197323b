"""A certificate as a compact view for notebooks."""

from dataclasses import replace

from riskcert.certificate import Certificate
from riskcert.report.page.charts import Chart, detail_charts, gaps_charts, main_charts
from riskcert.report.page.filling import fill

_MOST_ROWS = 5


def notebook_view(certificate: Certificate) -> str:
    """Give an HTML fragment whose styles touch nothing else in the notebook."""
    details = [
        replace(chart, rows=chart.rows[:_MOST_ROWS], caption=_cut_short(chart))
        for chart in gaps_charts(certificate) + detail_charts(certificate)
    ]
    overall = [replace(chart, caption="") for chart in main_charts(certificate)]
    return fill("notebook.html", certificate, charts=overall + details)


def _cut_short(chart: Chart) -> str:
    return f"Only the first {_MOST_ROWS} are shown." if len(chart.rows) > _MOST_ROWS else ""
