"""Rows that are copies of each other, as oversampling or a join makes them.

Independent rows repeat too, if the columns have few values. Copies differ from those in that the
table is rich enough for rows to be unique, and that near copies are absent.
"""

import numpy as np
import pandas as pd

from riskcert.tabular.checks.agreement import Codes
from riskcert.tabular.checks.subjects import MOST_COMPARED, Rows, Suspect

# Of the different rows of some class, this share must have a copy.
_COPIED, _FEWEST_ROWS = 0.3, 20
_RARE = 0.1
_FEWEST_COLUMNS = 3


def copied_column(rows: Rows) -> str | None:
    """If many rows are copies, name the column that shows it best."""
    columns: dict[str, Codes] = {}
    whole = np.zeros(len(rows.frame), dtype=np.intp)
    for name in rows.frame.columns[:MOST_COMPARED]:
        coding = rows.coding(name)
        is_row_number = coding.count == len(whole) and coding.kind != "fraction"
        if coding.count > 1 and not is_row_number:
            columns[name] = coding.codes
            whole = _numbered(whole, coding.codes)
            if len(whole) - whole.max() < _COPIED * _FEWEST_ROWS:
                return None
    for name, codes in columns.items():
        # One column of texts is rich enough alone, if many of them are on one row only.
        is_rich = rows.coding(name).is_content and np.mean(np.bincount(codes + 1) == 1) > _COPIED
        if is_rich and not Suspect(name, rows).repeats_by_nature and _many_are_copied(rows, whole):
            return name
    if len(columns) < _FEWEST_COLUMNS or not _many_are_copied(rows, whole):
        return None
    different = np.unique(whole, return_index=True)[1]
    originals = [codes[different] for codes in columns.values()]
    shuffle = np.random.RandomState(0).permutation
    # Several columns at a time, since indicators of one category make up for each other.
    width = -(-len(originals) // 5)
    tables = [originals[:place] + originals[place + width :] for place in range(len(originals))]
    for table in [list(map(shuffle, originals)), *tables]:
        if _numbered(*table).max() + 1 < (1 - _RARE) * len(different):
            return None
    return max(columns, key=lambda name: rows.coding(name).count)


def _many_are_copied(rows: Rows, whole: Codes) -> bool:
    outcome = _numbered(
        *(
            np.unique(each @ np.sqrt(np.arange(each.shape[1]) + 2), return_inverse=True)[1]
            for each in rows.outcomes.values()
        )
    )
    table = pd.DataFrame({"row": whole, "outcome": outcome})
    if rows.groups is not None:
        table = table[~table.assign(group=rows.groups).duplicated()]
    counts = table.value_counts()
    # Rows that are alike by nature may differ in their outcome, as copies cannot.
    if len(counts) - whole.max() - 1 > _RARE * np.count_nonzero(counts > 1):
        return False
    shares = (counts > 1).groupby("outcome").agg(["mean", "size"])
    return bool(((shares["mean"] >= _COPIED) & (shares["size"] >= _FEWEST_ROWS)).any())


def _numbered(first: Codes, *others: Codes) -> Codes:
    """Number the different rows of these columns from 0."""
    for codes in others:
        first = pd.factorize((first + 1) * (codes.max() + 2) + codes + 1)[0]
    return first
