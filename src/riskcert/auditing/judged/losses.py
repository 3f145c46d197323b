"""Each row's true loss, where it has one, and its loss in the judge's eyes."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.rows import Batch
from riskcert.auditing.matching import Spellings, match, read_labels
from riskcert.tabular.cells import is_missing_mark
from riskcert.tabular.labels import describe_doubt, missing_marks
from riskcert.tabular.targets import blank_numbers
from riskcert.tabular.values import accept_option, is_accepted

Losses = NDArray[np.float64]


class ScoreReader:
    """For columns of losses or scores. Among numbers, a mark such as NA is a blank."""

    def __init__(self, question: Question) -> None:
        self._question = question

    def read(self, batch: Batch) -> tuple[Losses, Losses]:
        """The true losses, NaN where there is none, and the judge's."""
        if (blank := blank_numbers(batch.judge.iloc[:, 0])).any():
            raise ValueError(_no_verdict(batch, np.argmax(blank)))
        true, is_labelled = np.full(len(batch), np.nan), ~blank_numbers(batch.models.iloc[:, 0])
        true[is_labelled] = self._losses(batch.take(is_labelled))
        return true, self._losses(replace(batch, models=batch.judge))

    def check(self) -> None:
        """Each cell has told all that there is to know about it."""

    def _losses(self, batch: Batch) -> Losses:
        return self._question.losses(batch.scores(False, self._question.limits)[0])


class LabelReader:
    """For a prediction beside the true label and the judge's label."""

    def __init__(self, question: Question) -> None:
        self._question = question
        self._truth = self._judge = ""
        # The first place of each mark such as NA, by column.
        self._marks: dict[str, dict[str, str]] = {"truth": {}, "judge": {}}
        self._seen: dict[str, Spellings] = {}

    def read(self, batch: Batch) -> tuple[Losses, Losses]:
        """The true losses, NaN where there is none, and the judge's."""
        self._truth, self._judge = batch.truth.columns[0], batch.judge.columns[0]
        judge = self._losses(batch, "judge")
        if (blank := np.isnan(judge)).any():
            raise ValueError(_no_verdict(batch, np.argmax(blank)))
        return self._losses(batch, "truth"), judge

    def check(self) -> None:
        """After the last batch, as only all of a column's labels tell what a mark in it means."""
        for role, column in (("truth", self._truth), ("judge", self._judge)):
            places = self._marks[role]
            missing, doubtful = missing_marks([*self._seen[role].true, *places] if places else ())
            for mark in (mark for mark in places if (mark in missing) != _is_blank(mark, role)):
                if_missing = "make the cell blank" if role == "truth" else "give it a verdict"
                raise ValueError(
                    f"Column {column!r} has {mark!r} at {places[mark]}. If it is a label, pass "
                    f"{accept_option(column)}. If it means that there is none, {if_missing}."
                )
            if doubtful and not self._question.skip_unlabelled:
                raise ValueError(describe_doubt(min(doubtful), column, places[min(doubtful)]))
        predicted = {self._judge: self._seen["judge"].true, **self._seen["judge"].predicted}
        true = {text: n for text, n in self._seen["truth"].true.items() if self._is_label(text)}
        seen = Spellings(true, predicted)
        seen.check(self._truth, self._question.exact)
        seen.check_vocabulary()

    def _is_label(self, text: str) -> bool:
        return bool(text.strip()) and not (
            text in self._marks["truth"] and _is_blank(text, "truth")
        )

    def _losses(self, batch: Batch, role: str) -> Losses:
        column: pd.Series = getattr(batch, role).iloc[:, 0]
        exact, places = self._question.exact, self._marks[role]
        codes, texts = read_labels(column, exact)
        blank = np.array([not text.strip() for text in texts])
        if not is_accepted(str(column.name), self._question.accept):
            for code in np.flatnonzero(~blank & list(map(is_missing_mark, texts))):
                places.setdefault(texts[code], batch.place(np.argmax(codes == code)))
                blank[code] = _is_blank(texts[code], role)
        matched = match(codes, texts, batch.models, exact)
        seen = replace(matched.spellings, numbers=frozenset())
        self._seen[role] = (
            Spellings.merged([self._seen[role], seen]) if role in self._seen else seen
        )
        return np.where(blank[codes], np.nan, matched.answers.wrong[0])


def _is_blank(mark: str, role: str) -> bool:
    """Whether a mark is read as a blank until all labels are known. Some are ordinary words."""
    return role == "truth" and bool(missing_marks([mark, "a word"])[0])


def _no_verdict(batch: Batch, row: int | np.integer) -> str:
    return (
        f"The judge's column {batch.judge.columns[0]!r} is blank at {batch.place(row)}. The judge "
        "must score every row, the labelled ones too. Where it failed, fill in one fixed verdict, "
        "such as the worst: the true labels correct for that."
    )
