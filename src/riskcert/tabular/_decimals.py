"""Numbers written with a decimal comma or with grouped thousands."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def _whole_cell(number: str) -> str:
    """Match a number with any sign, comparison, brackets, currency or short unit around it."""
    space_or_currency = r"\s\p{Zs}\p{Sc}"
    before, after = rf"[-+(<>=≤≥\x{{2212}}{space_or_currency}]*", rf"[-)%°{space_or_currency}]*"
    return rf"^{before}({number}){after}(\pL[\pL/]{{0,7}})?$"


def _decimal(mark: str) -> str:
    return rf"[0-9]+([\p{{Zs}}'][0-9]{{3}})*[{mark}][0-9]+([eE][-+]?[0-9]+)?"


def _grouped(separator: str, mark: str) -> str:
    return rf"[1-9][0-9]{{0,2}}([{separator}][0-9]{{3}})+([{mark}][0-9]+)?"


_AMBIGUOUS = _whole_cell(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_NUMBER_WITH = {
    ".": _whole_cell(f"{_decimal('.')}|{_grouped(',', '.')}"),
    ",": _whole_cell(f"{_decimal(',')}|{_grouped('.', ',')}"),
}


class DecimalMark:
    """Rewrites a table's numbers with a decimal point and no grouping.

    The mark is one fact about the whole file. Unless it is given, the first batch with a
    number such as ``0,9`` or ``1,234.5`` settles it. A number that could be read either way
    is refused while the mark is not settled.

    Parameters
    ----------
    expect_point : bool
        Whether ``1.234`` may be taken as it stands, as in a comma-separated file.
    """

    def __init__(self, mark: str | None, expect_point: bool, where: Callable[[int], str]) -> None:
        self.mark = mark
        self._expect_point = expect_point
        self._where = where
        self._in_doubt = mark is None
        self._rows = 0

    def rewrite(self, table: pa.Table) -> pa.Table:
        """Rewrite the next batch, whose columns are all text."""
        self._rows += table.num_rows
        # One long column, so that a wide table costs no more calls than a narrow one.
        chunks = [chunk for column in table.columns for chunk in column.chunks]
        if not chunks or not self._may_change(chunks):
            return table
        cells = pa.concat_arrays(chunks)
        if self._in_doubt:
            self._weigh(cells, table)
        if self.mark is None:
            return table
        is_number = _matches(cells, _NUMBER_WITH[self.mark])
        plain = pc.replace_substring(cells.filter(is_number), "," if self.mark == "." else ".", "")
        cells = pc.replace_with_mask(cells, is_number, pc.replace_substring(plain, ",", "."))
        rows = table.num_rows
        columns = [cells.slice(index * rows, rows) for index in range(table.num_columns)]
        return pa.table(columns, names=table.column_names)

    def _may_change(self, chunks: list[pa.Array]) -> bool:
        points_stand = self.mark == "." or (self.mark is None and self._expect_point)
        texts = (bytes(chunk.buffers()[2] or b"") for chunk in chunks)
        return any(b"," in text or (not points_stand and b"." in text) for text in texts)

    def _weigh(self, cells: pa.Array, table: pa.Table) -> None:
        ambiguous = _matches(cells, _AMBIGUOUS)
        has_comma = _matches(cells, ",")
        point = (_matches(cells, _NUMBER_WITH["."]) & ~ambiguous).any()
        # (1,5) is a negative amount to an accountant but a pair to others, so it settles nothing.
        telling = has_comma & ~ambiguous & ~_matches(cells, r"\(")
        comma = (_matches(cells, _NUMBER_WITH[","]) & telling).any()
        if self.mark is None and point and (self._expect_point or not comma):
            self.mark, self._in_doubt = ".", False
        elif self.mark is None and comma:
            # With both marks in use, 0,9 and 0.9 are each clear, but 1.234 never is.
            self.mark, self._in_doubt = ",", bool(point)
        if self.mark is None and self._expect_point:
            ambiguous &= has_comma
        if self._in_doubt and ambiguous.any():
            index = int(ambiguous.argmax())
            column, row = divmod(index, table.num_rows)
            raise ValueError(
                f"{cells[index].as_py()!r} in column {table.column_names[column]!r} at "
                f"{self._where(self._rows - table.num_rows + row)} could be a decimal or a number "
                "of thousands. Name the decimal mark with --decimal . or --decimal ,"
            )


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).fill_null(False).to_numpy(zero_copy_only=False)
