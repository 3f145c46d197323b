"""What a reader should know about a table. None of it shapes the model or a bound."""

from typing import Any

import numpy as np

from riskcert.tabular.values import value_of


def trivial_guess(y: Any) -> dict[str, Any]:
    """How always guessing the commonest class fares on these labels."""
    labels, counts = np.unique(y, return_counts=True)
    label = value_of(labels[counts.argmax()])
    return {"label": label, "errors": len(y) - int(counts.max()), "n": len(y)}
