"""Predicted numbers or intervals, turned into the losses that an audit counts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.rows import Batch
from riskcert.certificate.metrics import METRICS
from riskcert.certificate.metrics.answers import Floats
from riskcert.certificate.metrics.numbers import outside
from riskcert.certificate.numeric import Measures
from riskcert.tabular.cells import as_numbers
from riskcert.tabular.labels import SKIP_REMEDY, describe_missing
from riskcert.tabular.targets import blank_numbers, read_numbers


def scored(batch: Batch, question: Question) -> Batch:
    """Read the truth as numbers, and put each model's losses in place of its answers.

    A row without a true value is left blank.
    """
    if (measures := question.measures) is None:
        return batch
    column, cells = next(batch.truth.items())
    blank = blank_numbers(cells)
    if blank.any() and not question.skip_unlabelled:
        rows = describe_missing(np.flatnonzero(blank), str(column), batch.place)
        raise ValueError(
            f"{rows} Fill them in, or {SKIP_REMEDY} if their absence is unrelated to how hard "
            "they are."
        )
    y, kept = np.full(len(batch), np.nan), np.flatnonzero(~blank)
    y[kept] = read_numbers(cells.take(kept), str(column), lambda row: batch.place(kept[row]))
    names = batch.models.columns.tolist()
    if measures.reads_predictions:
        names = names[:: _columns_each(measures)]
    else:
        pairs = zip(names[::2], names[1::2], strict=True)
        names = [lower if lower == upper else f"{lower}..{upper}" for lower, upper in pairs]
    losses = losses_of(y, batch.models, measures)
    models = pd.DataFrame(losses[measures.claims[0]].T, batch.models.index, names)
    truth = pd.DataFrame({column: y}, batch.models.index)
    return replace(batch, models=models, of_numbers=losses, truth=truth)


def losses_of(y: Floats, answers: pd.DataFrame, measures: Measures) -> dict[str, Floats]:
    """For each claim, a line for each model. An answer that is no number gets the worst loss.

    A model's columns stand side by side: its prediction, then its lower and upper end.
    """
    columns, width = [as_numbers(column) for _, column in answers.items()], _columns_each(measures)
    numbers = np.reshape(
        columns[: len(columns) // width * width], (len(columns) // width, width, -1)
    )
    found = {}
    for name in measures.claims:
        if limit := METRICS[name].limit:
            found[name] = limit.loss(y, numbers[:, 0], getattr(measures, limit.option))
        else:
            found[name] = outside(y, numbers[:, -2], numbers[:, -1])
    return {name: np.where(np.isnan(y), y, losses) for name, losses in found.items()}


def _columns_each(measures: Measures) -> int:
    return measures.reads_predictions + 2 * measures.intervals
