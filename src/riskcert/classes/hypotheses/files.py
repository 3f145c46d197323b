"""The labels of a finite class from a table file, with or without names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_numbers, as_text, canonical, factorize, spell
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.frames import listing
from riskcert.tabular.reading import Table, read_table

_ZERO, _ONE, _MINUS, _OTHER = range(4)
_CODES = {
    **dict.fromkeys(("0", "false", "no"), _ZERO),
    **dict.fromkeys(("1", "+1", "+", "true", "yes"), _ONE),
    **dict.fromkeys(("-1", "-"), _MINUS),
}
WORD_OF_LABELS = re.compile(r"[01]+|[-+]+")


def read_labels(
    path: str | PathLike[str], options: ReadOptions | None
) -> tuple[NDArray[np.bool_], list[str] | None, list[str] | None]:
    """The labels, and any names of points and hypotheses, as `FiniteClass.from_file` reads them."""
    options = options or ReadOptions()
    table, named = read_grid(path, options)
    frame, hypotheses = table.frame, None
    if frame.columns.empty:
        raise ValueError(f"{table.source.name} holds no labels.")
    top = [str(name) for name in frame] if named else list(as_text(frame.iloc[0]))
    side = list(as_text(frame.iloc[:, 0]))
    blank_corner = len(top) > 1 and top[0] in ("", "unnamed 1")
    has_side = len(top) > 1 and (blank_corner or _are_names(side if named else side[1:] or side))
    may_have_top = not named and options.header_line is None
    if may_have_top and _are_names(top[has_side:], expected=blank_corner):
        frame, side, named = frame.iloc[1:], side[1:], True
    if has_side and _are_names(side, expected=blank_corner):
        frame, top, hypotheses = frame.iloc[:, 1:], top[1:], side
    if frame.empty:
        raise ValueError(
            f"{table.source.name} has names ({listing(top, 4)}) but no hypotheses. "
            "Add a row of 0s and 1s for each."
        )
    split = _split_words(frame, table)
    if split is not None:
        return _labels(split, table, 0), None, hypotheses
    return _labels(frame, table, hypotheses is not None), top if named else None, hypotheses


def read_grid(path: str | PathLike[str], options: ReadOptions) -> tuple[Table, bool]:
    """Read every line as a row, unless the options or the format name the columns; say which."""
    table = read_table(path, replace(options, header_line=options.header_line or 0))
    named, lines = table.source.header_line != 0, table.frame
    if not named and options.sep is None and lines.shape[1] == 1:
        # A matrix is often written with spaces, which other tables have inside their cells.
        table = replace(table, frame=lines.iloc[:, 0].str.split(expand=True))
    return table, named


def label_of(text: str) -> int | None:
    """The label, 0 or 1, that a cell or a typed answer spells; None if it spells none."""
    code = _code(canonical(text))
    return None if code == _OTHER else int(code == _ONE)


def _code(text: str) -> int:
    return _CODES.get(text.lower(), _OTHER)


def _are_names(cells: Sequence[str], expected: bool = False) -> bool:
    """Tell names from labels, so that a mistyped label is refused and never taken for a name."""
    if len(cells) == 1 and len(cells[0]) > 1 and WORD_OF_LABELS.fullmatch(cells[0]):
        return False
    if expected:
        return len(set(cells)) == len(cells) or _are_names(cells)
    if all(_code(cell) == _OTHER for cell in cells):
        return True
    return len(cells) > 2 and bool((np.diff(as_numbers(cells)) > 0).all())


def _split_words(frame: pd.DataFrame, table: Table) -> pd.DataFrame | None:
    """Give each label of a one-column table of words such as 0110 a column of its own."""
    words = [spell(cell).strip() for cell in frame.iloc[:, 0]] if frame.shape[1] == 1 else [""]
    if len(words[0]) < 2 or not WORD_OF_LABELS.fullmatch(words[0]):
        return None
    for position, word in zip(frame.index, words, strict=True):
        if len(word) != len(words[0]):
            raise ValueError(
                f"The hypothesis at {table.where(position)} has {len(word)} labels, but the "
                f"first has {len(words[0])}. Give each one label for each point."
            )
    return pd.DataFrame([list(word) for word in words], index=frame.index)


def _labels(frame: pd.DataFrame, table: Table, skipped: int) -> NDArray[np.bool_]:
    codes = np.empty(frame.shape, np.uint8, order="F")
    for column, (_, cells) in enumerate(frame.items()):
        places, texts = factorize(cells)
        codes[:, column] = np.array([_code(text) for text in texts], np.uint8)[places]
    zeros, minuses, wrong = codes == _ZERO, codes == _MINUS, codes == _OTHER
    if zeros.any() and minuses.any():
        # Three values are not a binary class; blame the rarer of the two spellings.
        wrong |= min(zeros, minuses, key=np.count_nonzero)
    if wrong.any():
        row, column = divmod(int(wrong.argmax()), frame.shape[1])
        position, cell = frame.index[row], spell(frame.iat[row, column])
        is_top = position == 0 and table.source.header_line == 0
        hint = " If this line names the points, pass --header-line 1." if is_top else ""
        raise ValueError(
            f"Column {column + skipped + 1} at {table.where(position)} holds "
            f"{listing([cell]) if cell.strip() else 'nothing'}. "
            f"Write every label as 0/1, or every label as -1/+1.{hint}"
        )
    return codes == _ONE
