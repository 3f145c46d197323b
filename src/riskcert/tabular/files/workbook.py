"""One sheet of a workbook, as cells of text."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from riskcert.tabular.cells import spell
from riskcert.tabular.files import layout, limits
from riskcert.tabular.files.decimals import DecimalMark
from riskcert.tabular.files.layout import HEAD_ROWS
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.files.source import file_hash
from riskcert.tabular.files.stream import TableStream
from riskcert.tabular.frames import listing

_CELLS = f"{limits.SHEET_CELLS:,} cells a sheet"
_DECLARED_END = re.compile(rb'<dimension ref="[A-Z]+[0-9]+:([A-Z]+)([0-9]+)"')
_FILLED_CELL = re.compile(rb'<c [^>]*?r="([A-Z]+)([0-9]+)"[^>/]*>(?!</c>)')


class WorkbookStream(TableStream):
    """Reads the sheet that is asked for, or else the first that holds a table."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.name, self._path, self._options = path.name, path, options
        sheet = self._choose_sheet(options.sheet)
        self._sheet = sheet.name
        self._title = f"{self.name} (sheet {sheet.name!r})" if len(self._sheets) > 1 else self.name
        filled = self._load(sheet)
        head = list(filled.items())[: HEAD_ROWS + (options.header_line or 0)]
        texts = [(number, _spell(row)) for number, row in head]
        self._header = header = layout.find_header(texts, options.header_line, self._title)
        super().__init__(header.names)
        sheets = f" This is the sheet {sheet.name!r}; --sheet picks among {listing(self._sheets)}."
        self._header_hint = header.hint() + sheets * (len(self._sheets) > 1)
        self._numbers = [number for number in filled if number > header.line]
        self._cells = [filled[number] for number in self._numbers]
        self.rows = len(self._cells)
        self._blank_rows = max(filled) - (header.line or min(filled) - 1) - self.rows
        self.decimals: DecimalMark = DecimalMark(options.decimal, True, self.where)
        if header.cells in self._cells:
            header.refuse_again(self.where(self._cells.index(header.cells)))
        if self._cells and not options.keep_last_row:
            *above, last = map(_spell, self._cells[-HEAD_ROWS:])
            layout.refuse_totals(last, above, self.where(-1))

    def where(self, position: int) -> str:
        return f"row {self._numbers[position]} of {self._title}"

    def _read(self, columns: list[str]) -> Iterator[pa.Table]:
        self._by_name = dict(zip(self._header.names, zip(*self._cells, strict=True), strict=False))
        if self._cells:
            yield pa.table([_text(_spell(self._by_name[name])) for name in columns], names=columns)

    def _interpret(self, table: pa.Table) -> pa.Table:
        """Only what was typed as text can have a decimal comma. An error such as #N/A is blank."""
        names = table.column_names
        typed = [_text(list(map(_typed, self._by_name[name]))) for name in names]
        typed = super()._interpret(pa.table(typed, names=names)).columns
        return pa.table(list(map(pc.coalesce, typed, table.columns)), names=names)

    def _facts(self) -> dict[str, Any]:
        return {
            "sha256": file_hash(self._path),
            "format": "workbook",
            "sheet": self._sheet,
            "decimal": self.decimals.mark,
            "header_line": self._header.line,
            "keep_last_row": self._options.keep_last_row,
            "blank_rows": self._blank_rows,
            "other_sheets": len(self._sheets) - 1,
        }

    def _choose_sheet(self, wanted: str | int | None) -> CalamineSheet:
        with _unpacking(self.name), self._path.open("rb") as file:
            excess = _excess(self._path)
            book = None if excess else CalamineWorkbook.from_filelike(file)
        if book is None:
            raise ValueError(f"{self.name} is over the limit of {excess}. Save the sheet as CSV.")
        self._sheets = names = book.sheet_names
        titles = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if wanted is not None:
            known = {str(at): name for at, name in enumerate(names, 1)} | {n: n for n in names}
            if str(wanted) not in known:
                raise ValueError(
                    f"{self.name} has no sheet {wanted!r}. Its sheets are {listing(names)}."
                )
            titles = [known[str(wanted)]]
        narrow = []
        with _unpacking(self.name):
            for title in titles or names:
                narrow.append(sheet := book.get_sheet_by_name(title, load_merged_cells=False))
                if sheet.width > 1 and sheet.height > 1:
                    return sheet
            return max(narrow, key=lambda sheet: sheet.height)

    def _load(self, sheet: CalamineSheet) -> dict[int, list[Any]]:
        """Give the rows that hold anything, by their numbers."""
        if sheet.width * sheet.height > limits.SHEET_CELLS:
            raise ValueError(f"{self._title} is over the limit of {_CELLS}. Save the sheet as CSV.")
        if sheet.end is None:
            return {}
        filled = {}
        rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
        for number in range(1, sheet.end[0] + 2):
            with _unpacking(f"Row {number} of {self._title}"):
                row = next(rows)[-sheet.width :]
            if any(not isinstance(cell, str) or cell.strip() for cell in row):
                filled[number] = row
        return filled


@contextmanager
def _unpacking(place: str) -> Iterator[None]:
    """Blame the file for any failure of the libraries, which includes Rust's panics."""
    try:
        yield
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt | SystemExit | PermissionError):
            raise
        raise ValueError(
            f"{place} cannot be read as a workbook ({error}). Mend any date or duration that is "
            "out of range, and save it again as xlsx without a password, or as CSV."
        ) from None


def _spell(cells: Any) -> list[str]:
    """A workbook stores every number as a float, but shows 3.0 as 3."""
    values = (cell.value if isinstance(cell, CellError) else cell for cell in cells)
    return [spell(v).removesuffix(".0") if isinstance(v, float) else spell(v) for v in values]


def _typed(cell: Any) -> str | None:
    return cell if isinstance(cell, str) else "" if isinstance(cell, CellError) else None


def _text(cells: list[Any]) -> pa.Array:
    return pa.array(cells, pa.large_string())


def _excess(path: Path) -> str | None:
    """Name the limit that a zipped workbook is over, before a sheet is unpacked into a grid."""
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK_BYTES:
            return f"{limits.WORKBOOK_BYTES >> 30} GiB unpacked"
        for name in archive.namelist():
            with archive.open(name) as part:
                # The declared size also counts cells that only have a format.
                if _is_vast(_DECLARED_END, start := part.read(4096)) and _is_vast(
                    _FILLED_CELL, start + part.read()
                ):
                    return f"{_CELLS}, in {name}"
    return None


def _is_vast(cell: re.Pattern[bytes], xml: bytes) -> bool:
    columns, height = {b"A"}, 0
    for found in cell.finditer(xml):
        columns.add(found[1])
        height = max(height, int(found[2]))
    width = max(sum((c - 64) * 26**at for at, c in enumerate(name[::-1])) for name in columns)
    return width * height > limits.SHEET_CELLS
