"""Predictions against true labels, in a form that does not depend on where batches are cut.

A prediction matches the true label that it looks like. `Spellings.check` refuses two true labels
that look alike, so a prediction that is itself a true label can match no other.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.auditing.confusion import MOST_MODELS, Pairs, count_pairs, merged_pairs
from riskcert.auditing.totals import Coded
from riskcert.certificate.metrics import Answers
from riskcert.tabular.cells import as_numbers, spell, spellings
from riskcert.tabular.frames import listing
from riskcert.tabular.labels import all_numbers
from riskcert.tabular.values import is_number, likeness, refuse_lookalikes, short_names, value_of

# Free-text answers are nearly all different, and keeping them would make memory grow.
MOST_LABELS = 10_000
MOST_NUMBERS = 1_000_000
# Of the answers that are never a true label, the commonest few are listed as classes.
_MOST_STRAYS = 20
_FEWEST_SCORES, _FEWEST_STRAY_GRADES = 5, 3
SCORE_HINT = "If it holds scores, give it as --score (scores= in Python), with --cutoff for labels."
_EXACT = "pass --exact (exact=True in Python)"


def key_reader(exact: bool) -> Callable[[object], str]:
    """The function that gives the text on which a prediction and a label must agree."""
    return spell if exact else likeness


def read_labels(column: Any, exact: bool) -> tuple[NDArray[np.intp], list[str]]:
    """A column of labels or predictions, as codes into its spellings."""
    return spellings(column, spell if exact else value_of)


@dataclass(frozen=True, slots=True)
class Spellings:
    """How often each spelling occurs in the truth and in each column of predictions.

    The counts stop at `MOST_LABELS` spellings. A list of codes can be longer, so unless matching
    is exact, ``numbers`` has the `likeness` and the value of every true label that is a number.
    ``pairs`` are for the confusion table of each of a few models.
    """

    true: Mapping[str, int]
    predicted: Mapping[str, Mapping[str, int]]
    numbers: frozenset[tuple[str, str]] = frozenset()
    pairs: Mapping[str, Pairs] = field(default_factory=dict)

    @classmethod
    def merged(cls, parts: Sequence["Spellings"]) -> Self:
        predicted = {
            name: _total([part.predicted[name] for part in parts]) for name in parts[0].predicted
        }
        numbers = parts[0].numbers.union(*(part.numbers for part in parts[1:]))
        if len(numbers) > MOST_NUMBERS:
            raise ValueError(
                f"The true labels are more than {MOST_NUMBERS:,} different numbers, too many to "
                f"tell whether two are one. To match them as they are written, {_EXACT}."
            )
        pairs = {name: merged_pairs([p.pairs[name] for p in parts]) for name in parts[0].pairs}
        return cls(_total([part.true for part in parts]), predicted, numbers, pairs)

    @property
    def is_complete(self) -> bool:
        return all(len(seen) <= MOST_LABELS for seen in (self.true, *self.predicted.values()))

    def check(self, column: str, exact: bool) -> None:
        """Refuse true labels that look alike, and predictions that are scores."""
        if not exact:
            labels = set(map(value_of, self.true))
            if len(dict(self.numbers)) < len(self.numbers):
                labels.update(value for _, value in self.numbers)
            refuse_lookalikes(
                sorted(labels), likeness, column, f"If they are two labels, {_EXACT}."
            )
        if not 0 < len(self.true) <= 2:
            return
        for name, seen in self.predicted.items():
            if len(seen) < _FEWEST_SCORES:
                continue
            numbers = as_numbers(sorted(seen))
            fractions = numbers[np.isfinite(numbers) & (numbers != np.floor(numbers))]
            if len(fractions) >= _FEWEST_SCORES:
                raise ValueError(
                    f"Column {name!r} holds scores such as {listing(fractions[:3])}, not labels. "
                    "Give it as --score (scores= in Python) for its AUC, with --cutoff for "
                    "labels. Or choose a cut-off with `riskcert threshold`."
                )

    def graded_columns(self) -> list[str]:
        """Columns with many numbers that are no label, as points or deciles would have."""
        true = set(map(likeness, self.true))
        return [
            name
            for name, seen in (self.predicted.items() if len(true) == 2 else ())
            if sum(map(is_number, set(map(likeness, seen)) - true)) >= _FEWEST_STRAY_GRADES
        ]

    def check_vocabulary(self) -> None:
        """Refuse predictions that use other labels than the truth: 0/1 and yes/no."""
        if not self.is_complete:
            return
        true = set(map(likeness, self.true))
        for name, seen in self.predicted.items():
            answers = sorted(filter(str.strip, seen))
            if _other_vocabulary(true, set(map(likeness, answers))):
                raise ValueError(
                    f"Column {name!r} predicts {listing(answers)}, but the true labels are "
                    f"{listing(sorted(self.true))}. Recode one so that both use the same labels."
                    + f" {SCORE_HINT}"
                    * (name in self.graded_columns())
                )

    def class_sizes(self, exact: bool) -> Counter[str]:
        """The rows of each true class by its key; nothing if there were too many to count."""
        key, sizes = key_reader(exact), Counter[str]()
        for text, rows in self.true.items() if self.is_complete else ():
            sizes[key(text)] += rows
        return sizes

    def classes(self, exact: bool) -> dict[str, str]:
        """Each class's key and name: the true ones, then some that are only predicted."""
        key = key_reader(exact)
        answers = _total(list(self.predicted.values()))
        names = {key(text): text for text in sorted(self.true)}
        room = len(names) + _MOST_STRAYS
        for text in sorted(answers, key=lambda text: (-answers[text], text)):
            if text.strip() and len(names) < room:
                names.setdefault(key(text), text)
        if exact:
            return names
        return dict(zip(names, short_names(list(map(value_of, names.values()))), strict=True))

    def blanks(self) -> dict[str, int]:
        """How many of each column's predictions are blank."""
        return {
            name: sum(count for text, count in seen.items() if not text.strip())
            for name, seen in self.predicted.items()
        }

    def respelled(self, exact: bool) -> int:
        """How many predictions were taken for a true label that is spelled differently."""
        if exact or not self.is_complete:
            return 0
        keys = set(map(likeness, self.true))
        answers = (each for seen in self.predicted.values() for each in seen.items())
        return sum(n for text, n in answers if text not in self.true and likeness(text) in keys)


