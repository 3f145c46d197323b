"""From the arrays, series, frames and dicts that `audit` takes to a batch of rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from riskcert.auditing.batch.numbers import scored
from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.rows import Batch
from riskcert.auditing.scores.rule import check_paired
from riskcert.tabular.alignment import check_aligned
from riskcert.tabular.frames import as_frame, as_series, check_present


def as_batch(inputs: Mapping[str, Any], question: Question) -> Batch:
    if "intervals" in inputs:
        inputs = _with_ends(inputs)
    check_aligned(inputs)
    given = "predictions" if question.measures else question.given
    unnamed = dict.fromkeys((given, "lower", "upper", "scores"), "model")
    unnamed |= {"slices": "slice", "judge": "judge"}
    frames = {
        name: _frame(values, unnamed.get(name, "slice"))
        if name in unnamed or (name == "items" and _is_frame(values))
        else _column(values, name)
        for name, values in inputs.items()
    }
    for name in (given, "scores"):
        if name in frames and not frames[name].shape[1]:
            raise ValueError(f"{name} has no columns; give one for each model.")
    if "upper" in frames:
        frames[given] = _side_by_side([frames[n] for n in (given, "lower", "upper") if n in frames])
    nothing = pd.DataFrame(index=frames[given].index)
    slices = frames.get("slices", nothing)
    scores = _by_name(frames.get("scores", nothing), frames[given].columns)
    check_paired(list(scores), list(frames[given]))
    check_present(question.cuts, list(slices.columns), "The frame of slices")
    batch = Batch(
        models=frames[given],
        truth=frames.get("y_true", nothing),
        slices=slices,
        group=frames.get("groups", nothing),
        model=frames.get("models", nothing),
        items=frames.get("items", nothing),
        judge=frames.get("judge", nothing),
        ranks_by=scores,
    )
    return scored(batch, question)


def _with_ends(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Split the intervals. With no predictions, their lower ends stand in for those."""
    others = dict(inputs)
    intervals = others.pop("intervals")
    named = intervals if isinstance(intervals, Mapping) else {"model": intervals}
    if not all(np.shape(each)[1:] == (2,) for each in named.values()):
        raise ValueError(
            "intervals takes two columns, the lower ends and the upper ends, or a dict with two "
            "such columns for each model."
        )
    tables = {
        name: each.iloc if hasattr(each, "iloc") else np.asarray(each)
        for name, each in named.items()
    }
    lower, upper = ({name: table[:, end] for name, table in tables.items()} for end in (0, 1))
    return others | {"lower" if "predictions" in others else "predictions": lower, "upper": upper}


def _by_name(frame: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """Columns that are named as the predictions go by name, and any others by their order."""
    return frame[names] if set(frame) == set(names) else frame


def _side_by_side(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Each model's columns together."""
    names = frames[0].columns
    if any(frame.shape[1] != len(names) for frame in frames):
        raise ValueError("Give one interval for each column of predictions, in the same order.")
    frames = [_by_name(frame, names) for frame in frames]
    columns = [frame.iloc[:, place] for place in range(len(names)) for frame in frames]
    return pd.concat(columns, axis="columns")


def _frame(values: Any, name: str) -> pd.DataFrame:
    """A frame as it is, or a single column under its own name if it has one."""
    if isinstance(values, Mapping):
        columns = {key: as_series(column).reset_index(drop=True) for key, column in values.items()}
        return as_frame(columns)
    if len(np.shape(values)) == 2:
        return as_frame(values)
    own = getattr(values, "name", None)
    return _column(values, own if isinstance(own, str) and own else name)


def _is_frame(values: Any) -> bool:
    return isinstance(values, Mapping) or len(np.shape(values)) == 2


def _column(values: Any, name: str) -> pd.DataFrame:
    return as_frame(as_series(values).to_frame(name))
