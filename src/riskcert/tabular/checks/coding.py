"""Any column as numbered values, for comparing rows with each other."""

import re
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from riskcert.tabular.cells import MISSING_MARKS, as_measures, as_numbers, null_unless, spellings
from riskcert.tabular.columns.free_text import is_free_text
from riskcert.tabular.columns.vectors import DIGEST
from riskcert.tabular.dates import DAY_FIRST, MONTH_FIRST, as_days

Kind = Literal["whole", "fraction", "date", "code", "word"]

_TRIED = 40
_MARKS = pa.array(sorted(MISSING_MARKS), pa.large_string())
_DIGIT = re.compile(r"[0-9]")


@dataclass(frozen=True)
class Coding:
    """``codes`` numbers the values from 0, by size where they have one. A missing value is -1.

    A "code" is text with digits in it, such as P-017, and a "word" is any other text.
    ``is_content`` marks free text, and the digests of vectors.
    """

    codes: NDArray[np.intp]
    count: int
    kind: Kind
    is_content: bool = False

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        if column.dtype.kind in "biu":
            return cls._by_size(column, "whole")
        if column.dtype.kind == "M":
            return cls._by_size(column, "date")
        is_text = column.dtype.kind != "f"
        if not is_text or np.isfinite(as_numbers(column[:_TRIED])).mean() > 0.5:
            numbers = as_measures(column)
            present = numbers[np.isfinite(numbers)]
            # Floats cannot tell longer ids apart.
            if not is_text or (len(present) > len(numbers) / 2 and np.abs(present).max() < 2**53):
                return cls._by_size(numbers, "fraction" if (present % 1).any() else "whole")
        codes, spelled = spellings(column)
        texts = pc.utf8_trim_whitespace(pa.array(spelled, pa.large_string()))
        is_mark = pc.is_in(pc.utf8_lower(texts), _MARKS)
        encoded = null_unless(pc.invert(is_mark), texts).dictionary_encode()
        merged = encoded.indices.fill_null(-1).to_numpy().astype(np.intp)
        values = encoded.dictionary.to_numpy(zero_copy_only=False)
        sizes, kind = _sizes(values)
        if sizes is not None:
            merged = np.append(np.argsort(np.argsort(sizes, kind="stable")), -1)[merged]
        codes, distinct = merged[codes], values.tolist()
        is_content = sizes is None and (
            any(text.startswith(DIGEST) for text in distinct[:1])
            or is_free_text(str(column.name), distinct, np.bincount(codes[codes >= 0]))
        )
        return cls(codes, len(values), kind, is_content)

    @classmethod
    def _by_size(cls, column: pd.Series | NDArray[np.float64], kind: Kind) -> Self:
        codes, values = pd.factorize(column, sort=True)
        if kind == "whole" and len(values) and 19_000_101 <= values[0] <= values[-1] <= 21_001_231:
            days = np.asarray(values, dtype=np.int64)
            kind = "date" if (days % 100 <= 31).all() and (days // 100 % 100 <= 12).all() else kind
        return cls(codes, len(values), kind)

    @property
    def is_ordered(self) -> bool:
        return self.kind not in ("code", "word")


def _sizes(texts: NDArray[np.object_]) -> tuple[NDArray[np.float64] | None, Kind]:
    """What kind of values these distinct texts are, and the size of each if they have one."""
    some = texts[:: 1 + len(texts) // _TRIED]
    if not len(some) or np.mean([bool(_DIGIT.search(text)) for text in some]) < 0.8:
        return None, "word"
    for layout in (None, DAY_FIRST, MONTH_FIRST):
        if np.isfinite(as_days(some, layout)).mean() > 0.9:
            return as_days(texts, layout), "date"
    # Quantities with one unit, such as 70 kg, are measurements too.
    units = {text.lstrip("+-0123456789. ") for text in some}
    if len(units) == 1:
        texts = np.array([text.removesuffix(min(units)) for text in texts], dtype=object)
    if np.isfinite(as_measures(texts[:: 1 + len(texts) // _TRIED])).mean() <= 0.5:
        return None, "code"
    numbers = as_measures(texts)
    return numbers, "fraction" if (numbers[np.isfinite(numbers)] % 1).any() else "whole"
