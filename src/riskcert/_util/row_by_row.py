"""A probe for models whose answer for a row depends on the rows that come with it."""

from collections.abc import Callable
from typing import Any

import numpy as np

_PROBED_ROWS = 16
# Single precision rounds a real-valued prediction differently in different batches.
_ROUNDING = 1e-5


def check_row_by_row(predict: Callable[[Any], Any], X: Any) -> None:
    """Refuse a model that answers differently for rows given alone. Passing proves nothing.

    Its errors on a sample would not be independent. One difference is let pass, as rounding can
    tip an exact tie.
    """
    rows, count = getattr(X, "iloc", X), min(len(X), 32 * _PROBED_ROWS)
    if not count:
        return
    together = np.asarray(predict(rows[:count]))[-_PROBED_ROWS:]
    alone = np.concatenate([predict(rows[row : row + 1]) for row in range(count)[-_PROBED_ROWS:]])
    if alone.dtype.kind == together.dtype.kind == "f":
        scale = np.abs(together[np.isfinite(together)]).max(initial=0.0)
        differs = ~np.isclose(alone, together, rtol=0, atol=_ROUNDING * scale, equal_nan=True)
    else:
        differs = alone != together
    if np.count_nonzero(differs) > 1:
        raise ValueError(
            "The model's prediction for a row changes with the other rows passed along, so no "
            "bound applies. Compute statistics in fit, never in transform or predict."
        )
