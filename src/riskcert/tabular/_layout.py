"""Finding the table in a grid that people laid out: titles, the header, units and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np

from riskcert.tabular import limits
from riskcert.tabular.cells import as_numbers, is_missing_mark
from riskcert.tabular.frames import check_distinct, listing

Row = tuple[int, list[str]]  # a line number and its cells

HEAD_ROWS = 60
_NUMBER = re.compile(r"\s*[-+]?[0-9.,]*[0-9]([eE][-+]?[0-9]+)?\s*")
_TOTAL = re.compile(
    r"(?i)((grand |sub)?totals?|totale|totaal|sum|summe|gesamt|average|mean|итого|всего):?"
)
_UNNAMED = re.compile(r"unnamed [0-9]+")


@dataclass(frozen=True)
class Header:
    """The column names, as used and as written, and their line (0 if the table has none)."""

    line: int
    names: list[str]
    cells: list[str]

    def hint(self) -> str:
        """Say how to correct a header that was looked for in the wrong place."""
        return f"They were read from line {self.line}; --header-line names another line."


def find_header(head: Sequence[Row], given: int | None, table: str) -> Header:
    """Find the column names among a table's first rows that are not blank."""
    if not head:
        raise ValueError(f"{table} is empty. A table needs a line of column names, then rows.")
    if given == 0:
        width = len(head[0][1])
        # A separator at the end of every line adds no column.
        width -= all(is_blank(cells[width - 1 :]) for _, cells in head)
        names = [f"x{index}" for index in range(width)]
        return Header(0, _checked(names, table), [])
    if given is None:
        line, cells = _below_titles(head)
        _refuse_numbers_as_names(line, cells, table)
        _refuse_units([row for row in head if row[0] > line], table)
    elif given in (by_line := dict(head)):
        line, cells = given, by_line[given]
    else:
        raise ValueError(f"Line {given} of {table} holds no column names; check --header-line.")
    tidy = (normalize("NFC", " ".join(cell.split())) for cell in cells)
    names = [name or f"unnamed {number}" for number, name in enumerate(tidy, 1)]
    return Header(line, _checked(names, table), cells)


def is_unnamed(name: str) -> bool:
    """Tell whether a column's header cell was blank."""
    return bool(_UNNAMED.fullmatch(name))


def is_blank(cells: Sequence[str]) -> bool:
    """Tell whether a row has no content."""
    return not "".join(cells).strip()


def refuse_repeated_header(cells: list[str], header: Header, place: str) -> None:
    """Refuse the column names among the rows, where they would be scored as a case."""
    if cells == header.cells and len(cells) > 1 and not any(map(_NUMBER.fullmatch, cells)):
        raise ValueError(
            f"The column names come again at {place}, as when files are joined. Delete that line."
        )


def refuse_totals(tail: Sequence[Row], table: str) -> None:
    """Refuse a last row that sums up the others, given the table's last few rows."""
    if len(tail) < 3:
        return
    line, cells = tail[-1]
    caption, *figures = [cell.strip() for cell in cells if cell.strip()] or [""]
    if not _TOTAL.fullmatch(caption) or not figures:
        return
    is_level = any(cell.strip() == caption for _, above in tail[:-1] for cell in above)
    if not is_level and all(map(_NUMBER.fullmatch, figures)):
        raise ValueError(
            f"Line {line} of {table} starts with {caption!r} and looks like a totals row, "
            "not a case. Delete it."
        )


def check_width(width: int, table: str) -> None:
    """Refuse a table with too many columns."""
    if width > limits.COLUMNS:
        raise ValueError(
            f"{table} has {width:,} columns, over the limit of {limits.COLUMNS:,}. "
            "Keep fewer, or pass an array in Python."
        )


def _checked(names: list[str], table: str) -> list[str]:
    check_width(len(names), table)
    check_distinct(names, table)
    return names


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _below_titles(head: Sequence[Row]) -> Row:
    """Give the first row that is about as full as the table, unless that one is data."""
    usual_length = Counter(len(cells) for _, cells in head).most_common(1)[0][0]
    full = max(_filled(cells) for _, cells in head if len(cells) == usual_length)
    for line, cells in head:
        # A frame saved with its index leaves the first name blank.
        if _filled(cells) + (not cells[0].strip()) >= 0.75 * full:
            return head[0] if any(map(_NUMBER.fullmatch, cells)) else (line, cells)
    return head[0]


def _refuse_numbers_as_names(line: int, cells: list[str], table: str) -> None:
    named = [cell.strip() for cell in cells if cell.strip()]
    if not all(map(_NUMBER.fullmatch, named)):
        return
    counted = all(map(str.isdigit, named)) and len(named) > 2
    if not (counted and (np.diff([int(name) for name in named]) == 1).all()):
        raise ValueError(
            f"Line {line} of {table} holds numbers ({listing(named, 4)}), not column names. "
            "Add a line of names, or pass --header-line 0 to call the columns x0, x1, ...; "
            f"if these are the names, pass --header-line {line}."
        )


def _refuse_units(body: Sequence[Row], table: str) -> None:
    """Refuse a first row that has only words where the rows below have only numbers."""
    if len(body) < 6:
        return
    line, first = body[0]
    if not np.isnan(as_numbers(first)).all() or any(map(_NUMBER.fullmatch, first)):
        return
    columns = zip(first, *(cells for _, cells in body[1:11]), strict=False)
    units = [top for top, *below in columns if top.strip() and _are_numbers(below)]
    words = [unit for unit in units if not is_missing_mark(unit)]
    if len(words) > 1 or (words and len(units) == _filled(first)):
        raise ValueError(
            f"Line {line} of {table} has {listing(words, 4)} above columns of numbers, like a row "
            f"of units or a second header. Delete it, or name the header with --header-line."
        )


def _are_numbers(cells: Sequence[str]) -> bool:
    numbers = sum(bool(_NUMBER.fullmatch(cell.strip("$€£% "))) for cell in cells)
    return numbers > len(cells) / 2 and numbers == _filled(cells)
