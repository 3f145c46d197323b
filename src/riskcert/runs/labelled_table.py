"""A table file as features, labels and groups: the same way for certifying and for replaying."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.frames import match_names
from riskcert.tabular.groups import number_groups
from riskcert.tabular.labels import unlabelled_rows
from riskcert.tabular.reading import Table
from riskcert.tabular.values import read_values

# A target with more distinct values than this, most of them on one row, is not a class.
_MANY_LABELS = 20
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


def labelled_rows(
    table: Table,
    target: str,
    group: str | None = None,
    drop: Sequence[str] = (),
    skip_unlabelled: bool = False,
    accept: Sequence[str] = (),
) -> Labelled:
    frame = table.frame
    asked = [target, *([] if group is None else [group]), *drop]
    roles = match_names(asked, frame.columns.tolist(), table.source.name)
    target = roles[0]
    if target in roles[1:]:
        raise ValueError(f"The target {target!r} cannot also be the group or be dropped.")
    missing = unlabelled_rows(
        frame[target], target, table.where, skip=skip_unlabelled, accept=accept
    )
    skipped, kept = np.flatnonzero(missing), np.flatnonzero(~missing)
    if not len(kept):
        raise ValueError(f"Column {target!r} has no label on any row. Fill the labels in.")
    codes, labels = read_values(frame[target])
    y = np.array([_WHOLE_FLOAT.sub(r"\1", label) for label in labels], dtype=object)[codes[kept]]
    _check_target(y, target)
    X = frame.drop(columns=roles)
    if not X.shape[1]:
        raise ValueError(f"The table has no column to learn from beside {target!r}.")
    groups = None
    if group is not None:
        names = frame[roles[1]].take(kept)
        groups = number_groups(names, roles[1], accept, lambda row: table.where(int(kept[row])))
    dropped = frame[list(dict.fromkeys(roles[len(roles) - len(drop) :]))]
    if len(skipped):
        X, dropped = X.take(kept), dropped.take(kept)
    return Labelled(X, y, groups, skipped, dropped, target)


def _check_target(y: NDArray[Any], target: str) -> None:
    if (labels := len(pd.unique(y))) > max(_MANY_LABELS, len(y) / 2):
        raise ValueError(
            f"The target {target!r} has {labels:,} different values in {len(y):,} rows, so it "
            "looks like a measurement or an id. riskcert certifies classifiers: name a column "
            "of classes."
        )
