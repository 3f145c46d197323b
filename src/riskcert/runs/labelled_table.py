"""A table file as features, labels and groups: the same way for certifying and for replaying."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.certificate.requests import TrainingRequest
from riskcert.tabular.frames import match_names
from riskcert.tabular.groups import number_groups
from riskcert.tabular.labels import describe_missing, unlabelled_rows
from riskcert.tabular.reading import Table
from riskcert.tabular.targets import blank_numbers, has_too_many_classes, read_numbers
from riskcert.tabular.times import read_times
from riskcert.tabular.values import read_values

# How a column of integers is saved once one of its cells is blank.
_WHOLE_FLOAT = re.compile(r"^(-?[0-9]+)\.0$")


@dataclass(frozen=True)
class Labelled:
    X: pd.DataFrame
    y: NDArray[Any]
    groups: NDArray[np.intp] | None
    skipped: NDArray[np.intp]
    dropped: pd.DataFrame
    target: str
    time: pd.Series | None

    @property
    def extras(self) -> dict[str, Any]:
        """The groups and the times, as ``fit`` and ``replay`` take them."""
        given = {"groups": self.groups, "time": self.time}
        return {name: values for name, values in given.items() if values is not None}


def labelled_rows(table: Table, request: TrainingRequest) -> Labelled:
    """The target is read as floats if the request is for a regression."""
    frame, group, drop, time = table.frame, request.group, request.drop, request.time
    assert request.target is not None
    asked = [request.target, *([] if group is None else [group]), *drop]
    roles = match_names(asked, frame.columns.tolist(), table.source.name)
    target = roles[0]
    if target in roles[1:]:
        raise ValueError(f"The target {target!r} cannot also be the group or be dropped.")
    missing, y = (_numbers if request.regression else _classes)(table, target, request)
    skipped, kept = np.flatnonzero(missing), np.flatnonzero(~missing)
    if not len(kept):
        raise ValueError(f"Column {target!r} has no label on any row. Fill the labels in.")
    X, times, where = frame.drop(columns=roles), None, _among(kept, table)
    if time is not None:
        (time,) = match_names([time], frame.columns.tolist(), table.source.name)
        if time == target:
            raise ValueError(f"The target {target!r} cannot also be the time.")
        cells, X = frame[time].take(kept), X.drop(columns=time, errors="ignore")
        times = read_times(cells, time, where)
    if not X.shape[1]:
        raise ValueError(f"The table has no column to learn from beside {target!r}.")
    groups = None
    if group is not None:
        names = frame[roles[1]].take(kept)
        groups = number_groups(names, roles[1], request.accept, where)
    dropped = frame[list(dict.fromkeys(roles[len(roles) - len(drop) :]))]
    if len(skipped):
        X, dropped = X.take(kept), dropped.take(kept)
    timed = None if times is None else pd.Series(times, X.index, name=time)
    return Labelled(X, y, groups, skipped, dropped, target, timed)


def _among(kept: NDArray[np.intp], table: Table) -> Callable[[int], str]:
    return lambda row: table.where(int(kept[row]))


def _numbers(table: Table, target: str, request: TrainingRequest) -> tuple[Any, Any]:
    """The rows without a value, and the values of the others."""
    cells = table.frame[target]
    missing = blank_numbers(cells)
    if missing.any() and not request.skip_unlabelled:
        raise ValueError(
            f"{describe_missing(np.flatnonzero(missing), target, table.where)} Fill them in, or "
            "pass --skip-unlabelled if their absence is unrelated to how hard they are."
        )
    kept = np.flatnonzero(~missing)
    return missing, read_numbers(cells.take(kept), target, _among(kept, table))


def _classes(table: Table, target: str, request: TrainingRequest) -> tuple[Any, Any]:
    """The rows without a label, and the labels of the others."""
    cells = table.frame[target]
    skip, accept = request.skip_unlabelled, request.accept
    missing = unlabelled_rows(cells, target, table.where, skip=skip, accept=accept)
    codes, labels = read_values(cells)
    y = np.array([_WHOLE_FLOAT.sub(r"\1", label) for label in labels], dtype=object)
    y = y[codes[~missing]]
    if has_too_many_classes(count := len(pd.unique(y)), len(y)):
        raise ValueError(
            f"The target {target!r} has {count:,} different values in {len(y):,} rows, so it "
            "looks like a measurement or an id. Name a column of classes or, if it is a number to "
            "predict, pass --regression."
        )
    return missing, y
