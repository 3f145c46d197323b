"""Label columns: which rows lack a label, and which label is positive."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.tabular.cells import as_numbers, is_missing_mark, spellings
from riskcert.tabular.frames import listing
from riskcert.tabular.values import (
    accept_option,
    find_value,
    is_accepted,
    likeness,
    read_values,
    refuse_lookalikes,
    value_of,
)

SKIP_REMEDY = "pass --skip-unlabelled (skip_unlabelled=True in Python)"
_RENAME = "If they are two labels, rename one, as with a letter in front."
# Marks for "no value" that are far more often words: a grade, sodium, a party, a name.
_ORDINARY_WORDS = frozenset({"none", "None", "NONE", "Na", "nat", "Nat", "NAT", "Nan"})
_DASHES = frozenset({"-", "--", "\N{EN DASH}", "\N{EM DASH}"})


def check_labels(y: Any, column: str = "y", accept: Collection[str] | None = None) -> None:
    """Refuse missing or look-alike labels. ``accept`` is None if the caller has no such option."""
    unlabelled_rows(y, column, skip=False, accept=accept, remedy="leave such rows out")


def check_classes(y: Any, accept: Collection[str] | None = None) -> None:
    """As `check_labels`, for labels that reach a model unchanged, where padding would part them."""
    check_labels(y, accept=accept)
    refuse_lookalikes(spellings(y, value_of)[1], value_of, "y", _RENAME)
    # NumPy would turn such a list into text, and the model would predict "0" for 0.
    if isinstance(y, list | tuple) and len({isinstance(label, str) for label in y}) > 1:
        raise ValueError("The labels mix text with other values; give them all one type.")


def unlabelled_rows(
    y: Any,
    column: str,
    where: Callable[[int], str] = "position {}".format,
    *,
    skip: bool,
    accept: Collection[str] | None = (),
    remedy: str = "pass --skip-unlabelled",
) -> NDArray[np.bool_]:
    """As `check_labels`, but with ``skip`` the rows with no label are marked, not refused."""
    codes, labels = read_values(y)
    marks, doubtful = missing_marks(() if is_accepted(column, accept or ()) else labels)
    missing = np.array([not label or label in marks for label in labels], dtype=bool)[codes]
    if doubtful and not skip:
        first = int(np.argmax(codes == labels.index(min(doubtful))))
        place = where(first)
        raise ValueError(describe_doubt(min(doubtful), column, place, remedy, accept is not None))
    if missing.any() and not skip:
        raise ValueError(
            f"{describe_missing(np.flatnonzero(missing), column, where)} Fill them in, or "
            f"{remedy} if their absence is unrelated to how hard they are."
        )
    refuse_lookalikes((label for label in labels if label not in marks), likeness, column, _RENAME)
    return missing


def missing_marks(labels: Collection[str]) -> tuple[set[str], set[str]]:
    """Of a column's distinct labels, give the marks such as NA, and those of them in doubt.

    Among numbers a mark means no label. Among words it may be one: NA is also North America.
    """
    marks = {label for label in labels if label.strip() and is_missing_mark(label)}
    if not marks:
        return marks, marks
    others = [label.strip() for label in labels if not is_missing_mark(label)]
    if others and all_numbers(others):
        return marks, set()
    words = _ORDINARY_WORDS | _DASHES if "+" in others or not others else _ORDINARY_WORDS
    doubtful = {mark for mark in marks if mark.strip() not in words}
    return doubtful, doubtful


def all_numbers(texts: Iterable[str]) -> bool:
    return not np.isnan(as_numbers(list(texts))).any()


def describe_doubt(
    mark: str, column: str, place: str, if_missing: str = SKIP_REMEDY, can_accept: bool = True
) -> str:
    """Ask whether a mark among words is a label."""
    if_label = f"pass {accept_option(column)}" if can_accept else "give it another name"
    return (
        f"Column {column!r} has {listing([mark])} at {place}, which may be a label or mean that "
        f"there is none. If it is a label, {if_label}. If the label is missing, fill it in or, if "
        f"its absence is unrelated to how hard the row is, {if_missing}."
    )


def describe_missing(positions: NDArray[np.intp], column: str, where: Callable[[int], str]) -> str:
    """Say in a sentence which rows have no label."""
    places = ", ".join(where(int(position)) for position in positions[:5])
    more = f" and {len(positions) - 5:,} more" if len(positions) > 5 else ""
    return f"Column {column!r} has no label (blank or NaN) at {places}{more}."


def find_positive(labels: Iterable[Any], positive: Any) -> Any:
    """Give the one of `labels` that `positive` names. It is never guessed."""
    labels = list(labels)
    if positive is None:
        raise ValueError(
            "Name the positive label (positive= in Python, --positive on the command line). "
            f"The labels are {listing(labels, 20)}."
        )
    if (found := find_value(positive, labels)) is None:
        raise ValueError(
            f"The positive label {listing([positive])} is not one of the labels: "
            f"{listing(labels, 20)}."
        )
    return found
