"""What a reader should know about a table. None of it shapes the model or a bound."""

from typing import Any

import numpy as np
import pandas as pd

from riskcert.tabular.cells import canonical, spell
from riskcert.tabular.columns import ColumnTypes, leaks
from riskcert.tabular.frames import listing


def trivial_guess(y: Any) -> dict[str, Any]:
    """How always guessing the commonest class fares on these labels."""
    labels, counts = np.unique(y, return_counts=True)
    label = canonical(spell(labels[counts.argmax()]))
    return {"label": label, "errors": len(y) - int(counts.max()), "n": len(y)}


def leak_notes(X: pd.DataFrame, y: Any) -> list[str]:
    if not (leaking := leaks(X, y)):
        return []
    return [
        f"Possible leak: {listing(leaking)} repeats the target. Drop any column that is not "
        "known when a prediction is needed, or the bound says nothing about real use."
    ]


def column_notes(types: ColumnTypes | None) -> list[str]:
    notes = []
    if types is not None and types.ids:
        notes.append(f"Taken for ids, and not used as features: {listing(types.ids)}.")
    if types is not None and types.stray:
        notes.append(f"Text among the numbers of {listing(types.stray)} was read as missing.")
    return notes
