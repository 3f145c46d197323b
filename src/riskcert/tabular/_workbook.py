"""One sheet of a workbook, as cells of text."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from riskcert.tabular import _layout, limits
from riskcert.tabular._decimals import DecimalMark
from riskcert.tabular._layout import HEAD_ROWS
from riskcert.tabular._reader import Reader
from riskcert.tabular.cells import spell
from riskcert.tabular.frames import listing
from riskcert.tabular.options import ReadOptions
from riskcert.tabular.source import file_hash

_EXTENT = re.compile(rb'<dimension ref="[A-Z]+[0-9]+:([A-Z]{1,3})([0-9]{1,8})"')


class WorkbookReader(Reader):
    """Reads the sheet that is asked for, or else the first that holds a table."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.name, self._path = path.name, path
        try:
            _check_size(path)
            with path.open("rb") as file:
                book = CalamineWorkbook.from_filelike(file)
            self._sheets = book.sheet_names
            sheet = self._choose_sheet(book, options.sheet)
        except (CalamineError, zipfile.BadZipFile) as error:
            raise ValueError(
                f"{self.name} cannot be read as a workbook ({error}). "
                "Save it again as xlsx without a password, or as CSV."
            ) from None
        self._sheet = sheet.name
        self._rows: list[list[Any]] = []
        self._title = f"{self.name} (sheet {sheet.name!r})" if len(self._sheets) > 1 else self.name
        self._load(sheet, options.header_line)
        self._decimals = DecimalMark(options.decimal, True, self.where)

    def read(self, columns: list[str]) -> Iterator[pa.Table]:
        index = {name: position for position, name in enumerate(self.columns)}
        cells = [[row[index[name]] for row in self._rows] for name in columns]
        # Only what was typed as text can have a decimal comma; true numbers are left alone.
        typed = [_text([cell if isinstance(cell, str) else None for cell in of]) for of in cells]
        typed = self._decimals.rewrite(pa.table(typed, names=columns)).columns
        spelled = (_text(list(map(_spell, column))) for column in cells)
        yield pa.table(list(map(pc.coalesce, typed, spelled)), names=columns)

    def where(self, position: int) -> str:
        return f"row {self._numbers[position]} of {self._title}"

    def facts(self) -> dict[str, Any]:
        return {
            "sha256": file_hash(self._path),
            "format": "workbook",
            "sheet": self._sheet,
            "decimal": self._decimals.mark,
            "header_line": self._header.line,
            "blank_rows": self._blank_rows,
            "other_sheets": len(self._sheets) - 1,
        }

    def header_hint(self) -> str:
        sheets = f" This is the sheet {self._sheet!r}; --sheet picks among {listing(self._sheets)}."
        return self._header.hint() + (sheets if len(self._sheets) > 1 else "")

    def close(self) -> None:
        self._rows = []

    def _choose_sheet(self, book: CalamineWorkbook, wanted: str | int | None) -> CalamineSheet:
        numbered = {str(number): name for number, name in enumerate(self._sheets, 1)}
        if wanted is not None:
            name = wanted if wanted in self._sheets else numbered.get(str(wanted))
            if name is None:
                raise ValueError(
                    f"{self.name} has no sheet {wanted!r}. Its sheets are {listing(self._sheets)}."
                )
            return book.get_sheet_by_name(str(name), load_merged_cells=False)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        narrow = []
        for title in shown or self._sheets:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            if sheet.width > 1 and sheet.height > 1:
                return sheet
            narrow.append(sheet)
        return max(narrow, key=lambda sheet: sheet.height)

    def _load(self, sheet: CalamineSheet, header_line: int | None) -> None:
        _check_cells(sheet.width * sheet.height, self._title)
        first = sheet.start[0] + 1 if sheet.start else 1
        filled = {
            number: row
            for number, row in enumerate(sheet.to_python(), first)
            if any(not isinstance(cell, str) or cell.strip() for cell in row)
        }

        def as_text(numbers: list[int]) -> list[_layout.Row]:
            return [(number, list(map(_spell, filled[number]))) for number in numbers]

        head = as_text(list(filled)[: HEAD_ROWS + (header_line or 0)])
        self._header = _layout.find_header(head, header_line, self._title)
        self.columns = self._header.names
        self._numbers = [number for number in filled if number > self._header.line]
        self._rows = [filled[number] for number in self._numbers]
        self.rows = len(self._rows)
        self._blank_rows = max(filled) - (self._header.line or first - 1) - self.rows
        for position, row in enumerate(self._rows):
            if row == self._header.cells:
                _layout.refuse_repeated_header(row, self._header, self.where(position))
        _layout.refuse_totals(as_text(self._numbers[-HEAD_ROWS:]), self._title)


def _spell(cell: Any) -> str:
    """A workbook stores every number as a float, but shows 3.0 as 3."""
    return spell(cell).removesuffix(".0") if isinstance(cell, float) else spell(cell)


def _text(cells: list[Any]) -> pa.Array:
    return pa.array(cells, pa.large_string())


def _check_size(path: Path) -> None:
    """Refuse an oversized workbook before it is unpacked."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise ValueError(
                f"{path.name} unpacks to more than the limit of "
                f"{limits.WORKBOOK_BYTES >> 30} GiB. Save the sheet as CSV."
            )
        for name in archive.namelist():
            with archive.open(name) as part:
                extent = _EXTENT.search(part.read(4096))
            if extent:
                width = sum((letter - 64) * 26**at for at, letter in enumerate(extent[1][::-1]))
                _check_cells(width * int(extent[2]), path.name)


def _check_cells(cells: int, table: str) -> None:
    if cells > limits.SHEET_CELLS:
        raise ValueError(
            f"{table} spans {cells:,} cells, over the limit of {limits.SHEET_CELLS:,} for a sheet. "
            "Delete unused rows and columns, or save the sheet as CSV."
        )
