"""Numbers written with a decimal comma or with grouped thousands."""

from collections import Counter
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc


def _whole_cell(number: str) -> str:
    """Match a number with any sign, comparison, brackets, currency or short unit around it."""
    space_or_currency = r"\s\p{Zs}\p{Sc}"
    before, after = rf"[-+(<>=≤≥\x{{2212}}{space_or_currency}]*", rf"[-)%°{space_or_currency}]*"
    return rf"^{before}({number}){after}(\pL[\pL/]{{0,7}})?$"


_OTHER = {".": ",", ",": "."}
_NUMBER_WITH = {
    mark: _whole_cell(
        rf"[0-9]+([\p{{Zs}}'][0-9]{{3}})*[{mark}][0-9]+([eE][-+]?[0-9]+)?"
        rf"|[1-9][0-9]{{0,2}}([{other}][0-9]{{3}})+([{mark}][0-9]+)?"
    )
    for mark, other in _OTHER.items()
}
_EITHER_WAY = _whole_cell(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
# An address such as 192.168.100.100 shows nothing, nor does (1,5), which may be a pair.
_SHOWS = {".": r"[.,]", ",": r"^[^(]*,"}
_ENOUGH_SIGNS = 1_000


class DecimalMark:
    """Rewrites a table's numbers with a decimal point and no grouping.

    The mark is one fact about the whole file. Unless it is given, the first batch with a number
    such as ``0,9`` or ``1,234.5`` settles it. Reading ``5.123`` as thousands takes more than a
    stray ``1,5``, and is otherwise refused. With `expect_point`, as in a comma-separated file,
    ``5.123`` stands as it is until a comma casts doubt on it.
    """

    def __init__(self, mark: str | None, expect_point: bool, where: Callable[[int], str]) -> None:
        self.mark, self.expect_point, self._where = mark, expect_point, where
        self._is_sure, self._points_stood = mark is not None, False
        self._signs, self._doubts = Counter[str](), Counter[str]()

    def rewrite(self, table: pa.Table, first_row: int) -> pa.Table:
        """Rewrite the next batch, whose columns are all text."""
        chunks = [chunk for column in table.columns for chunk in column.chunks]
        texts = [bytes(chunk.buffers()[2] or b"") for chunk in chunks]
        has_comma, has_point = (any(mark in text for text in texts) for mark in (b",", b"."))
        points_stand = self.mark == "." or (self.mark is None and self.expect_point)
        if not has_comma and (points_stand or not has_point):
            self._points_stood |= has_point
            return table
        # One long column, so that a wide table costs no more calls than a narrow one.
        cells, rows = pa.concat_arrays(chunks), table.num_rows
        if not self._is_sure and (index := self._first_in_doubt(cells)) >= 0:
            raise ValueError(
                f"{cells[index].as_py()!r} in column {table.column_names[index // rows]!r} at "
                f"{self._where(first_row + index % rows)} could be a decimal or a number of "
                "thousands. Name the decimal mark with --decimal . or --decimal ,"
            )
        if self.mark is None:
            return table
        is_number = _matches(cells, _NUMBER_WITH[self.mark])
        plain = pc.replace_substring(cells.filter(is_number), _OTHER[self.mark], "")
        cells = pc.replace_with_mask(cells, is_number, pc.replace_substring(plain, ",", "."))
        columns = [cells.slice(index * rows, rows) for index in range(table.num_columns)]
        return pa.table(columns, names=table.column_names)

    def _first_in_doubt(self, cells: pa.Array) -> int:
        """Weigh the signs of each mark, and find a cell that they do not settle; -1 if none."""
        either_way, signs, grouping = _matches(cells, _EITHER_WAY), self._signs, set()
        clear, unclear = cells.filter(pc.invert(either_way)), cells.filter(either_way)
        for mark, other in _OTHER.items():
            numbers = clear.filter(_matches(clear, _NUMBER_WITH[mark]))
            signs[mark] += _matches(numbers, _SHOWS[mark]).true_count
            self._doubts[mark] += pc.match_substring(unclear, other).true_count
            if _matches(numbers, f"[{other}].*[{mark}]").true_count:
                grouping.add(mark)
        # Points that were handed on as they stand cannot be taken back for a later comma.
        signs["."] += self._points_stood and signs[","] > 0
        shown = [mark for mark in (".," if self.expect_point else ",.") if signs[mark]]
        self.mark = self.mark or next(iter(shown), None)
        doubtful = "," if self.expect_point and self.mark != "," else "[.,]"
        if shown == [mark := self.mark or ""]:
            is_likely = mark == "." if self.expect_point else signs[mark] >= self._doubts[mark]
            self._is_sure = mark in grouping or (is_likely and signs[mark] >= _ENOUGH_SIGNS)
            if is_likely or self._is_sure:
                return -1
            doubtful = f"[{_OTHER[mark]}]"
        return pc.index(pc.and_(either_way, _matches(cells, doubtful)), True).as_py()


def _matches(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(cells, pattern).fill_null(False)
