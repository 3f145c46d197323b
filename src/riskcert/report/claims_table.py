"""Every claim of an audit as a table for a spreadsheet."""

import numpy as np
import pandas as pd

from riskcert.certificate import Certificate
from riskcert.certificate.metrics import METRICS, PAIRED
from riskcert.report.findings import EVEN_ODDS, findings, worst_case
from riskcert.report.text.phrases import slice_name
from riskcert.report.units import Units
from riskcert.report.verdicts import comparisons

_FIRST_COLUMNS = (
    "metric",
    "measure",
    "model",
    "rival",
    "baseline",
    "slice",
    "reference",
    "verdict",
    "provably_worse",
)


def claims_table(certificate: Certificate) -> pd.DataFrame:
    """`Certificate.to_frame` with slices in words, and a verdict on each claim about an error.

    ``provably_worse`` compares a slice with its model's overall error, and a model's error with
    that of the model with the smallest bound. For a pair it is about the rival's error. For a
    difference it is about the baseline, and for a gap about the reference level, by any amount. It
    is blank where nothing was compared.
    """
    table, found = certificate.to_frame(), findings(certificate, most_slices=0)
    table["slice"] = table["slice"].map(slice_name)
    overall = table["model"].map({claim.model: worst_case(claim) for claim in found.ranking})
    main = METRICS[certificate.record.main_metric]
    best_case = -table["upper"] if main.is_rate else table["lower"]
    is_error, is_slice = table["metric"] == main.name, table["slice"] != ""
    is_rival = table["model"].isin(found.worse_models + found.undecided)
    verdict = pd.Series(pd.NA, index=table.index, dtype="boolean")
    for rows, is_worse in (
        (is_error & is_slice, best_case > overall),
        (is_error & ~is_slice & is_rival, table["model"].isin(found.worse_models)),
        (table["metric"] == PAIRED.name, table["upper"] < EVEN_ODDS),
    ):
        verdict = verdict.mask(rows, is_worse)
    for name, rows in table.groupby("metric").groups.items():
        if METRICS[str(name)].is_signed and METRICS[str(name)].better != "neither":
            is_rate = METRICS[str(name)].is_rate
            verdict[rows] = (table["upper"] < 0 if is_rate else table["lower"] > 0)[rows]
    table["provably_worse"] = verdict
    if certificate.record.baseline is not None:
        _add_verdicts(table, certificate)
    if (units := Units.of_limits(certificate)).range:
        _convert(table, units)
    if "reference" in table:
        _add_directions(table)
    first = [name for name in _FIRST_COLUMNS if name in table]
    return table[first + table.columns.drop(first).tolist()]


def _add_verdicts(table: pd.DataFrame, certificate: Certificate) -> None:
    found = comparisons(certificate)
    verdicts = {(c.claim.metric, c.model, slice_name(c.slice)): c.verdict for c in found}
    keys = zip(table["metric"], table["model"], table["slice"], strict=True)
    table["verdict"] = [verdicts.get(key) for key in keys]
    is_difference = table["metric"].map(lambda name: METRICS[name].base is not None)
    table["baseline"] = pd.Series(found.baseline, index=table.index).where(is_difference)


def _add_directions(table: pd.DataFrame) -> None:
    """The verdict on a gap or a ratio says which way the bounds in the table point."""
    kinds = table["metric"].map(METRICS)
    even = kinds.map(lambda kind: float(kind.is_ratio))
    found = np.select(
        [table["lower"] > even, table["upper"] < even], ["higher", "lower"], "undecided"
    )
    table["verdict"] = pd.Series(found).where(table["reference"].notna(), table.get("verdict"))


def _convert(table: pd.DataFrame, units: Units) -> None:
    """Put the bounds into the user's units, which ``measure`` names. The evidence stays scaled."""
    numbers = ["lower", "observed", "upper"]
    for name, rows in table.groupby("metric").groups.items():
        columns = table.loc[rows, numbers].to_numpy(float).T
        table.loc[rows, numbers] = np.column_stack(units.convert_columns(str(name), *columns))
        kind, title = METRICS[str(name)], units.title(str(name))
        is_own = kind.compared is kind
        table.loc[rows, "measure"] = title if is_own else kind.title_around.format(title)
