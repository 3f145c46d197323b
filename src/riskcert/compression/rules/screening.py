"""Columns that a model should not lean on: ids, calendar dates, and copies of the target."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from riskcert.compression.rules.labels import Labels
from riskcert.compression.rules.model import DecisionList
from riskcert.compression.rules.table import Table
from riskcert.tabular.columns import ColumnTypes, has_number_dtype
from riskcert.tabular.dates import may_be_dates
from riskcert.tabular.frames import listing
from riskcert.tabular.names import is_date_name, is_subject_name
from riskcert.tabular.screening import leak_note, leaks

_HEAD = 64
_COMPANIONS = 5
_WIDE = 2_000


def find_ids(table: Table, accept: Collection[str] = ()) -> list[int]:
    """The columns to leave out: ids, and calendar dates that are not accepted.

    In a table sorted by label, a row number would predict it.
    """
    suspects = sorted({*_suspects(table), *_by_name(table, accept), *_possible_dates(table)})
    if not suspects:
        return []
    # A counter is taken for an id only if there is something else to learn from.
    others = np.setdiff1d(np.arange(min(table.p, len(suspects) + _COMPANIONS)), suspects)
    types = ColumnTypes.infer(table.frame([*suspects, *others.tolist()]), accept=accept)
    left_out = {*types.ids, *types.hidden_dates}
    return [column for column in suspects if table.name(column) in left_out]


def _by_name(table: Table, accept: Collection[str]) -> list[int]:
    if table.names is None:
        numbered = (int(name[1:]) for name in accept if name[:1] == "x" and name[1:].isdecimal())
        return [column for column in numbered if column < table.p]
    columns: Any = range(table.p)
    if table.matrix is not None and table.p > _WIDE:
        columns = np.flatnonzero((table.matrix[:_HEAD] > 1).any(axis=0)).tolist()
    names = ((column, table.names[column]) for column in columns)
    return [j for j, name in names if name in accept or is_subject_name(name) or is_date_name(name)]


def _possible_dates(table: Table) -> list[int]:
    if table.matrix is not None:
        if table.matrix.dtype.itemsize < 4:
            return []
        return _eight_digits(table.matrix[:_HEAD])
    if not isinstance(table.cells, pd.DataFrame):
        return []
    head = np.stack([table.numbers(column)[:_HEAD] for column in range(table.p)], axis=1)
    has_words = np.isnan(head).any(axis=0) & ~has_number_dtype(table.cells)
    wordy = np.flatnonzero(has_words).tolist()
    return [j for j in wordy if may_be_dates(table.levels(j)[1][:_HEAD])] + _eight_digits(head)


def _eight_digits(head: np.ndarray) -> list[int]:
    greatest = np.fmax.reduce(head, axis=0)
    return np.flatnonzero((greatest > 1.9e7) & (greatest < 1e8)).tolist()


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
    left_out = set(ids)
    columns = [column for column in range(table.p) if table.name(column) in left_out] if ids else []
    dates = ColumnTypes.infer(table.frame(columns)).hidden_dates if ids else []
    ids = [name for name in ids if name not in dates]
    notes = [f"Left out as ids: {listing(ids)}."] if ids else []
    if dates:
        notes.append(
            f"Left out as calendar dates: {listing(dates)}. A rule can use a month, a weekday or "
            "a gap between dates if the table has it as a column."
        )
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