@dataclass(frozen=True, slots=True)
class Match:
    """A batch's true classes, and how each model did."""

    truth: Coded
    answers: Answers
    spellings: Spellings


def match(
    codes: NDArray[np.intp],
    spelled: list[str],
    predictions: pd.DataFrame,
    exact: bool,
    positive: Any = None,
) -> Match:
    """Score each prediction, given the truth from `read_labels`. A blank prediction is wrong."""
    key = key_reader(exact)
    keys = {text: key(text) for text in spelled}
    truth = Coded.of(codes, [keys[text] for text in spelled])
    code_of = {level: code for code, level in enumerate(truth.levels)}
    # The positive label needs a code even in a batch where it is never the truth.
    sought = code_of.setdefault(key(positive), len(code_of))
    other, blank = len(code_of), len(code_of) + 1
    kind = np.min_scalar_type(blank)
    true = truth.codes.astype(kind)

    answers, seen = np.empty(predictions.shape[::-1], dtype=kind), {}
    pairs: dict[str, Pairs] = {}
    for line, (name, column) in zip(answers, predictions.items(), strict=True):
        positions, texts = read_labels(column, exact)
        table = [
            code_of.get(keys.get(text) or key(text), other) if text.strip() else blank
            for text in texts
        ]
        np.array(table, dtype=kind).take(positions, out=line, mode="clip")
        seen[str(name)] = _counted(positions, texts)
        if len(answers) <= MOST_MODELS:
            pairs[str(name)] = count_pairs(truth.codes, truth.levels, positions, texts)
    scored = Answers(answers != true)
    if positive is not None:
        selected = answers == sought
        flagged = selected | ((answers == blank) & (true != sought))
        scored = scored._replace(is_positive=true == sought, flagged=flagged, selected=selected)
    numbers = frozenset(
        (k, value_of(text)) for text, k in keys.items() if not exact and is_number(k)
    )
    found = Spellings(_counted(codes, spelled), seen, numbers, pairs)
    return Match(truth, scored, found)


def _other_vocabulary(true: set[str], predicted: set[str]) -> bool:
    if {frozenset(true), frozenset(predicted)} == {frozenset({"0", "1"}), frozenset({"-1", "1"})}:
        return True
    if not true or not predicted or true & predicted:
        return False
    # With a single true label, a model that never predicts it may simply be always wrong.
    return len(true) > 1 or all_numbers(true) != all_numbers(predicted)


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
