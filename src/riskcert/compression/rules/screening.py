"""Columns that a model should not lean on: ids and calendar dates."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from riskcert.compression.rules.table import Table
from riskcert.tabular.cells import factorize
from riskcert.tabular.columns import ColumnTypes, has_number_dtype
from riskcert.tabular.dates import may_be_dates
from riskcert.tabular.frames import listing
from riskcert.tabular.names import is_date_name, is_subject_name

_HEAD = 64
_COMPANIONS = 5
_WIDE = 2_000
# A column of counts up to this, such as genotypes, has too few levels for an id.
_SMALL_COUNT = 8


def find_ids(table: Table, accept: Collection[str] = ()) -> list[int]:
    """The columns to leave out: ids, and calendar dates that are not accepted.

    In a table sorted by label, a row number would predict it.
    """
    suspects = sorted({*_suspects(table), *_by_name(table, accept)})
    if not suspects:
        return []
    # A counter is taken for an id only if there is something else to learn from.
    others = np.setdiff1d(np.arange(min(table.p, len(suspects) + _COMPANIONS)), suspects)
    types = ColumnTypes.infer(table.frame([*suspects, *others.tolist()]), accept=accept)
    left_out = {*types.ids, *types.hidden_dates}
    return [column for column in suspects if table.name(column) in left_out]


def check_some_usable(table: Table, left_out: list[int]) -> None:
    """Refuse a table in which only ids and calendar dates vary."""
    kept = (column for column in range(table.p) if column not in left_out)
    if left_out and not any(len(factorize(table.frame([j]).iloc[:, 0])[1]) > 1 for j in kept):
        raise ValueError(
            f"No column can be learned from (ids, dates or free text: "
            f"{listing(map(table.name, left_out))}), so the model would be a constant guess. Add a "
            "column of numbers or categories. Rules read no free text, but the default model does."
        )


def _by_name(table: Table, accept: Collection[str]) -> list[int]:
    if table.names is None:
        numbered = (int(name[1:]) for name in accept if name[:1] == "x" and name[1:].isdecimal())
        return [column for column in numbered if column < table.p]
    columns: Any = range(table.p)
    if table.matrix is not None and table.p > _WIDE:
        columns = np.flatnonzero(np.fmax.reduce(table.matrix, axis=0) > _SMALL_COUNT).tolist()
    names = ((column, table.names[column]) for column in columns)
    return [j for j, name in names if name in accept or is_subject_name(name) or is_date_name(name)]


def _suspects(table: Table) -> list[int]:
    """The columns whose first cells could be dates, or are mostly distinct words or integers."""
    if table.matrix is not None:
        head = table.matrix[:_HEAD]
        return _distinct_integers(head) + (_long_numbers(head) if head.itemsize >= 4 else [])
    if not isinstance(table.cells, pd.DataFrame):
        return []
    head = np.stack([table.numbers(column)[:_HEAD] for column in range(table.p)], axis=1)
    all_words = np.flatnonzero(np.isnan(head).all(axis=0)).tolist()
    texts = [j for j in all_words if 2 * len(table.levels(j)[1]) > table.n]
    some_words = np.flatnonzero(np.isnan(head).any(axis=0) & ~has_number_dtype(table.cells))
    dates = [j for j in some_words.tolist() if may_be_dates(table.levels(j)[1][:_HEAD])]
    return texts + dates + _distinct_integers(head) + _long_numbers(head)


def _long_numbers(head: np.ndarray) -> list[int]:
    greatest = np.fmax.reduce(head, axis=0)
    return np.flatnonzero((greatest > 190_000) & (greatest == np.floor(greatest))).tolist()


def _distinct_integers(head: np.ndarray) -> list[int]:
    whole = head.dtype.kind != "f" or ~(head > np.floor(head)).any(axis=0)
    columns = np.flatnonzero(whole & (np.fmax.reduce(head, axis=0) > 1))
    ordered = np.sort(head[:, columns], axis=0)
    distinct = 1 + (ordered[1:] > ordered[:-1]).sum(axis=0)
    return columns[distinct > 0.85 * len(head)].tolist()


def column_notes(table: Table, left_out: list[str]) -> list[str]:
    """Sentences on the columns that `find_ids` named."""
    if not left_out:
        return []
    columns = [column for column in range(table.p) if table.name(column) in left_out]
    dates = ColumnTypes.infer(table.frame(columns)).hidden_dates
    ids = [name for name in left_out if name not in dates]
    notes = [f"Left out as ids: {listing(ids)}."] if ids else []
    if dates:
        notes.append(
            f"Left out as calendar dates: {listing(dates)}. A rule can use a month, a weekday or "
            "a gap between dates if the table has it as a column."
        )
    return notes
