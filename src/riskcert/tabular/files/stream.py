"""An open table of any format, read batch by batch."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import pandas as pd
import pyarrow as pa

from riskcert.tabular.files.decimals import DecimalMark
from riskcert.tabular.files.limits import check_width
from riskcert.tabular.files.source import Source
from riskcert.tabular.frames import check_distinct, match_names


class TableStream(ExitStack, ABC):
    """A table whose rows are read once, in memory that does not grow with them.

    Attributes
    ----------
    name : str
        The file's base name.
    columns : list of str
        Each name once. One that the file repeats is refused when it is asked for.
    plain_columns : list of str
        Those that are safe and cheap to read unasked: not repeated, nested or often absent.
    rows : int or None
        The number of rows, where the format tells it beforehand.
    bytes_read : int
        The memory that the columns asked for would take, in all the batches so far.
    """

    name: str
    rows: int | None = None
    decimals: DecimalMark | None = None
    may_be_empty = False
    has_quotes = False  # in the text of the latest batch
    _header_hint = ""
    _rows_read = bytes_read = 0

    def __init__(self, names: list[str], awkward: Collection[str] = ()) -> None:
        super().__init__()
        self._counts = Counter(names)
        self.columns = list(self._counts)
        self.plain_columns = [n for n in names if self._counts[n] == 1 and n not in awkward]

    @abstractmethod
    def where(self, position: int) -> str:
        """Name the place of a row that has been read, counted from 0."""

    @abstractmethod
    def _read(self, columns: list[str]) -> Iterator[pa.Table]:
        """Yield the rows in order, with just these columns, as they are written."""

    @abstractmethod
    def _facts(self) -> dict[str, Any]:
        """Give the hash, the format and the other fields of `Source` that apply."""

    def _interpret(self, table: pa.Table) -> pa.Table:
        """Give some columns of the latest batch with their numbers in plain form."""
        return self.decimals.rewrite(table, self._rows_read) if self.decimals else table

    @property
    def source(self) -> Source:
        """The record of this reading, complete once the last batch is read."""
        facts: dict[str, Any] = {"name": self.name} | self._facts()
        return Source(rows=self._rows_read, columns=self._counts.total(), **facts)

    def find(self, names: Sequence[str]) -> list[str]:
        """Give the table's own spelling of each name, or say which are absent or repeated."""
        found = self._match(names)
        check_distinct(Counter({name: self._counts[name] for name in found}).elements(), self.name)
        return found

    def batches(
        self, columns: Sequence[str] | None = None, as_written: Sequence[str] = ()
    ) -> Iterator[pd.DataFrame]:
        """Yield the rows, indexed by their position in the table.

        The frames have the columns asked for, each once, under the names asked for. The further
        columns `as_written` are copied cell for cell, and have no say in the decimal mark.
        """
        names = self.columns if columns is None else columns
        asked = set(names)
        further = [name for name in as_written if name not in asked]
        for frame, copies in self.batches_and_copies(names, further):
            yield pd.concat([frame, copies], axis="columns") if further else frame

    def batches_and_copies(
        self, columns: Sequence[str], copied: Sequence[str]
    ) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """As `batches`, with the columns as written in a frame of their own."""
        columns, copied = list(dict.fromkeys(columns)), list(dict.fromkeys(copied))
        stored, stored_copies = self.find(columns), self._match(copied)
        check_width(len(columns) + len(copied), self.name)
        for table in self._read(list(dict.fromkeys(stored + stored_copies)) or self.columns[:1]):
            rows = pd.RangeIndex(self._rows_read, self._rows_read + table.num_rows)
            plain = self._interpret(table.select(stored))
            self._rows_read += table.num_rows
            self.bytes_read += plain.nbytes
            if len(rows):
                copies = table.select(stored_copies)
                yield _frame(plain, columns, rows), _frame(copies, copied, rows)
        if not self._rows_read and not self.may_be_empty:
            raise ValueError(f"{self.name} has column names but no rows.")

    def _match(self, names: Sequence[str]) -> list[str]:
        try:
            return match_names(names, self.columns, self.name)
        except ValueError as error:
            raise ValueError(f"{error} {self._header_hint}".strip()) from None


def _frame(table: pa.Table, names: list[str], rows: pd.RangeIndex) -> pd.DataFrame:
    """Convert a batch without changing a value."""
    if not names:
        return pd.DataFrame(index=rows)
    table = table.rename_columns(names)
    dtypes = dict.fromkeys((pa.string(), pa.large_string()), pd.StringDtype("pyarrow"))
    for column in table.columns:
        # Otherwise one missing cell would turn the batch's integers into floats.
        if column.null_count and pa.types.is_integer(column.type):
            dtypes[column.type] = pd.UInt64Dtype() if column.type == "uint64" else pd.Int64Dtype()
    settings = {"types_mapper": dtypes.get, "ignore_metadata": True, "use_threads": False}
    try:
        frame = table.to_pandas(**settings)
    except (ValueError, OverflowError):
        # Python has no date for a database's "infinity", and no time of day in nanoseconds.
        odd = (pa.date32(), pa.time64("ns"))
        texts = [f.with_type(pa.string()) if f.type in odd else f for f in table.schema]
        frame = table.cast(pa.schema(texts)).to_pandas(**settings)
    for field in table.schema:
        # The same goes for the integers within a list.
        if pa.types.is_nested(field.type) and "int" in str(field.type):
            frame[field.name] = pd.Series(table[field.name].to_pylist(), dtype=object)
    frame.index = rows
    return frame
