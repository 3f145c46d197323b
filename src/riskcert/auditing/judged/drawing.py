"""``audit --draw``: a copy of a table, with the rows to label marked at random."""

from collections.abc import Iterator
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray

from riskcert.auditing.batch.selection import Selection
from riskcert.auditing.judged.randomness import MARK, MARK_COLUMN
from riskcert.auditing.logs import harness
from riskcert.auditing.logs.finding import find_files, is_log
from riskcert.auditing.logs.table import ITEM_COLUMNS, SCORE_COLUMN, LogTable
from riskcert.certificate.requests import AuditRequest
from riskcert.tabular.cells import is_missing_mark
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.files.writing import write_table
from riskcert.tabular.frames import fold_name
from riskcert.tabular.reading import open_table
from riskcert.tabular.values import check_names, read_values

# Keeps this random stream apart from others with the same seed, such as the one that made the rows.
_STREAM = 0x6A75646765


def draw_rows(
    path: str | PathLike[str],
    to: str | PathLike[str],
    count: int,
    request: AuditRequest,
    options: ReadOptions | None = None,
    seed: int = 0,
) -> int:
    """Write the rows that ``request`` selects, with ``count`` rows or whole groups marked.

    The column that it names for true values is added, blank. Give the number drawn from.
    """
    true = true_column(request)
    if fspath(path) == "-":
        raise ValueError("--draw reads the table twice, so give it as a file.")
    if count < 1 or seed < 0:
        raise ValueError(f"--draw must be at least 1 and --seed at least 0, got {count}, {seed}.")
    groups: dict[str, int] = {}
    logged = _logged_items(Path(path), request)

    def numbered(*, whole: bool) -> Iterator[tuple[pd.DataFrame, NDArray[np.int64]]]:
        """Each batch, with the numbers of its rows or of their groups."""
        start = 0
        for frame in logged or _selected_rows(path, request, options, whole=whole):
            if request.group is None:
                yield frame, np.arange(start, start := start + len(frame))
                continue
            codes, names = read_values(frame[_spelled(request.group, frame)])
            yield frame, np.array([groups.setdefault(name, len(groups)) for name in names])[codes]

    total = max(int(units.max()) for _, units in numbered(whole=False)) + 1
    if request.group is not None:
        # The audit would refuse these, but only after the labelling.
        if "" in groups:
            raise ValueError(f"Column {request.group!r} is blank on some rows; fill it in.")
        check_names(groups, request.group, request.accept)
    if count > total:
        unit = "rows" if request.group is None else "groups"
        raise ValueError(f"Cannot draw {count:,} {unit} from {total:,}. Draw fewer.")
    drawn = np.random.default_rng([seed, _STREAM]).choice(total, count, replace=False)
    batches = numbered(whole=True)
    write_table((_marked(frame, np.isin(units, drawn), true) for frame, units in batches), to)
    return total


def true_column(request: AuditRequest) -> str:
    names = [request.truth] if request.truth else [*request.losses, *request.correct]
    if len(names) != 1 or fold_name(names[0]) == fold_name(MARK_COLUMN):
        raise ValueError(
            "With --draw, name one new column for the true values, as in --correct human, "
            "--loss human or --truth human."
        )
    return names[0]


def _logged_items(path: Path, request: AuditRequest) -> list[pd.DataFrame]:
    """One model's items in logs, with their score as the judge's. Nothing for a table."""
    files = find_files(path)
    # A samples file is a table too, and its copy then shows the questions and answers.
    if not any(map(is_log, files)) or (path.is_file() and harness.is_samples(path)):
        return []
    if request.truth:
        raise ValueError("A log holds scores, so name the new column with --correct or --loss.")
    score: dict[str, Any] = {request.given: [request.judge] if request.judge else []}
    table = LogTable(files, replace(request, judge=None, **score))
    if table.request.given != request.given:
        raise ValueError("Name the log's score with --judge NAME, to show which side is better.")
    selection = Selection(request.where, table)
    shown = ["model", *ITEM_COLUMNS, *filter(None, [request.group]), SCORE_COLUMN]
    items = pd.concat(selection.apply(table.batches([*shown, *selection.columns])))
    if items.duplicated(ITEM_COLUMNS).any():
        raise ValueError(
            "Draw from one run of one model: name its log, or pass --where model=NAME."
        )
    columns = list(dict.fromkeys(shown))
    return [items[columns].rename(columns={SCORE_COLUMN: request.judge or "judge"})]


def _selected_rows(
    path: str | PathLike[str], request: AuditRequest, options: ReadOptions | None, *, whole: bool
) -> Iterator[pd.DataFrame]:
    with open_table(path, options) as table:
        selection = Selection(request.where, table)
        # The columns that an audit reads are written with plain numbers, the others as they are.
        read = [*selection.columns, *table.find([*filter(None, [request.group, request.judge])])]
        read += [name for name in request.predictions if name in table.columns]
        copied = table.find(table.columns) if whole else table.columns[:1]
        for frame in selection.apply(table.batches(read, as_written=copied)):
            yield frame[copied] if whole else frame


def _spelled(name: str, frame: pd.DataFrame) -> str:
    """The frame's spelling of a column's name, if it has that column."""
    alike = (column for column in frame.columns if fold_name(column) == fold_name(name))
    return name if name in frame.columns else next(alike, name)


def _marked(frame: pd.DataFrame, is_drawn: NDArray[np.bool_], true: str) -> pd.DataFrame:
    true = _spelled(true, frame)
    if _spelled(MARK_COLUMN, frame) in frame.columns:
        raise ValueError(
            f"The table has a column {MARK_COLUMN!r}, so rows were drawn from it already. Label "
            "those, or draw from the table that it was made from."
        )
    if true in frame.columns and not all(map(is_missing_mark, read_values(frame[true])[1])):
        raise ValueError(
            f"Column {true!r} has values already, and those rows were not drawn at random. Name "
            "a new column for the true values."
        )
    marks = np.where(is_drawn, MARK, "")
    return frame.drop(columns=true, errors="ignore").assign(**{MARK_COLUMN: marks, true: ""})
