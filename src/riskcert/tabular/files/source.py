"""The record of which table was read, and how."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Source:
    """What a certificate says about its table. It holds no cell, and no folder name.

    Attributes
    ----------
    name, sha256 : str
        The file's base name, and the hash of its bytes as stored.
    format : {"csv", "jsonl", "workbook", "parquet"}
        An audit of several files is "logs" or "tables", and a log is "inspect" or "lm-eval".
    rows, columns : int
        The table's size, without its header and blank rows.
    encoding, sep, decimal, sheet, header_line, quote, keep_last_row
        As in `ReadOptions`, where they apply.
    blank_rows : int
        How many rows below the header had no content at all.
    other_sheets : int
        How many further sheets the workbook has.
    unfinished_line : True or None
        Whether a growing file ended in the middle of a row, which was left unread.
    """

    name: str
    sha256: str
    format: str
    rows: int
    columns: int
    encoding: str | None = None
    sep: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header_line: int | None = None
    quote: str | None = None
    keep_last_row: bool | None = None
    blank_rows: int = 0
    other_sheets: int = 0
    unfinished_line: bool | None = None

    def to_dict(self) -> dict[str, Any]:
        """Give the fields that apply, as plain JSON."""
        return {key: value for key, value in asdict(self).items() if value is not None}

    def notes(self) -> list[str]:
        """Say in sentences what was out of the ordinary in reading the table."""
        notes = []
        if self.other_sheets:
            notes.append(f"Only the sheet {self.sheet!r} was read; --sheet picks another.")
        if self.encoding and not self.encoding.lower().startswith("utf"):
            notes.append(f"The text was read as {self.encoding}; --encoding changes that.")
        if self.header_line not in (None, 0, 1):
            notes.append(f"The column names were taken from line {self.header_line}.")
        if self.decimal == ",":
            notes.append("Numbers were read with a decimal comma.")
        if blank := self.blank_rows:
            notes.append(f"{blank} empty {'row was' if blank == 1 else 'rows were'} skipped.")
        if self.unfinished_line:
            notes.append("The last line has no line end yet, and was left for the next run.")
        return notes


def file_hash(path: Path) -> str:
    """Give the SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
