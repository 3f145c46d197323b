"""A certificate as one offline page."""

import shlex

from riskcert.certificate import Certificate
from riskcert.report.page import grounds
from riskcert.report.page.charts import detail_charts, main_charts
from riskcert.report.page.digest import page_digest
from riskcert.report.page.filling import LONGEST_TEXT, fill
from riskcert.report.page.regression import regression_plots
from riskcert.report.page.roc import roc_band
from riskcert.report.text.numbers import confidence


def render(certificate: Certificate) -> str:
    """Give the page. It has no scripts, loads nothing, and follows from the certificate alone.

    The certificate is shown as it stands: call its ``verify`` first if it came from elsewhere.
    """
    record = certificate.record
    return fill(
        "report.html",
        certificate,
        digest=page_digest(certificate),
        confidence=confidence(certificate.delta),
        table=record.data and record.data.name,
        main_charts=main_charts(certificate),
        detail_charts=detail_charts(certificate),
        roc=roc_band(certificate),
        plots=regression_plots(certificate),
        model=record.model,
        steps=grounds.steps(certificate),
        facts=grounds.data_facts(certificate),
        replay=_replay_command(certificate),
    )


def _replay_command(certificate: Certificate) -> str | None:
    if certificate.record.data is None or certificate.method == "monitor":
        return None
    words = ["riskcert", "verify", "certificate.json"]
    if parts := grounds.parts_of(certificate):
        command = shlex.join([*words, "--data", *(part.name for part in parts)])
        return command if len(command) <= LONGEST_TEXT else shlex.join([*words, "--data", "FOLDER"])
    for option, table in certificate.record.tables.items():
        words += [f"--{option}", "TABLE" if table.name == "standard input" else table.name]
    return shlex.join(words)
