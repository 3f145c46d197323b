"""Label columns: which rows lack one, which spellings agree, and which label is positive."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.tabular.cells import as_numbers, canonical, is_missing_mark, spell, spellings
from riskcert.tabular.frames import listing

MISSING = -1
_AS_DIGITS = {"true": "1", "false": "0"}


def label_key(label: Any) -> str:
    """Give the text on which two spellings of a label agree: ``1.0`` and ``1``, Yes and yes."""
    text = canonical(spell(label)).casefold()
    if text.isascii() and text.isdigit():
        return text.lstrip("0") or "0"
    return _AS_DIGITS.get(text, text)


def missing_labels(y: Any) -> NDArray[np.bool_]:
    """Mark the blank labels, and marks such as NA when all other labels are numbers."""
    codes, spelled = spellings(y)
    return _missing(spelled)[codes]


def check_labels(y: Any, column: str = "y", where: Callable[[int], str] | None = None) -> None:
    """Refuse missing labels, and labels that differ only in letter case.

    `where` names the row at a position, such as a table's ``where``.
    """
    codes, spelled = spellings(y)
    positions = np.flatnonzero(_missing(spelled)[codes])
    if len(positions):
        raise ValueError(
            f"{describe_missing(positions, column, where)} Fill them in, or leave those rows out "
            "if their absence is unrelated to how hard they are."
        )
    _check_case(spelled, column, "Spell them alike, or give them different names.")


def describe_missing(
    positions: Sequence[int] | NDArray[np.intp],
    column: str,
    where: Callable[[int], str] | None = None,
) -> str:
    """Say in a sentence which rows have no label."""
    name_row = where or "position {}".format
    places = ", ".join(name_row(int(position)) for position in positions[:5])
    more = f" and {len(positions) - 5:,} more" if len(positions) > 5 else ""
    return f"Column {column!r} has no label (blank or NaN) at {places}{more}."


def tidy_labels(y: Any) -> NDArray[np.object_]:
    """Give a file's labels as text with one spelling each, and "" where one is missing.

    Like `cells.as_text`, it reads ``1.0`` as ``1`` and drops outer spaces.
    """
    codes, spelled = spellings(y)
    tidy = np.array([canonical(text) for text in spelled], dtype=object)
    tidy[_missing(spelled)] = ""
    return tidy[codes]


def find_positive(labels: Iterable[Any], positive: Any) -> Any:
    """Give the one of `labels` that `positive` names. It is never guessed."""
    labels = list(labels)
    if positive is None:
        raise ValueError(
            "Name the positive label (positive= in Python, --positive on the command line). "
            f"The labels are {listing(labels, 20)}."
        )
    for reading in (spell, label_key):
        matches = [label for label in labels if reading(label) == reading(positive)]
        if len(matches) == 1:
            return matches[0]
    raise ValueError(
        f"The positive label {listing([positive])} is not one of the labels: {listing(labels, 20)}."
    )


class LabelBook:
    """Numbers the labels of a truth column and of prediction columns alike, batch by batch.

    A prediction is right where its code equals the truth's. Blank cells get `MISSING`, and so
    does a truth such as NA among labels that are otherwise numbers. Unless `exact`, labels
    that agree under `label_key` share a code. Call `check` after the last batch.

    Attributes
    ----------
    names : list of str
        The label of each code, spelled as in the truth if it occurs there.
    """

    def __init__(self, exact: bool = False) -> None:
        self.exact = exact
        self.names: list[str] = []
        self._codes: dict[str, int] = {}
        self._true: dict[str, int] = {}
        self._predicted: dict[str, Counter[str]] = {}

    def truth(self, values: Any, column: str = "truth") -> NDArray[np.int32]:
        """Give the code of each true label."""
        codes, spelled = spellings(values)
        missing = _missing([*spelled, *self._true])
        table = np.full(len(spelled), MISSING, dtype=np.int32)
        known = len(self._true)
        for index, text in enumerate(spelled):
            if not missing[index]:
                table[index] = code = self._true[text] = self._code(text)
                self.names[code] = self._name(text)
        if not self.exact and len(self._true) > known:
            _check_case(self._true, column, "Spell them alike, or keep them apart with --exact.")
        return table[codes]

    def predicted(self, values: Any, column: str = "prediction") -> NDArray[np.int32]:
        """Give the code of each predicted label."""
        codes, spelled = spellings(values)
        self._refuse_scores(spelled, column)
        counts = np.bincount(codes, minlength=len(spelled)).tolist()
        seen = self._predicted.setdefault(column, Counter())
        table = np.full(len(spelled), MISSING, dtype=np.int32)
        for index, text in enumerate(spelled):
            if text.strip():
                table[index] = self._code(text)
                seen[text] += counts[index]
        return table[codes]

    @property
    def respelled(self) -> int:
        """How many predictions were taken for a true label that is spelled differently."""
        true_codes = set(self._true.values())
        return sum(
            count
            for seen in self._predicted.values()
            for text, count in seen.items()
            if text not in self._true and self._code(text) in true_codes
        )

    def check(self) -> None:
        """Refuse predictions that use another vocabulary than the truth: 0/1 and yes/no."""
        true = {label_key(text) for text in self._true}
        for column, seen in self._predicted.items():
            if _other_vocabulary(true, {label_key(text) for text in seen}):
                raise ValueError(
                    f"Column {column!r} predicts {listing(sorted(seen))}, but the true labels are "
                    f"{listing(sorted(self._true))}. Recode one so that both use the same labels."
                )

    def _name(self, text: str) -> str:
        return text if self.exact else canonical(text)

    def _code(self, text: str) -> int:
        code = self._codes.setdefault(text if self.exact else label_key(text), len(self.names))
        if code == len(self.names):
            self.names.append(self._name(text))
        return code

    def _refuse_scores(self, spelled: list[str], column: str) -> None:
        if len(spelled) < 5 or not 0 < len(self._true) <= 2:
            return
        numbers = as_numbers(spelled)
        fractions = numbers[np.isfinite(numbers) & (numbers != np.floor(numbers))]
        if len(fractions) >= 5:
            raise ValueError(
                f"Column {column!r} holds scores such as {listing(fractions[:3])}, not labels. "
                "Turn them into labels, or choose a cut-off with `riskcert threshold`."
            )


def _missing(spelled: Sequence[str]) -> NDArray[np.bool_]:
    blank = np.array([not text.strip() for text in spelled], dtype=bool)
    marks = np.array([is_missing_mark(text) for text in spelled], dtype=bool)
    if (marks == blank).all() or marks.all():
        return blank
    return marks if _all_numbers(np.array(spelled, dtype=object)[~marks]) else blank


def _all_numbers(texts: Iterable[str]) -> bool:
    return not np.isnan(as_numbers(list(texts))).any()


def _check_case(spelled: Iterable[str], column: str, remedy: str) -> None:
    alike: dict[str, dict[str, None]] = {}
    for text in map(canonical, spelled):
        alike.setdefault(text.casefold(), {})[text] = None
    if clashes := [" and ".join(listing([t]) for t in f) for f in alike.values() if len(f) > 1]:
        raise ValueError(
            f"Column {column!r} has the labels {'; '.join(clashes[:5])}, which differ only in "
            f"letter case. {remedy}"
        )


def _other_vocabulary(true: set[str], predicted: set[str]) -> bool:
    if {frozenset(true), frozenset(predicted)} == {frozenset({"0", "1"}), frozenset({"-1", "1"})}:
        return True
    if not true or not predicted or true & predicted:
        return False
    # With a single true label, a model that never predicts it may simply be always wrong.
    return len(true) > 1 or _all_numbers(true) != _all_numbers(predicted)
