"""Hashes of a log's cells that survive a rewrite of 1 as 1.0.

Stored states rely on them, so they do not follow the rules for matching labels: a change here
needs a new format.
"""

import json
import math
import re
import zlib
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import spell, spellings

BLANK = 0

_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_INVISIBLE = str.maketrans("\u00a0\u202f", "  ", "\0\u200b\ufeff")
_AS_DIGITS = {"true": "1", "false": "0"}
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], dtype=np.uint64)


def text_hash(text: str) -> int:
    return zlib.crc32(_key(text).encode())


def cell_hashes(column: pd.Series) -> NDArray[np.int64]:
    codes, spelled = spellings(column)
    return np.array([text_hash(text) for text in spelled], dtype=np.int64)[codes]


def outcomes(losses: NDArray[np.float64], labels: Sequence[pd.Series]) -> NDArray[np.float64]:
    """For each row, its loss and the hashes of the labels that it came from."""
    return np.column_stack([losses + 0.0, *map(cell_hashes, labels)]).astype(
        "<f8", order="C", copy=False
    )


def outcome_bytes(rows: NDArray[np.float64]) -> bytes:
    """One byte for each row of `outcomes`."""
    bits = rows.view("<u8")
    mixed = (bits ^ (bits >> np.uint64(32))) @ _MIXERS[: rows.shape[1]]
    return bytes((mixed >> np.uint64(56)).astype(np.uint8).data)


def whole_row(row: pd.Series) -> bytes:
    """The first counted row, as the hash of format 1 covers it."""
    cells = {str(name): key for name, cell in row.items() if (key := _key(spell(cell)))}
    return json.dumps(cells, sort_keys=True).encode()


def _key(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = normalize("NFC", text.translate(_INVISIBLE))
    text = text.strip()
    if _INTEGER.fullmatch(text):
        return str(int(text))
    if _NUMBER.fullmatch(text) and math.isfinite(number := float(text)):
        return str(int(number)) if number.is_integer() and abs(number) < 2**63 else repr(number)
    return _AS_DIGITS.get(text.casefold(), text.casefold())
