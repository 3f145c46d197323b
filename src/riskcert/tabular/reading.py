"""Table files as frames, whole or batch by batch.

Text files and workbooks give cells of text, since typing a column is a decision that
belongs to the training rows. No row is dropped silently.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa

from riskcert.tabular import limits
from riskcert.tabular._layout import is_unnamed
from riskcert.tabular._reader import Reader
from riskcert.tabular.frames import match_names
from riskcert.tabular.options import ReadOptions
from riskcert.tabular.source import Source

PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_TEXT_DTYPES: dict[Any, Any] = dict.fromkeys(
    (pa.string(), pa.large_string()), pd.StringDtype("pyarrow")
)


@dataclass(frozen=True)
class Table:
    """A whole table. ``where(position)`` names a row's place: "line 12 of a.csv"."""

    frame: pd.DataFrame
    source: Source
    where: Callable[[int], str]


class TableStream:
    """An open table whose rows are read once, in memory that does not grow with them.

    Attributes
    ----------
    name : str
        The file's base name.
    columns : list of str
    rows : int or None
        The number of rows, where the format tells it beforehand.
    bytes_read : int
        The memory that the batches so far would take together.
    """

    def __init__(self, reader: Reader, allow_empty: bool) -> None:
        self.name, self.columns, self.rows = reader.name, reader.columns, reader.rows
        self._reader, self._allow_empty = reader, allow_empty
        self._rows_read = self.bytes_read = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.close()

    def where(self, position: int) -> str:
        """Name the place of a row that has been read, counted from 0."""
        return self._reader.where(position)

    def find(self, names: Sequence[str]) -> list[str]:
        """Give the table's own spelling of each name, or say which are absent."""
        try:
            return match_names(names, self.columns, self.name)
        except ValueError as error:
            raise ValueError(f"{error} {self._reader.header_hint()}".strip()) from None

    def batches(
        self, columns: Sequence[str] | None = None, start: int = 0
    ) -> Iterator[pd.DataFrame]:
        """Yield the rows from position `start` on, indexed by their position in the table.

        The frames have the columns asked for, each once, under the names asked for.
        """
        names = list(dict.fromkeys(self.columns if columns is None else columns))
        stored = self.find(names)
        for table in self._reader.read(list(dict.fromkeys(stored)) or self.columns[:1]):
            first = max(start, self._rows_read)
            wanted = table.slice(min(first - self._rows_read, table.num_rows))
            self._rows_read += table.num_rows
            self.bytes_read += table.nbytes
            if wanted.num_rows:
                frame = _to_frame(wanted.select(stored).rename_columns(names))
                frame.index = pd.RangeIndex(first, self._rows_read)
                yield frame
        if not self._rows_read and not self._allow_empty:
            raise ValueError(f"{self.name} has column names but no rows.")

    @property
    def source(self) -> Source:
        """The record of this reading, complete once the last batch is read."""
        facts = self._reader.facts()
        return Source(name=self.name, rows=self._rows_read, columns=len(self.columns), **facts)


def open_table(
    path: str | PathLike[str], options: ReadOptions | None = None, growing: bool = False
) -> TableStream:
    """Open a file, a folder of Parquet files, or ``-`` for standard input, to read in batches.

    A pipe gives its rows as they arrive. With `growing`, the file is still being written:
    an unfinished last line is left unread, and it may have no rows yet.
    """
    return TableStream(_open_reader(path, options, live=True, growing=growing), growing)


def read_table(
    path: str | PathLike[str],
    options: ReadOptions | None = None,
    columns: Sequence[str] | None = None,
) -> Table:
    """Read a whole table, or just the named columns, into memory."""
    with TableStream(_open_reader(path, options, live=False, growing=False), False) as stream:
        width = len(stream.columns if columns is None else columns)
        _check_fits(stream.name, (stream.rows or 0) * width, 0)
        frames = []
        for frame in stream.batches(columns):
            frames.append(frame)
            _check_fits(stream.name, frame.index.stop * width, stream.bytes_read)
        frame = _join(frames)
        padding = [name for name in frame if is_unnamed(name) and (frame[name] == "").all()]
        return Table(frame.drop(columns=padding), stream.source, stream.where)


def _open_reader(
    path: str | PathLike[str], options: ReadOptions | None, live: bool, growing: bool
) -> Reader:
    """Choose a reader by the file's ending. Each loads its own library, which takes time."""
    options = options or ReadOptions()
    file = None if fspath(path) == "-" else Path(path)
    if file and not file.exists():
        raise FileNotFoundError(f"There is no file {fspath(path)!r}.")
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix if file else ""
    if file and (file.is_dir() or suffix in PARQUET_SUFFIXES):
        from riskcert.tabular._parquet import ParquetReader

        return ParquetReader(file)
    if file and suffix in WORKBOOK_SUFFIXES:
        from riskcert.tabular._workbook import WorkbookReader

        return WorkbookReader(file, options)

    from riskcert.tabular._delimited import DelimitedReader
    from riskcert.tabular._json_lines import JsonLinesReader
    from riskcert.tabular._text import TextInput

    text = TextInput(file, options.encoding, live, growing)
    try:
        first = text.read()
        if suffix in (*JSON_LINES_SUFFIXES, ".json") or first.lstrip().startswith('{"'):
            return JsonLinesReader(text, first)
        return DelimitedReader(text, first, options)
    except BaseException:
        text.close()
        raise


def _to_frame(table: pa.Table) -> pd.DataFrame:
    dtypes = dict(_TEXT_DTYPES)
    for column in table.columns:
        # Otherwise one missing cell would turn the batch's integers into floats.
        if column.null_count and pa.types.is_integer(column.type):
            dtypes[column.type] = pd.UInt64Dtype() if column.type == "uint64" else pd.Int64Dtype()
    return table.to_pandas(types_mapper=dtypes.get, ignore_metadata=True, use_threads=False)


def _join(frames: list[pd.DataFrame]) -> pd.DataFrame:
    joined = pd.concat(frames, ignore_index=True)
    # Batches with different lists of categories join as plain values.
    declared = frames[0].select_dtypes("category").columns
    return joined.astype(dict.fromkeys(declared, "category")) if len(declared) else joined


def _check_fits(name: str, cells: int, size: int) -> None:
    if cells > limits.CELLS or size > limits.BYTES:
        raise ValueError(
            f"{name} is over the limit for a table held in memory: {limits.CELLS:,} cells or "
            f"{limits.BYTES >> 30} GiB. Use a random sample of its rows, or fewer columns. "
            "The commands audit, monitor and predict take any number of rows."
        )
