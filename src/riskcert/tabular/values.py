"""When two cells are one value: for labels, slice levels, groups, items and model names.

Cells are equal when `value_of` gives them the same text. Values such as ``250.1`` and ``250.10``
look alike, and may be two codes or one number. Merging them could hide errors and parting them
could count a patient twice, so a column that holds both is refused.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.tabular.cells import canonical, merge_spellings, spell, spellings, trimmed
from riskcert.tabular.frames import fold_name, listing

# With a longer exponent, as in 0e123456, it is a hexadecimal id.
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE]([0-9]{1,2}|[+-][0-9]{1,3}))?")
_AS_DIGITS = {"True": "1", "False": "0"}


def value_of(cell: Any) -> str:
    """Give the cell as written, without its padding, or "" if it is blank.

    A typed number has no spelling of its own, so the float 7.0 is ``"7"``.
    """
    if isinstance(cell, str):
        return trimmed(cell)
    is_whole = isinstance(cell, float | np.floating) and float(cell).is_integer()
    if is_whole and abs(int(cell)) < 2**64:
        return str(int(cell))
    return trimmed(spell(cell))


def read_values(column: Any) -> tuple[NDArray[np.intp], list[str]]:
    """Give each cell's `value_of`, as codes into the distinct values."""
    return merge_spellings(*spellings(column, value_of), trimmed)


def check_names(values: Iterable[str], column: str, accept: Collection[str]) -> None:
    """Refuse names that look alike, unless the user has said that they differ."""
    if not is_accepted(column, accept):
        remedy = f"If they differ, pass {accept_option(column)}."
        refuse_lookalikes(values, as_number, column, remedy)


def is_accepted(column: str, accept: Collection[str]) -> bool:
    return fold_name(column) in map(fold_name, [accept] if isinstance(accept, str) else accept)


def accept_option(column: str) -> str:
    """How to vouch for a column, in words for a message."""
    return f"--accept {listing([column])} (accept=[{listing([column])}] in Python)"


def is_number(value: str) -> bool:
    return _NUMBER.fullmatch(value) is not None


def as_number(value: str) -> str:
    """Give one exact spelling of the number that a value could be, or else the value itself."""
    if value.isascii() and value.isdigit():
        return value.lstrip("0") or "0"
    if value[:1].isalpha() or not is_number(value):
        return _AS_DIGITS.get(value, value)
    whole, _, fraction = f"{Decimal(value) or Decimal(0):f}".partition(".")
    return f"{whole}.{fraction}".rstrip("0").removesuffix(".")


def likeness(cell: Any) -> str:
    """Give the text that labels share if they look alike: ``1.0`` and ``1``, Yes and yes."""
    return as_number(value_of(cell)).casefold()


def refuse_lookalikes(
    values: Iterable[str], look: Callable[[str], str], column: str, remedy: str
) -> None:
    first: dict[str, str] = {}
    for value in values:
        if (other := first.setdefault(look(value), value)) != value:
            how = "letter case" if other.casefold() == value.casefold() else "how they are written"
            low, high = (listing([text]) for text in sorted([other, value]))
            raise ValueError(
                f"Column {column!r} has {low} and {high}, which differ only in {how}. "
                f"If they are one value, spell them alike. {remedy}"
            )


def find_value(cell: Any, among: Sequence[Any]) -> Any:
    """Give the member that equals `cell`, or else the only one that looks like it, or None."""
    for reading in (spell, value_of, likeness):
        wanted = reading(cell)
        if len(matches := [member for member in among if reading(member) == wanted]) == 1:
            return matches[0]
    return None


def short_names(values: Sequence[str]) -> list[str]:
    """Name distinct values in a certificate: ``2.0`` as ``2``, unless another would be ``2``."""
    names = [canonical(value) for value in values]
    uses = Counter(names)
    return [name if uses[name] == 1 else value for name, value in zip(names, values, strict=True)]
