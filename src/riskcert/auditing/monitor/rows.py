"""The rows of a log as losses."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.auditing.marks import Marks
from riskcert.auditing.matching import Spellings, key_reader, match, read_labels
from riskcert.auditing.monitor.labels import refuse_unmet_positive
from riskcert.certificate.metrics import Answers
from riskcert.certificate.requests import MonitorRequest
from riskcert.tabular.cells import as_numbers, is_missing_mark, spellings
from riskcert.tabular.frames import listing
from riskcert.tabular.values import accept_option, is_accepted, value_of

ROLES = ("truth", "prediction", "loss", "correct")
_MOST_STRAYS_NAMED = 3


def columns_by_role(request: MonitorRequest) -> dict[str, str]:
    """The columns that a request names, if they give exactly one way to score a row."""
    columns = {role: name for role in ROLES if (name := getattr(request, role)) is not None}
    if list(columns) not in (["truth", "prediction"], ["loss"], ["correct"]):
        raise ValueError(
            "Give --truth with --prediction, or --loss (0 is right, 1 is wrong), or --correct "
            "(1 is right, 0 is wrong): exactly one of the three."
        )
    if len(set(columns.values())) < len(columns):
        raise ValueError(f"--truth and --prediction both name the column {columns['truth']!r}.")
    return columns


class LossReader:
    """Scores batches of rows. A row with no label yet is NaN; a blank prediction is wrong.

    A mark such as NA among words is a label if the truth column is accepted. Otherwise it is
    no label with ``skip_unlabelled``, and refused without.
    """

    def __init__(
        self,
        columns: Mapping[str, str],
        request: MonitorRequest,
        positive: Any,
        where: Callable[[int], str],
    ) -> None:
        if positive is not None and "truth" not in columns:
            raise ValueError("Rates need labels: give --truth and --prediction.")
        self._positive = positive
        self._columns, self._exact, self._where = columns, request.exact, where
        self._skip, self._accept = request.skip_unlabelled, request.accept
        self._seen = Spellings({}, {columns["prediction"]: {}} if "truth" in columns else {})
        self._marks = Marks()
        self._missing: set[str] = set()

    def answers(self, frame: pd.DataFrame) -> Answers:
        if "loss" in self._columns:
            return Answers(self._scores(frame[self._columns["loss"]]))
        if "correct" in self._columns:
            return Answers(1 - self._scores(frame[self._columns["correct"]]))
        truth, predictions = frame[self._columns["truth"]], frame[[self._columns["prediction"]]]
        codes, spelled = read_labels(truth, self._exact)
        self._judge_marks(truth, codes, spelled)
        labelled = np.array([bool(t.strip()) and t not in self._missing for t in spelled])[codes]
        sides = () if self._positive is None else np.zeros((3, len(frame)), dtype=bool)
        answers = Answers(np.full(len(frame), np.nan), *sides)
        if not labelled.any():
            return answers
        if not labelled.all():
            codes, used = pd.factorize(codes[labelled])
            spelled, predictions = [spelled[code] for code in used], predictions[labelled]
        matched = match(codes, spelled, predictions, self._exact, self._positive)
        self._seen = Spellings.merged([self._seen, matched.spellings])
        self._seen.check(self._columns["truth"], self._exact)
        for whole, part in zip(answers, matched.answers, strict=True):
            if whole is not None:
                whole[labelled] = part.ravel()
        return answers

    def refuse_unmet_positive(self) -> None:
        """For a stream in which the positive label has not occurred."""
        if not is_accepted(column := self._columns["truth"], self._accept):
            labels = set(map(value_of, self._seen.true))
            refuse_unmet_positive(self._positive, labels, f"pass {accept_option(column)}")

    def check_vocabulary(self) -> None:
        """Refuse predictions that use other labels than the truth."""
        self._seen.check_vocabulary()

    def notes(self) -> Iterator[str]:
        if respelled := self._seen.respelled(self._exact):
            yield (
                f"Predictions taken for a true label that is spelled differently: {respelled:,}. "
                "--exact turns that off."
            )
        true = set(map(key_reader(self._exact), self._seen.true))
        strays = [name for key, name in self._seen.classes(self._exact).items() if key not in true]
        # More than a few are free-text answers, which do not belong in a shared certificate.
        if 0 < len(strays) <= _MOST_STRAYS_NAMED and self._seen.is_complete:
            yield f"Predicted but never the true label: {listing(strays)}. Check the spelling."

    def _judge_marks(self, truth: pd.Series, codes: NDArray[np.intp], spelled: list[str]) -> None:
        """Decide which marks are no label. Rows already counted cannot be read in another way."""
        column, earlier = self._columns["truth"], self._marks
        self._marks = earlier.then(
            Marks.of(column, codes, spelled, lambda at: self._where(truth.index[at]), self._accept)
        )
        labels = [*spelled, *self._seen.true]
        # Until a label comes, NA may yet turn out to stand among numbers.
        skip = self._skip or all(map(is_missing_mark, labels))
        missing, _ = self._marks.missing(labels, skip=skip, remedy="pass --skip-unlabelled")
        if changed := sorted(missing.intersection(earlier.places) ^ self._missing):
            raise ValueError(
                f"Column {column!r} has {listing(changed[:1])} at {earlier.places[changed[0]]}, "
                "which is a label among words but not among numbers. If it is a label, pass "
                f"{accept_option(column)}. If not, leave such cells blank."
            )
        self._missing = missing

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
