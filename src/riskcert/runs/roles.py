"""Which columns of a file hold a run's labels and groups."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from riskcert.certificate.records import Record
from riskcert.tabular.cells import as_numbers
from riskcert.tabular.times import read_times, spell_times
from riskcert.tabular.values import find_value, read_values


def find_roles(
    frame: pd.DataFrame, model: Any, record: Record, target: str | None, group: str | None
) -> tuple[str, str | None]:
    """Take the names given or recorded. A run from Python may have none, so its columns are sought.

    A wrong find does no harm, as the replay then fails.
    """
    features = set(getattr(model, "feature_names_in_", ()))
    spare = [name for name in frame if name not in features]

    def recorded(name: str | None) -> str | None:
        return name if record.data or name in frame else None

    def with_values(count: int) -> dict[str, list[str]]:
        values = {name: read_values(frame[name])[1] for name in spare}
        return {name: found for name, found in values.items() if len(found) == count}

    target = target or recorded(record.request.target)
    if target is None and record.regression:
        numeric = [name for name in spare if np.isfinite(as_numbers(frame[name])).all()]
        target = _only(numeric, "target", "target")
    elif target is None:
        classes = model.classes_.tolist()
        fitting = [
            name
            for name, found in with_values(len(classes)).items()
            if all(find_value(value, classes) is not None for value in found)
        ]
        target = _only(fitting, "target", "label")
    if (group := group or recorded(record.request.group)) is None and record.groups:
        spare = [name for name in frame if name != target]
        group = _only(list(with_values(record.groups)), "group", "group")
    return target, group


def find_time(frame: pd.DataFrame, record: Record) -> str | None:
    """The column of times, if the run has a period. One from Python may not have named it."""
    if (period := record.period) is None:
        return None
    if record.data or record.request.time in frame:
        return record.request.time
    for name in frame:
        with suppress(ValueError):
            times = read_times(frame[name], name)
            if period.trained_from.startswith(spell_times(times.min(keepdims=True))[0]):
                return name
    raise ValueError(
        "This run was made in Python, and no column of the table holds its times, which start "
        f"at {period.trained_from}. Add that column."
    )


def _only(names: list[str], option: str, noun: str) -> str:
    if len(names) != 1:
        raise ValueError(
            f"This run was made in Python, and its {noun} column cannot be told from the table. "
            f"Name it with --{option} of verify, or with data=Sources(path, {option}=...) from "
            "riskcert.runs in Python."
        )
    return names[0]
