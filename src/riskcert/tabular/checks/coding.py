"""Any column as numbered values, for comparing rows with each other."""

import re
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_measures, as_numbers, factorize, is_missing_mark
from riskcert.tabular.dates import as_days

Kind = Literal["whole", "fraction", "date", "code", "word"]

_TRIED = 40
_DIGIT = re.compile(r"[0-9]")


@dataclass(frozen=True)
class Coding:
    """``codes`` numbers the values from 0, by size where they have one. A missing value is -1.

    A "code" is text with digits in it, such as P-017, and a "word" is any other text.
    """

    codes: NDArray[np.intp]
    count: int
    kind: Kind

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
        codes, texts = factorize(column)
        filled = np.flatnonzero([not is_missing_mark(text) for text in texts])
        order, kind = _reading_order(np.array(texts, dtype=object)[filled])
        places = np.full(len(texts), -1)
        places[filled[order]] = np.arange(len(filled))
        return cls(places[codes], len(filled), kind)

    @classmethod
    def _by_size(cls, column: pd.Series | NDArray[np.float64], kind: Kind) -> Self:
        codes, values = pd.factorize(column, sort=True)
        return cls(codes, len(values), kind)

    @property
    def is_ordered(self) -> bool:
        return self.kind not in ("code", "word")


def _reading_order(texts: NDArray[np.object_]) -> tuple[NDArray[np.intp], Kind]:
    order = np.argsort(texts, kind="stable")
    texts = texts[order]
    some = texts[:: 1 + len(texts) // _TRIED]
    if not len(some) or np.mean([bool(_DIGIT.search(text)) for text in some]) < 0.8:
        return order, "word"
    for layout in (None, "%d/%m/%Y", "%m/%d/%Y"):
        if np.isfinite(as_days(some, layout)).mean() > 0.9:
            return order[np.argsort(as_days(texts, layout), kind="stable")], "date"
    # Quantities with one unit, such as 70 kg, are measurements too.
    units = {text.lstrip("+-0123456789. ") for text in some}
    numbers = as_measures(
        [text.removesuffix(min(units)) for text in texts] if len(units) == 1 else texts
    )
    if np.isfinite(numbers).mean() <= 0.5:
        return order, "code"
    is_whole = not (numbers[np.isfinite(numbers)] % 1).any()
    return order[np.argsort(numbers, kind="stable")], "whole" if is_whole else "fraction"
