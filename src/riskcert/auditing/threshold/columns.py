"""Reading a column of scores, and one that says whether each answer was right."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.threshold.point import LARGEST_SCORE
from riskcert.tabular.cells import as_numbers, spell
from riskcert.tabular.frames import as_series


def as_scores(
    values: Any, column: str = "scores", where: Callable[[int], str] = "position {}".format
) -> NDArray[np.floating]:
    """Read scores as floats, keeping a narrow float type, and refuse any that is not finite."""
    series = as_series(values)
    scores = as_numbers(series)
    wrong = np.flatnonzero(~(np.abs(scores) < LARGEST_SCORE))
    if len(wrong):
        first = int(wrong[0])
        raise ValueError(
            f"Column {column!r} has {spell(series.iloc[first])[:60]!r} at {where(first)}, where a "
            "finite number is needed. Give a row that could not be scored the score that you "
            "would give it in use; leaving it out would bias the rates."
        )
    dtype = series.infer_objects().dtype if series.dtype == object else series.dtype
    dtype = getattr(dtype, "numpy_dtype", dtype)
    return scores.astype(dtype) if dtype in (np.float16, np.float32) else scores


def as_correct(
    values: Any, column: str, where: Callable[[int], str] = "position {}".format
) -> NDArray[np.bool_]:
    """Read whether each answer was right. Partial credit has no test here, so it is refused."""
    series = as_series(values)
    numbers = as_numbers(series)
    if len(odd := np.flatnonzero((numbers != 0) & (numbers != 1))):
        first = int(odd[0])
        raise ValueError(
            f"Column {column!r} has {spell(series.iloc[first])[:60]!r} at {where(first)}. A "
            "largest error needs 1 or true for a right answer, and 0 or false for a wrong one."
        )
    return numbers == 1
