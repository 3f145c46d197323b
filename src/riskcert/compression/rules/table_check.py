"""The check of a rule learner's table, which may be a matrix of millions of columns."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from riskcert.compression.rules.model import ABOVE, AT_MOST, DecisionList
from riskcert.compression.rules.table import Table
from riskcert.tabular.checks import Screening, named_index, screen
from riskcert.tabular.checks.subjects import FEWEST_SUBJECTS, is_like_a_measurement
from riskcert.tabular.columns import meaning

_HEAD = 256
_MOST_COLUMNS = 60


def check_rule_table(
    X: Any, table: Table, labels: Any, unused: Any, accept: Collection[str], used: Collection[int]
) -> Screening:
    """Check a frame whole; of a bare matrix, only what could be an id or is ``used`` as a leak.

    Where all columns are 0 or 1, one that gives the label is the rule that was sought, so it only
    warns.
    """
    if isinstance(table.cells, pd.DataFrame):
        frame = table.cells
        features, ids = frame.columns.tolist(), []
    else:
        ids = _possible_ids(table)
        beside = range(min(table.p, _MOST_COLUMNS if ids else 2 * bool(used)))
        if not (columns := sorted({*ids, *beside, *used})) and unused is None:
            found = Screening()
            found.accept_the_rest(accept)
            return found
        frame, features = table.frame(columns), [table.name(column) for column in columns if used]
    some = range(min(table.p, _MOST_COLUMNS)) if features else ()
    is_binary = all(np.isin(table.numbers(column)[:_HEAD], (0, 1)).all() for column in some)
    known = named_index(X, frame if frame.size else None, unused)
    return screen(known, labels, features=features, accept=accept, stops_at_leaks=not is_binary)


def check_same_meaning(table: Table, model: DecisionList) -> None:
    """Refuse new rows in which a column that a rule cuts is written in another unit or form."""
    for cut in model.conditions() if table.matrix is None and table.names else ():
        if cut.test in (AT_MOST, ABOVE) and isinstance(cut.value, float):
            cells, numbers = table.column(cut.column), table.numbers(cut.column)
            meaning.check_numbers(cut.name, cells, numbers, "", had_words=True)
            if "%" in meaning.written_sign(cells):
                meaning.check_sign(cut.name, cells, numbers, "", [cut.value] * 2)


def _possible_ids(table: Table) -> list[int]:
    """Columns of many whole numbers, whose counts do not fall away as a measurement's do."""
    if table.matrix is None or table.matrix.dtype == bool:
        return []
    head = table.matrix[:_HEAD]
    columns = np.flatnonzero(head.max(axis=0) > 1)
    columns = columns[~(head[:, columns] > np.floor(head[:, columns])).any(axis=0)]
    counts = {
        column: np.unique(table.numbers(column), return_counts=True)[1]
        for column in columns[:_MOST_COLUMNS].tolist()
    }
    return [
        column
        for column, found in counts.items()
        if np.count_nonzero(found > 1) >= FEWEST_SUBJECTS and not is_like_a_measurement(found)
    ]
