"""Every claim of an audit as a table for a spreadsheet."""

import pandas as pd

from riskcert.certificate import Certificate
from riskcert.certificate.metrics import ERROR, PAIRED
from riskcert.report.findings import EVEN_ODDS, findings
from riskcert.report.text.audit import slice_name


def claims_table(certificate: Certificate) -> pd.DataFrame:
    """`Certificate.to_frame` with slices in words, and a verdict on each claim about an error.

    ``provably_worse`` compares a slice with its model's overall error, and a model's error with
    that of the model with the smallest bound. For a pair it is about the rival's error. It is blank
    where nothing was compared.
    """
    table, found = certificate.to_frame(), findings(certificate, most_slices=0)
    table["slice"] = table["slice"].map(slice_name)
    overall = table["model"].map({claim.model: claim.upper for claim in found.ranking})
    is_error, is_slice = table["metric"] == ERROR.name, table["slice"] != ""
    is_rival = table["model"].isin(found.worse_models + found.undecided)
    verdict = pd.Series(pd.NA, index=table.index, dtype="boolean")
    for rows, is_worse in (
        (is_error & is_slice, table["lower"] > overall),
        (is_error & ~is_slice & is_rival, table["model"].isin(found.worse_models)),
        (table["metric"] == PAIRED.name, table["upper"] < EVEN_ODDS),
    ):
        verdict = verdict.mask(rows, is_worse)
    table["provably_worse"] = verdict
    first = [
        name for name in ("metric", "model", "rival", "slice", "provably_worse") if name in table
    ]
    return table[first + table.columns.drop(first).tolist()]
