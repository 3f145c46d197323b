"""The rows of a log as losses."""

import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_numbers, spellings
from riskcert.tabular.frames import listing
from riskcert.tabular.labels import MISSING, LabelBook, label_key

ROLES = ("truth", "prediction", "loss", "correct")
# Free-text answers are nearly all different, and remembering them would make memory grow.
_MOST_LABELS = 10_000
_MOST_STRAYS_NAMED = 3


def columns_by_role(request: Mapping[str, Any]) -> dict[str, str]:
    """The columns that a request names, if they give exactly one way to score a row."""
    columns = {role: request[role] for role in ROLES if request.get(role) is not None}
    if list(columns) not in (["truth", "prediction"], ["loss"], ["correct"]):
        raise ValueError(
            "Give --truth with --prediction, or --loss (0 is right, 1 is wrong), or --correct "
            "(1 is right, 0 is wrong): exactly one of the three."
        )
    if len(set(columns.values())) < len(columns):
        raise ValueError(f"--truth and --prediction both name the column {columns['truth']!r}.")
    return columns


class LossReader:
    """Scores batches of rows. A row with no label yet is NaN; a blank prediction is wrong."""

    def __init__(
        self, columns: Mapping[str, str], exact: bool, where: Callable[[int], str]
    ) -> None:
        self._columns, self._where = columns, where
        self._book, self._respelled_earlier = LabelBook(exact), 0
        self._true: set[int] = set()
        self._predicted: set[int] = set()

    def losses(self, frame: pd.DataFrame) -> NDArray[np.float64]:
        if "loss" in self._columns:
            return self._scores(frame[self._columns["loss"]])
        if "correct" in self._columns:
            return 1 - self._scores(frame[self._columns["correct"]])
        if len(self._book.names) > _MOST_LABELS:
            self._respelled_earlier += self._book.respelled
            self._book, self._true, self._predicted = LabelBook(self._book.exact), set(), set()
        truth, prediction = self._columns["truth"], self._columns["prediction"]
        true = self._book.truth(frame[truth], truth)
        predicted = self._book.predicted(frame[prediction], prediction)
        self._true.update(pd.unique(true).tolist(), [MISSING])
        self._predicted.update(pd.unique(predicted[true != MISSING]).tolist())
        return np.where(true == MISSING, np.nan, predicted != true)

    def check_vocabulary(self) -> None:
        """Refuse predictions that use other labels than the truth."""
        self._book.check()

    def notes(self) -> Iterator[str]:
        if respelled := self._respelled_earlier + self._book.respelled:
            yield (
                f"Predictions taken for a true label that is spelled differently: {respelled:,}. "
                "--exact turns that off."
            )
        strays = [self._book.names[code] for code in sorted(self._predicted - self._true)]
        # More than a few are free-text answers, which do not belong in a shared certificate.
        if 0 < len(strays) <= _MOST_STRAYS_NAMED:
            yield f"Predicted but never the true label: {listing(strays)}. Check the spelling."

    def signatures(self, frame: pd.DataFrame, losses: NDArray[np.float64]) -> NDArray[np.float64]:
        """Numbers that tell each row's meaning, and survive a rewrite of 1 as 1.0."""
        labels = [self._columns[role] for role in ROLES[:2] if role in self._columns]
        columns = [losses + 0.0, *(_label_hashes(frame[name]) for name in labels)]
        return np.column_stack(columns).astype("<f8", order="C")

    def _scores(self, column: pd.Series) -> NDArray[np.float64]:
        numbers = as_numbers(column)
        unread = np.flatnonzero(~((numbers >= 0) & (numbers <= 1)))
        codes, spelled = spellings(column.iloc[unread])
        filled = np.array([bool(text.strip()) for text in spelled], dtype=bool)[codes]
        if filled.any():
            first = int(filled.argmax())
            raise ValueError(
                f"Column {column.name!r} has {listing([spelled[codes[first]]])} at "
                f"{self._where(column.index[unread[first]])}. Give a number from 0 to 1, or "
                "leave the cell blank while its label is pending."
            )
        return numbers


def _label_hashes(column: pd.Series) -> NDArray[np.int64]:
    codes, spelled = spellings(column)
    return np.array([zlib.crc32(label_key(text).encode()) for text in spelled])[codes]
