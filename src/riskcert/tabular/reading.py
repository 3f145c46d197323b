"""Table files as frames, whole or batch by batch.

Text files and workbooks give cells of text, since typing a column is a decision that
belongs to the training rows. No row is dropped silently.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

import pandas as pd

from riskcert.tabular.files import limits
from riskcert.tabular.files.layout import is_unnamed
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.files.source import Source
from riskcert.tabular.files.stream import TableStream
from riskcert.tabular.frames import match_names, select_columns

PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True)
class Table:
    """A whole table. ``where(position)`` names a row's place: "line 12 of a.csv"."""

    frame: pd.DataFrame
    source: Source
    where: Callable[[int], str]


def open_table(
    path: str | PathLike[str],
    options: ReadOptions | None = None,
    growing: bool = False,
    may_be_empty: bool = False,
) -> TableStream:
    """Open a file, a folder of Parquet files, or ``-`` for standard input, to read in batches.

    A pipe gives its rows as they arrive. With `growing`, the table is still being written:
    an unfinished last line is left unread, and it may have no rows yet.
    """
    stream = _open(path, options or ReadOptions(), live=True, growing=growing)
    stream.may_be_empty = growing or may_be_empty
    return stream


def read_table(
    path: str | PathLike[str],
    options: ReadOptions | None = None,
    columns: Sequence[str] | None = None,
    unused: Sequence[str] = (),
    batches: Callable[[TableStream, list[str]], Iterable[pd.DataFrame]] | None = None,
) -> Table:
    """Read a whole table, or just the named columns, into memory.

    The `unused` columns are copied as written. Of several with one such name, just one is.
    `batches` stands in for `TableStream.batches`, to look at the rows as they pass.
    """
    with _open(path, options or ReadOptions(), live=False, growing=False) as stream:
        names = list(dict.fromkeys(stream.columns if columns is None else columns))
        copied = match_names(unused, names, stream.name)
        _check_fits(stream.name, (stream.rows or 0) * len(names), 0)
        frames, size = [], 0
        used = [name for name in names if name not in copied]
        for frame in batches(stream, names) if batches else stream.batches(used, copied):
            frames.append(select_columns(frame, names))
            size += frame[copied].memory_usage(index=False).sum()
            _check_fits(stream.name, frame.index.stop * len(names), size + stream.bytes_read)
        frame = pd.concat(frames, ignore_index=True)
        # Batches with different lists of categories join as plain values.
        for name in frames[0].select_dtypes("category"):
            frame[name] = frame[name].astype("category")
        filled = [name for name in names if not (is_unnamed(name) and (frame[name] == "").all())]
        return Table(select_columns(frame, filled), stream.source, stream.where)


def _open(
    path: str | PathLike[str], options: ReadOptions, live: bool, growing: bool
) -> TableStream:
    """Choose a reader by the file's ending. Each loads its own library, which takes time."""
    file = None if fspath(path) == "-" else Path(path)
    if file and not file.exists():
        raise FileNotFoundError(f"There is no file {fspath(path)!r}.")
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix if file else ""
    if file and (file.is_dir() or suffix in PARQUET_SUFFIXES):
        from riskcert.tabular.files.parquet import ParquetStream

        return ParquetStream(file)
    if file and suffix in WORKBOOK_SUFFIXES:
        from riskcert.tabular.files.workbook import WorkbookStream

        return WorkbookStream(file, options)

    from riskcert.tabular.files.delimited import DelimitedStream
    from riskcert.tabular.files.json_lines import JsonLinesStream
    from riskcert.tabular.files.text import TextInput

    with ExitStack() as opened:
        text = TextInput(file, options.encoding, live, growing, opened)
        first = text.read()
        is_json = suffix in (*JSON_LINES_SUFFIXES, ".json") or first.lstrip().startswith('{"')
        stream = JsonLinesStream(text, first) if is_json else DelimitedStream(text, first, options)
        stream.push(opened.pop_all())
    return stream


def _check_fits(name: str, cells: int, size: int) -> None:
    if cells > limits.CELLS or size > limits.BYTES:
        raise ValueError(
            f"{name} is over the limit for a table held in memory: {limits.CELLS:,} cells or "
            f"{limits.BYTES >> 30} GiB. Use a random sample of its rows, or fewer columns. "
            "The commands audit, monitor and predict take any number of rows."
        )
