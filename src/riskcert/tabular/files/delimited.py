"""CSV and TSV. Every line becomes a row, is counted as blank, or is refused by its number.

One grammar cuts the text into records and refuses what breaks it. Arrow splits the records.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
from numpy.typing import NDArray

from riskcert.tabular.files import layout as _layout
from riskcert.tabular.files import limits
from riskcert.tabular.files.decimals import DecimalMark
from riskcert.tabular.files.layout import HEAD_ROWS
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.files.stream import TableStream
from riskcert.tabular.files.text import TextInput
from riskcert.tabular.frames import listing

_OPEN_QUOTE = '"[^"]*(?:""[^"]*)*'
_QUOTED = f'{_OPEN_QUOTE}"'
_AS_TEXT = "If quotes are just text in this file, pass --quote none."


class DelimitedStream(TableStream):
    """Reads `text`, whose first piece is already taken, as cells of text."""

    def __init__(self, text: TextInput, first: str, options: ReadOptions) -> None:
        self.name, self._text, self._options = text.name, text, options
        self._quoting, self._quoting_is_sure = options.quote != "none", options.quote is not None
        self._sep = options.sep or _find_separator(first, self._quoting)
        self._pending, self._line, self._blank_rows = first, 1, 0
        self._set_grammar(padded=self._sep != " ")
        self._header = header = self._take_header()
        super().__init__(header.names)
        # "a, b, c": the space is part of the separator.
        self._set_grammar(padded=all(cell.startswith(" ") for cell in header.cells[1:] or [""]))
        one_column = " If cells run together, name the separator with --sep."
        self._header_hint = header.hint() + one_column * (len(header.names) == 1)
        self.decimals: DecimalMark = DecimalMark(options.decimal, self._sep == ",", self.where)
        # Each piece costs a little for every column, so a wide table takes larger ones.
        text.piece_bytes *= min(16, 1 + len(header.names) // 1024)

    def where(self, position: int) -> str:
        return self._text.where(position)

    def _read(self, columns: list[str]) -> Iterator[pa.Table]:
        piece, tail = self._pending or self._text.read(), list[str]()
        while piece:
            records, lines = self._rows(piece)
            tail = (tail + records[-HEAD_ROWS:].to_pylist())[-HEAD_ROWS:]
            if self._text.ended:
                # Before the row is handed on, where it would be blamed for lacking a label.
                self._refuse_totals(tail, self._rows_read + len(records))
            if len(records):
                yield self._split(records, lines, columns)
            piece = (piece := self._text.read()) and self._pending + piece
        if self._pending and not self._text.growing:
            raise self._bad_quote()
        if self._pending.count("\n") > 2 and not self._quoting_is_sure:
            # A stray quote must not hold back a growing log for good.
            self._refuse_swallowed(self._pending, self._line)
        self._refuse_totals(tail, self._rows_read)

    def _facts(self) -> dict[str, Any]:
        found = {"sep": self._sep, "decimal": self.decimals.mark, "header_line": self._header.line}
        given = {"quote": self._options.quote, "keep_last_row": self._options.keep_last_row}
        size = {"format": "csv", "blank_rows": self._blank_rows}
        return self._text.facts(self._pending) | found | given | size

    def _set_grammar(self, padded: bool) -> None:
        """Write patterns that Python and Arrow read alike. A record includes its line end."""
        self._padded, self._mark = padded, rf"\x{ord(self._sep):02x}"
        plain, first = f"[^{self._mark}\n]*", f'[^"{self._mark}\n{" " * padded}]'
        before, after = " *" * padded, " *" * (self._sep != " ")
        self._cell = f"{before}(?:{_QUOTED}{after}|{first}{plain}|)" if self._quoting else plain
        self._record = f"{self._cell}(?:{self._mark}{self._cell})*\n"

    def _cells(self, record: str) -> list[str]:
        """Give one record's cells, to look at the table's layout."""
        cells = re.findall(f"({self._cell})[{self._mark}\n]", record)
        return list(map(_unquote, cells)) if self._quoting and '"' in record else cells

    def _take_header(self) -> _layout.Header:
        """Find the header in the pending text, and leave only the lines below it."""
        head, ends, given = list[_layout.Row](), {0: (0, 1)}, self._options.header_line
        match, position, line = re.compile(self._record).match, 0, 1
        while len(head) < HEAD_ROWS + (given or 0) and (found := match(self._pending, position)):
            ends[line] = position, below = found.end(), line + found[0].count("\n")
            if "".join(cells := self._cells(found[0])).strip():
                head.append((line, cells))
            line = below
        if position < len(self._pending) and (not head or line <= (given or 0)):
            self._line = line
            raise self._bad_quote()
        header = _layout.find_header(head, given, self.name)
        position, self._line = ends[header.line]
        self._pending = self._pending[position:]
        return header

    def _rows(self, piece: str) -> tuple[pa.Array, NDArray[np.int64]]:
        """Give the records that are rows, and their lines."""
        records, self._pending = _lines(piece), ""
        heights = np.ones(len(records), np.int64)
        self.has_quotes = self._quoting and '"' in piece
        if self.has_quotes and pc.match_substring_regex(records, f"^{self._record}$").false_count:
            # A quoted cell may go on in the next piece, so its record is left pending.
            found = re.findall(f"({self._record})|((?s:.+))", piece)
            self._pending = found.pop()[1] if found[-1][1] else ""
            records = pa.array([record for record, _ in found], pa.large_string())
            heights = pc.count_substring(records, "\n").to_numpy()
        lines = self._line + np.cumsum(heights) - heights
        self._line += int(heights.sum())
        self._check_quotes(records, lines, heights > 1)
        # In a table of one column, "" is how a missing value is told from an empty line.
        empty = rf'|"\s*"[{self._mark}\n]' * (self._quoting and len(self._header.names) > 1)
        blank = rf"^([\s\pZ{self._mark}]{empty})*$"
        # Joined files may quote their headers in different ways.
        names = (f' *"?{re.escape(cell.strip()[:200])} *"? *' for cell in self._header.cells[:50])
        header = f"^{self._mark.join(names)}[{self._mark}\n]"
        if pc.match_substring_regex(records, f"{blank}|{header}").true_count:
            kept = np.flatnonzero(pc.invert(pc.match_substring_regex(records, blank)))
            self._blank_rows += len(records) - len(kept)
            records, lines = records.take(kept), lines[kept]
            for at in np.flatnonzero(pc.match_substring_regex(records, header))[:1]:
                self._header.refuse_again(f"line {lines[at]} of {self.name}")
        self._text.record_rows(lines)
        return records, lines

    def _check_quotes(self, records: pa.Array, lines: NDArray[Any], tall: NDArray[Any]) -> None:
        """Refuse quotes that break the grammar, or that seem to swallow rows."""
        still_open = re.compile(f"(?:{self._cell}{self._mark})* *{_OPEN_QUOTE}").fullmatch
        if (rest := self._pending) and (len(rest) > limits.ROW_CHARACTERS or not still_open(rest)):
            raise self._bad_quote()
        if tall.any() and not self._quoting_is_sure:
            text = "".join(records.filter(tall).to_pylist())
            # Doubled quotes show a program that quotes, but a long run of rows outweighs them.
            if text.count("\n") > 2 * tall.sum() or not re.search(f'""[^"{self._mark}]+""', text):
                self._refuse_swallowed(text, lines[tall][0])
            self._quoting_is_sure = True

    def _refuse_swallowed(self, text: str, line: int) -> None:
        widths = np.array([part.count(self._sep) + 1 for part in text.split("\n") if part])
        if np.mean(widths == len(self._header.names)) > 0.75:
            raise ValueError(
                f"Line {line} of {self.name} opens a quote that takes in the next lines, though "
                f"each looks like a row. {_AS_TEXT} If its cells do hold line breaks, pass "
                "--quote double."
            )

    def _split(self, records: pa.Array, lines: NDArray[np.int64], columns: list[str]) -> pa.Table:
        if self._padded and self.has_quotes:
            pattern = f"^ *({_QUOTED})|({self._mark}) *({_QUOTED})"
            records = pc.replace_substring_regex(records, pattern, r"\1\2\3")
        data = records.buffers()[2][: pc.sum(pc.binary_length(records)).as_py()]
        ragged: list[Any] = []

        def set_aside(row: Any) -> str:
            ragged.append(row)
            return "skip"

        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=len(data) + 2, column_names=self._header.names
            ),
            arrow_csv.ParseOptions(
                delimiter=self._sep,
                quote_char=self._quoting and '"',
                newlines_in_values=True,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(columns, pa.large_string()),
                include_columns=columns,
                check_utf8=False,
            ),
        )
        if ragged:
            texts = records.to_pylist()
            for row in ragged:
                at = row.number - 1
                texts[at] = self._fit(texts[at], row.actual_columns, lines[at])
            return self._split(pa.array(texts, pa.large_string()), lines, columns)
        trimmed = (pc.ascii_ltrim(cells, " ") for cells in table.columns)
        return pa.table(list(trimmed), names=columns) if self._padded else table

    def _fit(self, record: str, cells: int, line: int) -> str:
        """Allow for separators at the end of the header or of the row, and nothing else."""
        width, unfilled = len(self._header.names), self._header.names[cells:]
        if unfilled and all(map(_layout.is_unnamed, unfilled)):
            return f"{record[:-1]}{self._sep * len(unfilled)}\n"
        fitted, *spare = record.rsplit(self._sep, cells - width)
        if not unfilled and all(cell.strip() in ("", '""') for cell in spare):
            return f"{fitted}\n"
        quote_it = f"Put quotes around a cell that holds {self._sep!r}"
        remedy = "Fill in the missing separators, or delete the line" if unfilled else quote_it
        raise ValueError(
            f"Line {line} of {self.name} has {cells} {'cell' if cells == 1 else 'cells'} "
            f"({listing(self._cells(record), 4)}), but the "
            f"{'header' if self._header.line else 'first line'} has {width}. {remedy}; "
            "or correct the reading with --sep, --header-line or --quote."
        )

    def _refuse_totals(self, tail: list[str], rows: int) -> None:
        if tail and not self._options.keep_last_row:
            above = map(self._cells, tail[:-1])
            _layout.refuse_totals(self._cells(tail[-1]), above, self.where(rows - 1))

    def _bad_quote(self) -> ValueError:
        return ValueError(
            f"Line {self._line} of {self.name} opens a quote that is not closed at the end of its "
            f'cell. Close it, and write a quote inside a cell as "". {_AS_TEXT}'
        )


def _lines(piece: str) -> pa.Array:
    data = piece.encode()
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    buffers = [None, pa.py_buffer(np.append(0, ends)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(ends), buffers)


def _unquote(cell: str) -> str:
    parts = re.fullmatch('(?s)( *)"(.*)"( *)', cell)
    return "".join(parts.groups()).replace('""', '"') if parts else cell


def _find_separator(text: str, quoting: bool) -> str:
    """Choose the character that cuts the most of the first lines into equally many cells."""
    sample = re.sub(rf"(?<![^\t;,| \n]){_QUOTED}", "x", text[: 2**20]) if quoting else text[: 2**20]
    lines = list(islice(filter(str.strip, sample.split("\n")), HEAD_ROWS))
    scores = {}
    for sep in "\t;,|":
        counts = [line.count(sep) for line in lines]
        for usual, agreeing in Counter(filter(None, counts)).most_common(1):
            if counts[0] or 2 * agreeing >= len(lines):
                # Titles above a table do no harm, but lines without the separator within it do.
                scores[sep] = agreeing - 2 * counts[counts.index(usual) :].count(0)
    return max(scores, key=scores.__getitem__, default=",")
