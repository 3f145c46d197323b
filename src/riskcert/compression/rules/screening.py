"""Columns that a model should not lean on: ids, and copies of the target."""

import numpy as np
import pandas as pd

from riskcert.compression.rules.labels import Labels
from riskcert.compression.rules.model import DecisionList
from riskcert.compression.rules.table import Table
from riskcert.tabular.columns import ColumnTypes
from riskcert.tabular.frames import listing
from riskcert.tabular.screening import leak_note, leaks

_HEAD = 64
_COMPANIONS = 5


def find_ids(table: Table) -> list[int]:
    """The columns that name rows. In a table sorted by label, a row number would predict it."""
    suspects = _suspects(table)
    if not suspects:
        return []
    # A counter is taken for an id only if there is something else to learn from.
    others = np.setdiff1d(np.arange(min(table.p, len(suspects) + _COMPANIONS)), suspects)
    ids = ColumnTypes.infer(table.frame([*suspects, *others.tolist()])).ids
    return [column for column in suspects if table.name(column) in ids]


def _suspects(table: Table) -> list[int]:
    """The columns whose first cells are mostly distinct, and are words or whole numbers."""
    if table.matrix is not None:
        head = table.matrix[:_HEAD]
        columns = np.flatnonzero(head.max(axis=0) > 1) if head.dtype.kind != "f" else None
        return _distinct_integers(head, columns)
    if not isinstance(table.cells, pd.DataFrame):
        return []
    head = np.stack([table.numbers(column)[:_HEAD] for column in range(table.p)], axis=1)
    wordy = np.flatnonzero(np.isnan(head).all(axis=0)).tolist()
    texts = [column for column in wordy if 2 * len(table.levels(column)[1]) > table.n]
    return sorted(texts + _distinct_integers(head, None))


def _distinct_integers(head: np.ndarray, columns: np.ndarray | None) -> list[int]:
    if columns is None:
        columns = np.flatnonzero(~(head > np.floor(head)).any(axis=0) & (head > 1).any(axis=0))
    ordered = np.sort(head[:, columns], axis=0)
    distinct = 1 + (ordered[1:] > ordered[:-1]).sum(axis=0)
    return columns[distinct > 0.85 * len(head)].tolist()


def column_notes(table: Table, labels: Labels, model: DecisionList, ids: list[str]) -> list[str]:
    """Sentences on the ids that were left out, and on used columns that repeat the target."""
    notes = [f"Left out as ids: {listing(ids)}."] if ids else []
    used = sorted({condition.column for condition in model.conditions()})
    suspects = [column for column in used if _may_repeat_target(table, labels, column)]
    if suspects and (leaked := leaks(table.frame(suspects), labels.codes)):
        notes.append(leak_note(leaked))
    return notes


def _may_repeat_target(table: Table, labels: Labels, column: int) -> bool:
    """A quick look for two different numbers under one label, which clears a column."""
    for rows in (slice(_HEAD), slice(None)):
        cells, codes = table.numbers(column)[rows], labels.codes[rows]
        usual = np.empty(len(labels.classes))
        usual[codes] = cells
        if (cells < usual[codes]).any() or (cells > usual[codes]).any():
            return False
    return True
