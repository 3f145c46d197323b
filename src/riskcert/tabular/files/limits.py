"""The largest tables that are read. Streamed tables may have any number of rows."""

COLUMNS = 100_000
ROW_CHARACTERS = 16 * 2**20

# For a table held in memory whole.
CELLS = 100_000_000
BYTES = 2 * 2**30

# A sheet is always unpacked whole, into Python objects.
SHEET_CELLS = 20_000_000
WORKBOOK_BYTES = 2**30


def check_width(width: int, table: str) -> None:
    if width > COLUMNS:
        raise ValueError(
            f"{table} has {width:,} columns, over the limit of {COLUMNS:,}. "
            "Keep fewer, or pass an array in Python."
        )
