"""Predictions against true labels, in a form that does not depend on where batches are cut."""

import heapq
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.batch import Batch
from riskcert.auditing.cells import Coded
from riskcert.auditing.question import Question
from riskcert.tabular.cells import canonical, spell, spellings
from riskcert.tabular.labels import LabelBook, label_key

# Free-text answers are nearly all different, and keeping them would make memory grow.
MOST_LABELS = 10_000
# Of the answers that are never a true label, the commonest few are listed as classes.
_MOST_STRAYS = 20


def key_reader(exact: bool) -> Callable[[object], str]:
    """The function that gives the text on which two labels must agree."""
    return spell if exact else label_key


@dataclass(frozen=True, slots=True)
class Spellings:
    """How often each spelling occurs in the truth and in each column of predictions."""

    true: Mapping[str, int]
    predicted: Mapping[str, Mapping[str, int]]

    @classmethod
    def merged(cls, parts: Sequence["Spellings"]) -> Self:
        predicted = {
            name: _total([part.predicted[name] for part in parts]) for name in parts[0].predicted
        }
        return cls(_total([part.true for part in parts]), predicted)

    @property
    def is_complete(self) -> bool:
        return all(len(seen) <= MOST_LABELS for seen in (self.true, *self.predicted.values()))

    def check(self, column: str, exact: bool) -> None:
        """Refuse labels that clash, and predictions that are scores or use other labels."""
        book = LabelBook(exact)
        book.truth(sorted(self.true), column)
        for name, seen in self.predicted.items():
            book.predicted(sorted(seen), name)
        if self.is_complete:
            book.check()

    def classes(self, exact: bool) -> dict[str, str]:
        """Each class's key and name: the true ones, then some that are only predicted."""
        key, name = key_reader(exact), str if exact else canonical
        answers = _total(list(self.predicted.values()))
        names = {key(text): name(text) for text in sorted(self.true)}
        room = len(names) + _MOST_STRAYS
        for text in sorted(answers, key=lambda text: (-answers[text], text)):
            if text.strip() and len(names) < room:
                names.setdefault(key(text), name(text))
        return names

    def count_predictions(self, counts_if: Callable[[str], bool]) -> int:
        return sum(
            count
            for seen in self.predicted.values()
            for text, count in seen.items()
            if counts_if(text)
        )


@dataclass(frozen=True, slots=True)
class Match:
    """A batch's true classes, and a line per model of wrong and of positive predictions."""

    truth: Coded
    wrong: NDArray[np.bool_]
    flagged: NDArray[np.bool_] | None
    spellings: Spellings


def match(batch: Batch, codes: NDArray[np.intp], spelled: list[str], question: Question) -> Match:
    """Score each prediction, given the spellings of the truth. A blank prediction is wrong."""
    key = key_reader(question.exact)
    truth = Coded.of(codes, [key(text) for text in spelled])
    code_of = {level: code for code, level in enumerate(truth.levels)}
    # The positive label needs a code even in a batch where it is never the truth.
    positive = code_of.setdefault(key(question.positive), len(code_of))
    other, blank = len(code_of), len(code_of) + 1
    kind = np.min_scalar_type(blank)
    true = truth.codes.astype(kind)

    answers, seen = np.empty((batch.models.shape[1], len(batch)), dtype=kind), {}
    for line, (name, column) in zip(answers, batch.models.items(), strict=True):
        positions, texts = spellings(column)
        table = [code_of.get(key(text), other) if text.strip() else blank for text in texts]
        np.array(table, dtype=kind).take(positions, out=line, mode="clip")
        seen[str(name)] = _counted(positions, texts)
    flagged = None
    if question.rates:
        flagged = (answers == positive) | ((answers == blank) & (true != positive))
    return Match(truth, answers != true, flagged, Spellings(_counted(codes, spelled), seen))


def _counted(codes: NDArray[np.intp], texts: list[str]) -> Mapping[str, int]:
    counts: Counter[str] = Counter()
    for text, count in zip(texts, np.bincount(codes).tolist(), strict=True):
        counts[text] += count
    return _first(counts)


def _total(parts: Sequence[Mapping[str, int]]) -> Mapping[str, int]:
    counts: Counter[str] = Counter()
    for part in parts:
        counts.update(part)
    return _first(counts)


def _first(counts: Mapping[str, int]) -> Mapping[str, int]:
    """Keep the spellings that sort first, as their counts stay exact through every merge."""
    if len(counts) <= MOST_LABELS:
        return counts
    return {text: counts[text] for text in heapq.nsmallest(MOST_LABELS + 1, counts)}
