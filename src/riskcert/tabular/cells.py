"""What one cell means, as a number, a date or text.

Every reading here is a function of the cell alone. One stray word turns a whole pandas
column from numbers into text, and if that changed how the other cells were read, a
certifying row could influence the model that it certifies.
"""

import re
import sys
from collections.abc import Callable
from datetime import date, timedelta
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from riskcert.tabular.frames import as_series

# Among numbers these mean "no value". Among words they are words: NA is also Namibia.
MISSING_MARKS = frozenset(
    {"", "?", "-", "--", ".", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "\\n"}
    | {"\N{EN DASH}", "\N{EM DASH}", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#null!"}
)

_DIGITS = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_PLAIN = re.compile(rf"[+-]?{_DIGITS}")
_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")
_PADDED_CODE = re.compile(r"0[0-9]+")
_BEYOND_RANGE = re.compile(r"^\s*([<>]=?|[≤≥])")
_TRUTH_VALUES = {"true": "True", "false": "False"}
# Padding and no-break spaces that exports leave behind, and that nobody can see.
_INVISIBLE = str.maketrans("\u00a0\u202f", "  ", "\0\u200b\ufeff")
# NumPy would leave out the middle of a long array, and the ninth digit of a float.
_IN_FULL: dict[str, Any] = {"threshold": sys.maxsize, "floatmode": "unique", "linewidth": 75}

# How spreadsheets dress a number, as (pattern, plain form), applied in this order.
_UNDRESS = (
    ("\N{MINUS SIGN}", "-"),
    (r" *\p{Sc} *", ""),
    (r"^([-+(]?[0-9]{1,3})[ ']([0-9]{3})(?:[ ']([0-9]{3}))?(?:[ ']([0-9]{3}))?\b", r"\1\2\3\4"),
    (r"^\(([0-9.]+)\)$", r"-\1"),
    (r"^([0-9.]+)-$", r"-\1"),
    (r"^([+-]?[0-9.]+) *%$", r"\1e-2"),
    (r"(?i)^true$", "1"),
    (r"(?i)^false$", "0"),
)
# No other cell can become a number, so a column of plain words is spared those patterns.
_MAY_BE_DRESSED = r"[^ -~]|[0-9$]|(?i:true|false)"


def as_numbers(values: Any) -> NDArray[np.float64]:
    """Read each cell as a number, or NaN if it is missing or something else.

    True and false are 1 and 0, ``45%`` is 0.45, and a currency sign is ignored.
    The result may be a read-only view of the input.
    """
    series = as_series(values)
    if series.dtype.kind in "biuf":
        return series.to_numpy(dtype=np.float64, na_value=np.nan)
    if isinstance(series.dtype, pd.CategoricalDtype):
        return np.append(as_numbers(series.cat.categories), np.nan)[series.cat.codes.to_numpy()]
    text = arrow_text(series)
    try:
        if len(text) > 1_000:
            # A cast fails slowly, cell after cell, so a column of words is caught on its first few.
            _to_floats(text[:20], pc.not_equal(text[:20], ""))
        return _to_floats(text, pc.not_equal(text, ""))
    except pa.ArrowInvalid:
        encoded = text.dictionary_encode()
        return _parse_numbers(encoded.dictionary)[encoded.indices.to_numpy()]


def as_measures(values: Any) -> NDArray[np.float64]:
    """As `as_numbers`, but a reading beyond an instrument's range, ``<0.5``, is that limit."""
    series = as_series(values)
    numbers = as_numbers(series)
    if series.dtype.kind in "biuf" or not (unread := np.isnan(numbers)).any():
        return numbers
    codes, spelled = spellings(series[unread])
    numbers = numbers.copy()
    numbers[unread] = as_numbers([_BEYOND_RANGE.sub("", text) for text in spelled])[codes]
    return numbers


def as_text(values: Any) -> NDArray[np.object_]:
    """Read each cell of a feature as canonical text, or "" if it is blank.

    Outer spaces are dropped, and ``1``, ``1.0`` and ``"1"`` all give ``"1"``.
    A zero-padded code such as ``007`` keeps its zeros.
    """
    codes, levels = factorize(values)
    return np.array(levels, dtype=object)[codes]


def factorize(values: Any) -> tuple[NDArray[np.intp], list[str]]:
    """Give `as_text` as codes into its distinct texts, which are in no promised order."""
    return merge_spellings(*spellings(values), canonical)


def merge_spellings(
    codes: NDArray[np.intp], spelled: list[str], reading: Callable[[str], str]
) -> tuple[NDArray[np.intp], list[str]]:
    """Give one code to the spellings that have the same reading."""
    numbering: dict[str, int] = {}
    merged = [numbering.setdefault(reading(text), len(numbering)) for text in spelled]
    if len(numbering) < len(spelled):
        codes = np.array(merged, dtype=np.intp)[codes]
    return codes, list(numbering)


def spellings(
    values: Any, write: Callable[[Any], str] | None = None
) -> tuple[NDArray[np.intp], list[str]]:
    """Give the cells exactly as written, as codes into the spellings that occur.

    Cells that are not text are written by ``write``, or else by `spell`.
    """
    series, write = as_series(values), write or spell
    if series.dtype == object or series.dtype.type in (list, dict):
        # Hashing would merge True with 1, under whichever of them came first.
        encoded = arrow_text(series, write).dictionary_encode()
        return encoded.indices.to_numpy().astype(np.intp), encoded.dictionary.to_pylist()
    codes, distinct = pd.factorize(series, use_na_sentinel=False)
    return codes, [cell if isinstance(cell, str) else write(cell) for cell in distinct.tolist()]


def spell(cell: Any) -> str:
    """Write one cell of any type as a text file would hold it."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell is pd.NA or cell is pd.NaT or cell is np.ma.masked:
        return ""
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else repr(float(cell))
    if isinstance(cell, np.datetime64):
        return spell(pd.Timestamp(cell))
    if isinstance(cell, date):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, timedelta):
        return repr(cell.total_seconds())
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "backslashreplace")
    if isinstance(cell, int | np.generic):
        return str(cell)
    with np.printoptions(**_IN_FULL):
        return str(np.asarray(cell) if hasattr(cell, "__array__") else cell)


def trimmed(text: str) -> str:
    """Drop what nobody can see, and write true and false in one way."""
    if not (text.isascii() and text.isprintable()):
        text = normalize("NFC", text.translate(_INVISIBLE))
    text = text.strip()
    return _TRUTH_VALUES.get(text.lower(), text)


def canonical(text: str) -> str:
    """Give the spelling that `as_text` uses. Stored models hold it, so it must never change."""
    text = trimmed(text)
    if not _PLAIN.fullmatch(text):
        return text
    if _INTEGER.fullmatch(text):
        # Not through float, which would merge long ids.
        return text if _PADDED_CODE.fullmatch(text) else str(int(text))
    number = float(text)
    if number.is_integer() and abs(number) < 2**63:
        return str(int(number))
    return repr(number) if np.isfinite(number) else text


def is_missing_mark(text: str) -> bool:
    """Tell whether this text would stand for "no value" among numbers."""
    return text.strip().lower() in MISSING_MARKS


def are_words(cells: pd.Series, values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark the cells that gave no value, though they are neither blank nor a mark such as NA."""
    words = np.isnan(values)
    if words.any():
        codes, texts = factorize(cells[words])
        words[words] = np.array([not is_missing_mark(text) for text in texts])[codes]
    return words


def arrow_text(series: pd.Series, write: Callable[[Any], str] = spell) -> pa.Array:
    """Give the cells as written, with "" for a blank."""
    if pd.api.types.infer_dtype(series, skipna=True) == "string":
        text = pa.array(
            series.array if series.dtype != object else series,
            type=pa.large_string(),
            from_pandas=True,
        )
    else:
        cells = [cell if isinstance(cell, str) else write(cell) for cell in series.tolist()]
        text = pa.array(cells, type=pa.large_string())
    if isinstance(text, pa.ChunkedArray):
        text = text.combine_chunks()
    return text.fill_null("")


def null_unless(kept: pa.Array, text: pa.Array) -> pa.Array:
    # On a slice, if_else of older pyarrow gives other cells' bytes. A copy is no slice.
    return pc.if_else(kept, pa.concat_arrays([text]), None)


def _to_floats(text: pa.Array, readable: pa.Array) -> NDArray[np.float64]:
    return null_unless(readable, text).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _parse_numbers(text: pa.Array) -> NDArray[np.float64]:
    text = pc.utf8_trim_whitespace(text)
    numbers = _plain_numbers(text).copy()
    others = np.isnan(numbers) & np.asarray(pc.match_substring_regex(text, _MAY_BE_DRESSED))
    if not others.any():
        return numbers
    dressed = pc.utf8_normalize(text.filter(others), "NFKC")
    for pattern, plain in _UNDRESS:
        dressed = pc.replace_substring_regex(dressed, pattern, plain)
    numbers[others] = _plain_numbers(dressed)
    return numbers


def _plain_numbers(text: pa.Array) -> NDArray[np.float64]:
    return _to_floats(text, pc.match_substring_regex(text, rf"^[+-]?({_DIGITS}|(?i:inf(inity)?))$"))
