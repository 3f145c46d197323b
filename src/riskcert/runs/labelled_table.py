"""A table file as features, labels and groups: the same way for certifying and for replaying."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_text
from riskcert.tabular.frames import match_names
from riskcert.tabular.labels import check_labels, describe_missing, tidy_labels
from riskcert.tabular.reading import Table

# A target with more distinct values than this, most of them on one row, is not a class.
_MANY_LABELS = 20


@dataclass(frozen=True)
class Labelled:
    X: pd.DataFrame
    y: NDArray[Any]
    groups: NDArray[Any] | None
    skipped: NDArray[np.intp]
    dropped: pd.DataFrame
    target: str


def labelled_rows(
    table: Table,
    target: str,
    group: str | None = None,
    drop: Sequence[str] = (),
    skip_unlabelled: bool = False,
) -> Labelled:
    frame = table.frame
    asked = [target, *([] if group is None else [group]), *drop]
    roles = match_names(asked, frame.columns.tolist(), table.source.to_dict()["name"])
    target = roles[0]
    if target in roles[1:]:
        raise ValueError(f"The target {target!r} cannot also be the group or be dropped.")
    y = tidy_labels(frame[target])
    skipped, kept = np.flatnonzero(y == ""), np.flatnonzero(y != "")
    if len(skipped) and not (skip_unlabelled and len(kept)):
        raise ValueError(
            f"{describe_missing(skipped, target, table.where)} Fill them in, or pass "
            "--skip-unlabelled if their absence is unrelated to how hard they are."
        )
    _check_target(y[kept], target)
    X = frame.drop(columns=roles)
    if not X.shape[1]:
        raise ValueError(f"The table has no column to learn from beside {target!r}.")
    groups = None if group is None else as_text(frame[roles[1]])[kept]
    if groups is not None and len(blank := kept[groups == ""]):
        raise ValueError(f"The group {group!r} is blank at {table.where(int(blank[0]))}.")
    dropped = frame[list(dict.fromkeys(roles[len(roles) - len(drop) :]))]
    if len(skipped):
        X, dropped = X.take(kept), dropped.take(kept)
    return Labelled(X, y[kept], groups, skipped, dropped, target)


def _check_target(y: NDArray[Any], target: str) -> None:
    check_labels(y, target)
    if (labels := len(pd.unique(y))) > max(_MANY_LABELS, len(y) / 2):
        raise ValueError(
            f"The target {target!r} has {labels:,} different values in {len(y):,} rows, so it "
            "looks like a measurement or an id. riskcert certifies classifiers: name a column "
            "of classes."
        )
