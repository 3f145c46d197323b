"""Refusing a run that had nothing to learn from, or no text for its encoder."""

import pandas as pd

from riskcert.tabular.cells import factorize
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.frames import listing

# In fewer training rows than this, a column may be constant by chance.
_FEWEST_TO_JUDGE = 20


def check_usable(columns: ColumnTypes, X: pd.DataFrame, training: int, has_encoder: bool) -> None:
    """``training`` counts the rows on which the columns were judged."""
    constants = columns.constants
    if training < _FEWEST_TO_JUDGE:
        constants = [name for name in constants if len(X) > 1 and len(factorize(X[name])[1]) < 2]
    left_out = {"ids": columns.ids, "calendar dates": columns.hidden_dates, "constant": constants}
    if not columns.are_usable and set(X.columns) <= set().union(*left_out.values()):
        found = "; ".join(f"{kind}: {listing(names)}" for kind, names in left_out.items() if names)
        raise ValueError(
            f"No column can be learned from ({found}), so the model would be a constant guess. "
            "Add a column of numbers, categories or free text. Your own estimator reads text only "
            "through a vectoriser in its Pipeline."
        )
    if has_encoder and not (columns.blocks and columns.blocks.texts):
        raise ValueError(
            "An encoder was named, but the training rows have no column of free text: one of at "
            "least ten different texts of several words. Leave out --encoder (encoder= in Python)."
        )
