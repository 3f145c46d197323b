"""Predicted numbers or intervals, turned into the marks or losses that an audit counts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from riskcert.auditing.batch.rows import Batch
from riskcert.certificate.numeric import Floats, Measure, beyond_tolerance, capped_errors, outside
from riskcert.tabular.cells import as_numbers
from riskcert.tabular.labels import SKIP_REMEDY, describe_missing
from riskcert.tabular.targets import blank_numbers, read_numbers


def scored(batch: Batch, measure: Measure | None, skip_unlabelled: bool) -> Batch:
    """Put each model's marks or losses in place of the truth and its answers.

    An interval takes two columns side by side. A row without a true value is left blank.
    """
    if measure is None:
        return batch
    column, cells = next(batch.truth.items())
    blank = blank_numbers(cells)
    if blank.any() and not skip_unlabelled:
        rows = describe_missing(np.flatnonzero(blank), str(column), batch.place)
        raise ValueError(
            f"{rows} Fill them in, or {SKIP_REMEDY} if their absence is unrelated to how hard "
            "they are."
        )
    y, kept = np.full(len(batch), np.nan), np.flatnonzero(~blank)
    y[kept] = read_numbers(cells.take(kept), str(column), lambda row: batch.place(kept[row]))
    names = batch.models.columns.tolist()
    if measure.limit is None:
        pairs = zip(names[::2], names[1::2], strict=True)
        names = [lower if lower == upper else f"{lower}..{upper}" for lower, upper in pairs]
    models = pd.DataFrame(scores(y, batch.models, measure).T, batch.models.index, names)
    return replace(batch, models=models, truth=batch.truth.iloc[:, :0])


def scores(y: Floats, answers: pd.DataFrame, measure: Measure) -> Floats:
    """A line for each model. An answer that is blank, or no number, gets the worst score."""
    numbers = np.stack([as_numbers(column) for _, column in answers.items()])
    if measure.limit is None:
        found = ~outside(y, numbers[::2], numbers[1::2])
    elif measure.given == "correct":
        found = ~beyond_tolerance(y, numbers, measure.limit)
    else:
        return np.where(np.isnan(y), y, capped_errors(y, numbers, measure.limit) * measure.limit)
    return np.where(np.isnan(y), y, found)
