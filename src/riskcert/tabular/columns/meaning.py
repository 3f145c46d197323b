"""Signs that a new table writes a column otherwise than the training rows did."""

import re
from typing import NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import is_missing_mark, spell, spellings
from riskcert.tabular.dates import is_a_date_somehow, may_be_dates
from riskcert.tabular.frames import listing

_SIGN = re.compile(r"[%$£¥€₹₩₽]")
_WITH_COMMA = re.compile(r"\D{0,3}\d[\d.' ]*,[\d.,]*\d\D{0,10}")
_WITH_SUFFIX = re.compile(r"[-+]?\d[\d.]* ?([^\W\d][^\d\s]{0,9}[23]?|°[CF]?)")
_CELLS_FOR_SIGNS = 30
_CONVERT = "Convert the column to the unit and form that it had in training."
# So many words, and next to no values, are another coding of the column and no stray notes.
_FEWEST_WORDS, _FEWEST_WORDS_IF_USUAL = 3, 50


def written_sign(column: pd.Series) -> str:
    """Give the percent or currency sign that numbers are written with, if any."""
    return "".join(sorted(set(_SIGN.findall("".join(_some_cells(column))))))


def check_dates(
    name: str, column: pd.Series, values: NDArray[np.float64], layout: str | None, had_words: bool
) -> None:
    """Refuse dates in another order. One such cell means that others were read wrongly."""
    words = _words(column, values)
    remedy = "Write the column's dates as 2024-01-31."
    if len(words) and (is_date := is_a_date_somehow(words.index.tolist())).any():
        order = {"%d": "had the day first", "%m": "had the month first"}.get((layout or "")[:2])
        cause = order or "do not tell whether its day or its month comes first"
        _stop(name, words.index[is_date][0], f"but the training rows {cause}", remedy)
    numbers = [word for word in words.index if word.replace(".", "", 1).isdigit() and word != "0"]
    if (numbers and not had_words) or _is_recoded(words, values, had_words):
        _stop(name, (numbers or words.index)[0], "where the training rows had dates", remedy)


def check_numbers(
    name: str, column: pd.Series, values: NDArray[np.float64], suffix: str, had_words: bool
) -> None:
    """Refuse numbers with a decimal comma or another suffix, which would all count as missing."""
    if not np.isnan(values).any():
        return
    words = _words(column, values)
    # Where training rows had such cells too, the certificate covers a few.
    tolerated = (words.sum() + np.isfinite(values).sum()) / 4 if had_words else 0
    trained = f"where the training rows had numbers{f' in {suffix}' if suffix else ''}"
    for is_other, remedy in (
        (_WITH_COMMA.fullmatch, "Write 1234.5, or name the file's decimal mark with --decimal."),
        (_WITH_SUFFIX.fullmatch, _CONVERT),
        (lambda word: may_be_dates([word]), "Give the numbers; a spreadsheet may have made dates."),
    ):
        others = words[np.array([bool(is_other(word)) for word in words.index], dtype=bool)]
        if others.sum() > tolerated:
            _stop(name, others.index[0], trained, remedy)
    if _is_recoded(words, values, had_words):
        _stop(name, words.index[0], trained, "Code the column as it was in training.")


def check_sign(
    name: str, column: pd.Series, values: NDArray[np.float64], sign: str, limits: list[float]
) -> None:
    """Refuse another currency, and 45 for 45% or the reverse. 0.45 and 45% are the same."""
    found = written_sign(column) if column.dtype.kind not in "biuf" else ""
    finite = values[np.isfinite(values)]
    if found == sign or not len(finite):
        return
    # The limits lie one range beyond the training rows' least and greatest values.
    greatest = (limits[0] + 2 * limits[1]) / 3
    if found and sign:
        differs = not set(found) <= set(sign)
    elif found == "%":
        differs = greatest > 2 and greatest > 10 * finite.max()
    else:
        differs = sign == "%" and float(np.median(finite)) > max(1.0, limits[1])
    if differs:
        cell = max(_some_cells(column), key=lambda text: (bool(_SIGN.search(text)), bool(text)))
        trained = f"numbers in {sign}" if sign else "plain numbers on another scale"
        _stop(name, cell, f"where the training rows had {trained}", _CONVERT)


def _some_cells(column: pd.Series) -> list[str]:
    return [spell(cell) for cell in column.array[:: 1 + len(column) // _CELLS_FOR_SIGNS].tolist()]


def _words(column: pd.Series, values: NDArray[np.float64]) -> pd.Series:
    """Count each text that gave no value and is no mark for a missing one."""
    codes, spelled = spellings(column[np.isnan(values)])
    counts = pd.Series(np.bincount(codes), pd.Index([text.strip() for text in spelled], object))
    return counts[np.array([not is_missing_mark(text) for text in spelled], dtype=bool)]


def _is_recoded(words: pd.Series, values: NDArray[np.float64], had_words: bool) -> bool:
    fewest = _FEWEST_WORDS_IF_USUAL if had_words else _FEWEST_WORDS
    return bool(words.sum() >= max(fewest, 9 * np.isfinite(values).sum()))


def _stop(name: str, cell: str, cause: str, remedy: str) -> NoReturn:
    raise ValueError(f"The column {listing([name])} has {listing([cell])}, {cause}. {remedy}")
