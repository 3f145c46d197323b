"""A certificate as one offline page."""

import shlex
from typing import Any

from riskcert.certificate import Certificate
from riskcert.report.page import curves, facts, rows, theorems
from riskcert.report.page.answering import answering_plot
from riskcert.report.page.charts import detail_charts, gaps_charts, main_charts
from riskcert.report.page.digest import cover_markup, page_digest
from riskcert.report.page.filling import LONGEST_TEXT, fill
from riskcert.report.page.regression import regression_plots
from riskcert.report.page.roc import roc_band
from riskcert.report.text.numbers import confidence
from riskcert.report.withholding import Withholding


def render(certificate: Certificate, **cover: Any) -> str:
    """Give the page. It has no scripts, loads nothing, and follows from the certificate alone.

    The certificate is shown as it stands: call its ``verify`` first if it came from elsewhere.
    Keywords, such as ``title`` and ``min_count``, are those of ``Certificate.with_cover``.
    """
    stored, certificate = certificate, certificate.with_cover(**cover)
    record, hide = certificate.record, Withholding(certificate)
    return fill(
        "report.html",
        certificate,
        digest=page_digest(stored),
        changed_cover=certificate is not stored and cover_markup(record.cover),
        confidence=confidence(certificate.delta),
        table=record.data and record.data.name,
        main_charts=main_charts(certificate),
        detail_charts=detail_charts(certificate),
        gap_charts=gaps_charts(certificate),
        columns=facts.column_roles(certificate),
        flow=rows.flow(certificate),
        count_tables=rows.count_tables(certificate),
        confusion_tables=rows.confusion_tables(certificate),
        roc_plots=list(curves.roc_plots(certificate)),
        calibration_plots=list(curves.calibration_plots(certificate)),
        roc=roc_band(certificate),
        plots=None if _has_small_bins(hide) else regression_plots(certificate),
        answering=None if hide.is_on else answering_plot(certificate),
        model=record.model,
        steps=theorems.steps(certificate),
        facts=facts.data_facts(certificate),
        replay=_replay_command(certificate),
    )


def _has_small_bins(hide: Withholding) -> bool:
    regression = hide.certificate.record.regression
    return bool(regression and hide.any_small(*(each.n for each in regression.bins)))


def _replay_command(certificate: Certificate) -> str | None:
    if certificate.record.data is None or certificate.record.is_live:
        return None
    words = ["riskcert", "verify", "certificate.json"]
    if file := certificate.record.model_file:
        words += ["--model-file", file.name]
    if parts := certificate.record.parts:
        command = shlex.join([*words, "--data", *(part.name for part in parts)])
        return command if len(command) <= LONGEST_TEXT else shlex.join([*words, "--data", "FOLDER"])
    for option, table in certificate.record.tables.items():
        words += [f"--{option}", "TABLE" if table.name == "standard input" else table.name]
    return shlex.join(words)
