"""The largest tables that are read. Streamed tables may have any number of rows."""

COLUMNS = 100_000
ROW_CHARACTERS = 16 * 2**20

# For a table held in memory whole.
CELLS = 100_000_000
BYTES = 2 * 2**30

# A sheet is always unpacked whole, into Python objects.
SHEET_CELLS = 20_000_000
WORKBOOK_BYTES = 2**30
