"""Finding the table in a grid that people laid out: titles, the header, units and totals."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np

from riskcert.tabular.cells import as_numbers, is_missing_mark
from riskcert.tabular.files.limits import check_width
from riskcert.tabular.frames import listing

Row = tuple[int, list[str]]  # a line number and its cells

HEAD_ROWS = 60
_is_number = re.compile(r"\s*[-+]?[0-9.,]*[0-9]([eE][-+]?[0-9]+)?\s*").fullmatch
_is_total = re.compile(
    r"(?i)((grand |sub)?totals?|totale|totaal|sum|summe|gesamt|average|mean|итого|всего):?"
).fullmatch
is_unnamed = re.compile(r"unnamed [0-9]+").fullmatch


@dataclass(frozen=True)
class Header:
    """The column names, as used and as written, and their line (0 if the table has none)."""

    line: int
    names: list[str]
    cells: list[str]

    def hint(self) -> str:
        return f"They were read from line {self.line}; --header-line names another line."

    def refuse_again(self, place: str) -> None:
        """Refuse a row that equals the header, since it would be scored as a case."""
        if len(self.cells) > 1 and not any(map(_is_number, self.cells)):
            raise ValueError(
                f"The column names come again at {place}, as when files are joined. "
                "Delete that line."
            )


def find_header(head: Sequence[Row], given: int | None, table: str) -> Header:
    """Find the column names among a table's first rows that are not blank."""
    if not head:
        raise ValueError(f"{table} is empty. A table needs a line of column names, then rows.")
    check_width(width := len(head[0][1]), table)
    if given == 0:
        # A separator at the end of every line adds no column.
        width -= not any(_filled(cells[width - 1 :]) for _, cells in head)
        return Header(0, [f"x{index}" for index in range(width)], [])
    if given is None:
        head = head[_count_titles(head, table) :]
        _refuse_doubtful_header(head, table)
    line = given or head[0][0]
    if (cells := dict(head).get(line)) is None:
        raise ValueError(f"Line {given} of {table} holds no column names; check --header-line.")
    tidy = (normalize("NFC", " ".join(cell.split())) for cell in cells)
    return Header(line, [name or f"unnamed {number}" for number, name in enumerate(tidy, 1)], cells)


def refuse_totals(last: list[str], above: Iterable[list[str]], place: str) -> None:
    """Refuse a last row that sums up the others, unless its caption is a level above it too."""
    caption, *figures = _filled(last) or [""]
    looks_so = _is_total(caption) and figures and all(map(_is_number, figures))
    if looks_so and len(rows := list(above)) > 1 and all(caption not in _filled(r) for r in rows):
        raise ValueError(
            f"{place[0].upper()}{place[1:]} starts with {caption!r} and looks like a totals row. "
            "If it is, delete it; if it is a case, pass --keep-last-row."
        )


def _filled(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _count_titles(head: Sequence[Row], table: str) -> int:
    """Count the sparse rows above the first full one, if something shows that they are titles.

    Otherwise the first row is the header, however few names it has, so that no case is lost.
    """
    sizes = [len(_filled(cells)) for _, cells in head]
    full = sorted(sizes)[len(sizes) * 3 // 4]
    # A frame saved with its index leaves the first name blank.
    with_index = (size + (not row[1][0].strip()) for size, row in zip(sizes, head, strict=True))
    count = next(at for at, size in enumerate(with_index) if size >= 0.75 * full)
    if not count or any(map(_is_number, head[count][1])):
        return 0
    steps = np.diff([line for line, _ in head])
    is_set_apart = steps[count - 1] > 1 and 1 in steps[count:]
    left = 1 + next(at for at, cell in enumerate(head[count][1]) if cell.strip())
    are_captions = max(sizes[:count]) == 1 and not any(_filled(r[left:]) for _, r in head[:count])
    if is_set_apart or _is_heading(head[count:]):
        return count
    # A caption that separators pad to the table's width may be a header with a single name.
    if are_captions and len(head[0][1]) >= sizes[count] and not _stands_out(head[count:]):
        first, second = head[0][0], head[count][0]
        raise ValueError(
            f"Line {first} of {table} holds only {listing(_filled(head[0][1]))}, which may be a "
            f"title or a column's name. Pass --header-line {second} if it is a title, or "
            f"--header-line {first} if line {second} is a row."
        )
    return count if are_captions else 0


def _stands_out(rows: Sequence[Row]) -> bool:
    """Tell whether the first row's words never recur, and one is above numbers or a few levels."""
    columns = zip(*(cells for _, cells in rows), strict=False)
    named = [(top, below) for top, *below in columns if top.strip() and not is_missing_mark(top)]
    return not any(top in below for top, below in named) and any(
        _are_numbers(below) or min(Counter(_filled(below)).values(), default=0) > 2
        for _, below in named
    )


def _is_heading(rows: Sequence[Row]) -> bool:
    """Tell whether the first row has no number, but words where the next rows have only numbers."""
    if len(rows) < 2 or not np.isnan(as_numbers(top := rows[0][1])).all():
        return False
    columns = zip(top, *(cells for _, cells in rows[1:11]), strict=False)
    over_numbers = [cell for cell, *below in columns if cell.strip() and _are_numbers(below)]
    words = sum(not is_missing_mark(cell) for cell in over_numbers)
    is_clear = words > 1 or (words == 1 and len(over_numbers) == len(_filled(top)))
    return is_clear and not any(map(_is_number, top))


def _are_numbers(cells: Sequence[str]) -> bool:
    numbers = sum(bool(_is_number(cell.strip("$€£% "))) for cell in cells)
    return len(cells) / 2 < numbers == len(_filled(cells))


def _refuse_doubtful_header(head: Sequence[Row], table: str) -> None:
    line, names = head[0][0], _filled(head[0][1])
    is_count = len(names) > 2 and (np.diff(as_numbers(names)) == 1).all()
    if all(map(_is_number, names)) and not (is_count and all(map(str.isdigit, names))):
        raise ValueError(
            f"Line {line} of {table} holds numbers ({listing(names, 4)}), not column names. "
            "Add a line of names, or pass --header-line 0 to call the columns x0, x1, ...; "
            f"if these are the names, pass --header-line {line}."
        )
    if len(head) > 6 and _is_heading(head[1:]):
        raise ValueError(
            f"Line {head[1][0]} of {table} has {listing(_filled(head[1][1]), 4)} above columns of "
            "numbers, like a row of units or a second header. Delete it, or name the header with "
            f"--header-line; --header-line {line} keeps it as a row."
        )
