"""A model's predictions for a table file, a batch at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from riskcert.tabular.frames import check_distinct, listing
from riskcert.tabular.reading import TableStream
from riskcert.tabular.source import reading_notes

# A few odd cells are usual in any table.
_UNUSUAL_SHARE = 0.1


class Predictions:
    """Frames with a ``prediction`` for each row of the table. Columns are checked at once."""

    def __init__(
        self, model: Any, table: TableStream, keep: Sequence[str] = (), probabilities: bool = False
    ) -> None:
        if probabilities and not hasattr(model, "predict_proba"):
            raise ValueError("This model gives labels only; leave out --probabilities.")
        self._model, self._table, self._keep = model, table, list(keep)
        self._features = _features(model, table, table.find(keep))
        self._chances = [f"probability of {label}" for label in model.classes_ if probabilities]
        self._unfamiliar: Counter[str] = Counter()
        self._rows = 0
        check_distinct([*keep, "prediction", *self._chances], "The output")

    def __iter__(self) -> Iterator[pd.DataFrame]:
        is_named = hasattr(self._model, "feature_names_in_")
        types = getattr(getattr(self._model, "predictor_", None), "columns_", None)
        for batch in self._table.batches([*self._features, *self._keep]):
            X = batch[self._features]
            result = batch[self._keep].assign(prediction=self._model.predict(X))
            if self._chances:
                result[self._chances] = self._model.predict_proba(X)
            if is_named and types is not None:
                self._unfamiliar.update(types.unfamiliar(X))
            self._rows += len(X)
            yield result

    def notes(self) -> list[str]:
        """What was unusual in the table, once it has been read to the end."""
        notes = reading_notes(self._table.source.to_dict())
        odd = [name for name, n in self._unfamiliar.items() if n >= _UNUSUAL_SHARE * self._rows]
        if odd:
            notes.append(
                f"Many cells of {listing(odd)} are unlike the training rows: blank, unreadable, "
                "of a new level, or far out of range. The certificate may not hold for this table."
            )
        if self._chances and hasattr(self._model, "threshold_"):
            notes.append("The predictions follow the certified threshold, not the likeliest class.")
        return notes


def _features(model: Any, table: TableStream, kept: list[str]) -> list[str]:
    if hasattr(model, "feature_names_in_"):
        table.find(names := model.feature_names_in_.tolist())
        return names
    names = [name for name in table.columns if name not in kept]
    if len(names) != model.n_features_in_:
        raise ValueError(
            f"The model was fitted on {model.n_features_in_} unnamed columns, and {table.name} "
            f"has {len(names)}. Give just those columns, in the same order."
        )
    return names
