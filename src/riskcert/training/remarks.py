"""What a reader should know about a table. None of it shapes the model or a bound."""

from typing import Any

import numpy as np

from riskcert.tabular.cells import canonical, spell
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.frames import listing


def trivial_guess(y: Any) -> dict[str, Any]:
    """How always guessing the commonest class fares on these labels."""
    labels, counts = np.unique(y, return_counts=True)
    label = canonical(spell(labels[counts.argmax()]))
    return {"label": label, "errors": len(y) - int(counts.max()), "n": len(y)}


def column_notes(types: ColumnTypes | None) -> list[str]:
    notes = []
    if types is not None and types.ids:
        notes.append(f"Taken for ids, and not used as features: {listing(types.ids)}.")
    if types is not None and types.stray:
        notes.append(
            f"Words among the numbers of {listing(types.stray)} were read as missing: "
            f"{sum(types.stray.values()):,} cells of the training rows."
        )
    return notes
