"""CSV and TSV. Every line becomes a row, is counted as blank, or is refused by its number."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import Any

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from riskcert.tabular import _layout, limits
from riskcert.tabular._decimals import DecimalMark
from riskcert.tabular._layout import HEAD_ROWS, Row
from riskcert.tabular._reader import LineNumbers, Reader
from riskcert.tabular._text import TextInput
from riskcert.tabular.frames import listing
from riskcert.tabular.options import ReadOptions

_SAMPLE_LINES, _SAMPLE_LINE_LENGTH = 30, 2_000


class DelimitedReader(Reader):
    """Reads `text`, whose first piece is already taken, as cells of text.

    Arrow parses a piece in which each line is one full row. Any other piece goes through the
    standard library, which is slower but tells the line on which each row starts.
    """

    def __init__(self, text: TextInput, first: str, options: ReadOptions) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.ROW_CHARACTERS))
        self.name, self._text = text.name, text
        self._sep = options.sep or _find_separator(first)
        self._pending, self._line = first, 1
        self._header = self._take_header(options.header_line)
        self.columns = self._header.names
        # "a, b, c": the space is part of the separator.
        self._padded = len(self.columns) > 1 and all(
            cell.startswith(" ") for cell in self._header.cells[1:] or [""]
        )
        self._decimals = DecimalMark(options.decimal, self._sep == ",", self.where)
        self._lines = LineNumbers()
        self._blank_rows = 0
        text.widen(len(self.columns))

    def read(self, columns: list[str]) -> Iterator[pa.Table]:
        piece = self._pending or self._text.read()
        latest = "", 0
        while piece:
            self._pending = ""
            latest = (piece, self._line) if piece.strip(f"{self._sep}\n ") else latest
            if self._text.ended:
                # Before the row is handed on, where it would be blamed for lacking a label.
                self._refuse_totals(*latest)
            table = self._parse_regular(piece, columns)
            if table is None:
                table = self._parse_by_line(piece, columns)
            yield self._decimals.rewrite(table)
            piece = self._text.read()
            piece = piece and self._pending + piece
        if self._pending and not self._text.growing:
            raise self._bad_quote(self._line)
        self._refuse_totals(*latest)

    def where(self, position: int) -> str:
        return f"line {self._lines[position]} of {self.name}"

    def facts(self) -> dict[str, Any]:
        return self._text.facts() | {
            "format": "csv",
            "sep": self._sep,
            "decimal": self._decimals.mark,
            "header_line": self._header.line,
            "blank_rows": self._blank_rows,
            **({"unfinished_line": True} if self._pending else {}),
        }

    def header_hint(self) -> str:
        one_column = " If cells run together, name the separator with --sep."
        return self._header.hint() + (one_column if len(self.columns) == 1 else "")

    def close(self) -> None:
        self._text.close()

    def _take_header(self, given: int | None) -> _layout.Header:
        """Find the header in the pending text, and leave only the lines below it."""
        records = csv.reader(io.StringIO(self._pending), delimiter=self._sep)
        head, ends, start = [], {0: 0}, 1
        for cells in records:
            if not _layout.is_blank(cells):
                head.append((start, cells))
                ends[start] = records.line_num
            start = records.line_num + 1
            if len(head) >= HEAD_ROWS + (given or 0):
                break
        header = _layout.find_header(head, given, self.name)
        self._line = ends[header.line] + 1
        self._pending = self._pending.split("\n", self._line - 1)[-1]
        if self._line > header.line + 1 and not self._pending:
            raise self._bad_quote(header.line)
        return header

    def _parse_regular(self, piece: str, columns: list[str]) -> pa.Table | None:
        """Parse a piece with one full row on each line; give None for any other."""
        if self._padded and ' "' in piece:
            return None
        # A quote left open on the last line would swallow this extra one, and so be noticed.
        data = f"{piece}{self._sep * (len(self.columns) - 1)}-\n".encode()
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(
                    column_names=self.columns, use_threads=False, block_size=len(data) + 1
                ),
                arrow_csv.ParseOptions(delimiter=self._sep, newlines_in_values=True),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(columns, pa.large_string()),
                    include_columns=columns,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        rows = piece.count("\n")
        if table.num_rows != rows + 1:
            return None
        table = table.slice(0, rows)
        if self._has_row_of(table, [""] * len(columns)) or self._has_row_of(table, columns):
            return None
        self._lines.extend(np.arange(self._line, self._line + rows))
        self._line += rows
        if self._padded:
            return pa.table([pc.ascii_ltrim(cells, " ") for cells in table.columns], names=columns)
        return table

    @staticmethod
    def _has_row_of(table: pa.Table, cells: list[str]) -> bool:
        found = pa.scalar(True)
        for index, cell in enumerate(cells):
            found = pc.and_(found, pc.equal(pc.utf8_trim_whitespace(table.column(index)), cell))
            if not pc.any(found).as_py():
                return False
        return True

    def _parse_by_line(self, piece: str, columns: list[str]) -> pa.Table:
        """Parse any piece. A row whose quoted cell goes on in the next piece is left pending."""
        width, lines, rows = len(self.columns), [], []
        for line, cells in self._records(piece):
            # In a table of one column, "" is how a missing value is told from an empty line.
            if _layout.is_blank(cells) and not (width == 1 and cells == [""]):
                self._blank_rows += 1
                continue
            if cells == self._header.cells:
                _layout.refuse_repeated_header(cells, self._header, f"line {line} of {self.name}")
            rows.append(cells if len(cells) == width else self._fit(cells, line))
            lines.append(line)
        self._lines.extend(lines)
        index = {name: position for position, name in enumerate(self.columns)}
        positions = (index[name] for name in columns)
        arrays = [pa.array([row[at] for row in rows], pa.large_string()) for at in positions]
        return pa.table(arrays, names=columns)

    def _records(self, piece: str) -> Iterator[Row]:
        records = csv.reader(
            io.StringIO(piece), delimiter=self._sep, skipinitialspace=self._padded, strict=True
        )
        first, done = self._line, 0
        try:
            for cells in records:
                yield first + done, cells
                done = records.line_num
        except csv.Error as error:
            if "end of data" not in str(error):
                raise self._bad_quote(first + done) from None
            self._pending = piece.split("\n", done)[-1]
        self._line = first + done

    def _fit(self, cells: list[str], line: int) -> list[str]:
        """Allow for a separator at the end of the header or of the row, and nothing else."""
        width = len(self.columns)
        unfilled = self.columns[len(cells) :]
        if _layout.is_blank(cells[width:]) and all(map(_layout.is_unnamed, unfilled)):
            return cells[:width] + [""] * len(unfilled)
        remedy = (
            "Fill in the missing separators, or delete the line"
            if unfilled
            else f"Put quotes around a cell that holds {self._sep!r}"
        )
        model = "the header" if self._header.line else "the first line"
        raise ValueError(
            f"Line {line} of {self.name} has {len(cells)} {'cell' if len(cells) == 1 else 'cells'} "
            f"({listing(cells, 4)}), but {model} has {width}. {remedy}; "
            "or correct the reading with --sep or --header-line."
        )

    def _bad_quote(self, line: int) -> ValueError:
        return ValueError(
            f"Line {line} of {self.name} opens a quote that is not closed at the end of its cell. "
            'Close it, and write a quote inside a cell as "".'
        )

    def _refuse_totals(self, piece: str, first_line: int) -> None:
        lines = piece.rstrip(f"{self._sep}\n ").rsplit("\n", HEAD_ROWS)
        last_line = first_line + lines[0].count("\n") + len(lines) - 1
        lines = lines[-HEAD_ROWS:]
        tail = [next(csv.reader([line], delimiter=self._sep), []) for line in lines]
        _layout.refuse_totals(list(enumerate(tail, last_line - len(tail) + 1)), self.name)


def _find_separator(text: str) -> str:
    lines = islice(filter(str.strip, io.StringIO(text[: 2**20])), _SAMPLE_LINES)
    sample = "\n".join(line.rstrip("\n")[:_SAMPLE_LINE_LENGTH] for line in lines)
    dialect = clevercsv.Detector().detect(sample.replace("\0", ""), delimiters=list(",;\t|"))
    return (dialect and dialect.delimiter) or ","
