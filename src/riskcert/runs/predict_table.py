"""A model's predictions for a table file, a batch at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from riskcert.tabular.frames import check_distinct, check_present


def predict_batches(
    model: Any, table: Any, keep: Sequence[str] = (), probabilities: bool = False
) -> Iterator[pd.DataFrame]:
    """Check the columns at once, and give the batches lazily. ``table`` is an open table."""
    if hasattr(model, "feature_names_in_"):
        features = model.feature_names_in_.tolist()
    else:
        features = [name for name in table.columns if name not in keep]
        if len(features) != model.n_features_in_:
            raise ValueError(
                f"The model was fitted on {model.n_features_in_} unnamed columns, and "
                f"{table.name} has {len(features)}. Give just those columns, in the same order."
            )
    check_present([*features, *keep], table.columns, table.name)
    if probabilities and not hasattr(model, "predict_proba"):
        raise ValueError("This model gives labels only; leave out --probabilities.")
    chances = [f"probability of {label}" for label in model.classes_] if probabilities else []
    check_distinct([*keep, "prediction", *chances], "The output")

    def predicted(batch: pd.DataFrame) -> pd.DataFrame:
        X = batch[features]
        result = batch[list(keep)].assign(prediction=model.predict(X))
        if chances:
            result[chances] = model.predict_proba(X)
        return result

    return map(predicted, table.batches(list(dict.fromkeys([*features, *keep]))))
