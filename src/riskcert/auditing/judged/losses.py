"""Each row's true loss, where it has one, and its loss in the judge's eyes."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.rows import Batch
from riskcert.auditing.marks import Marks
from riskcert.auditing.matching import Spellings, match, read_labels
from riskcert.tabular.labels import missing_marks
from riskcert.tabular.targets import blank_numbers
from riskcert.tabular.values import accept_option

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
        self._marks = {"truth": Marks(), "judge": Marks()}
        self._seen: dict[str, Spellings] = {}

    def read(self, batch: Batch) -> tuple[Losses, Losses]:
        """The true losses, NaN where there is none, and the judge's."""
        judge = self._losses(batch, "judge")
        if (blank := np.isnan(judge)).any():
            raise ValueError(_no_verdict(batch, np.argmax(blank)))
        return self._losses(batch, "truth"), judge

    def check(self) -> None:
        """After the last batch, as only all of a column's labels tell what a mark in it means."""
        for role, marks in self._marks.items():
            # A judge's mark is never skipped, and is refused below with its own remedy.
            skip = self._question.skip_unlabelled or role == "judge"
            missing, _ = marks.missing(self._seen[role].true, skip=skip)
            for mark, place in marks.places.items():
                if (mark in missing) != self._is_blank(mark, role):
                    if_missing = "make the cell blank" if role == "truth" else "give it a verdict"
                    raise ValueError(
                        f"Column {marks.column!r} has {mark!r} at {place}. If it is a label, pass "
                        f"{accept_option(marks.column)}. If it means that there is none, "
                        f"{if_missing}."
                    )
        truth, judge = self._seen["truth"], self._seen["judge"]
        true = {text: n for text, n in truth.true.items() if not self._is_blank(text, "truth")}
        seen = Spellings(true, {self._marks["judge"].column: judge.true, **judge.predicted})
        seen.check(self._marks["truth"].column, self._question.exact)
        seen.check_vocabulary()

    def _is_blank(self, text: str, role: str) -> bool:
        """Until all labels are known, a true label's mark is a blank, unless it is also a word."""
        if role == "truth" and text in self._marks[role].places:
            return bool(missing_marks([text, "a word"])[0])
        return not text.strip()

    def _losses(self, batch: Batch, role: str) -> Losses:
        (name, column), question = next(batch.frames[role].items()), self._question
        codes, texts = read_labels(column, question.exact)
        marks = Marks.of(str(name), codes, texts, batch.place, question.accept)
        self._marks[role] = self._marks[role].then(marks)
        blank = np.array([self._is_blank(text, role) for text in texts])
        matched = match(codes, texts, batch.models, question.exact)
        seen = replace(matched.spellings, numbers=frozenset())
        self._seen[role] = (
            Spellings.merged([self._seen[role], seen]) if role in self._seen else seen
        )
        return np.where(blank[codes], np.nan, matched.answers.wrong[0])


def _no_verdict(batch: Batch, row: int | np.integer) -> str:
    return (
        f"The judge's column {batch.judge.columns[0]!r} is blank at {batch.place(row)}. The judge "
        "must score every row, the labelled ones too. Where it failed, fill in one fixed verdict, "
        "such as the worst: the true labels correct for that."
    )
