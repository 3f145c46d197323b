"""JSON Lines: one object on each line, with its values as cells of text."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from riskcert.tabular._layout import check_width
from riskcert.tabular._reader import LineNumbers, Reader
from riskcert.tabular._text import TextInput
from riskcert.tabular.cells import spell

# Numbers keep their spelling, as they do in a CSV file.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str)


class JsonLinesReader(Reader):
    """Reads `text`, whose first piece is already taken.

    The columns are the keys in that piece. A nested key is named ``outer.inner``.
    """

    def __init__(self, text: TextInput, first: str) -> None:
        self.name, self._text = text.name, text
        self._lines, self._line = LineNumbers(), 1
        self._first = self._parse(first)
        self.columns = list({key: None for record in self._first for key in record})
        if not self.columns:
            raise ValueError(f"{self.name} is empty. JSON Lines has one object on each line.")
        check_width(len(self.columns), self.name)

    def read(self, columns: list[str]) -> Iterator[pa.Table]:
        records, self._first = self._first, []
        yield _as_table(records, columns)
        while piece := self._text.read():
            yield _as_table(self._parse(piece), columns)

    def where(self, position: int) -> str:
        return f"line {self._lines[position]} of {self.name}"

    def facts(self) -> dict[str, Any]:
        return self._text.facts() | {"format": "jsonl"}

    def header_hint(self) -> str:
        return "They are the keys of the first lines; write a value that comes later as null."

    def close(self) -> None:
        self._text.close()

    def _parse(self, piece: str) -> list[dict[str, Any]]:
        lines = [row for row in enumerate(piece.split("\n"), self._line) if row[1].strip()]
        self._lines.extend([number for number, _ in lines])
        self._line += piece.count("\n")
        return [self._record(number, line) for number, line in lines]

    def _record(self, number: int, line: str) -> dict[str, Any]:
        try:
            record = _DECODER.decode(line)
            if isinstance(record, dict):
                return _flatten(record) if line.count("{") > 1 else record
        except (ValueError, RecursionError):
            pass
        raise ValueError(
            f"Line {number} of {self.name} is not one whole JSON object: {line[:40]!r}. "
            'JSON Lines has an object such as {"label": 1} on each line, with no list around them.'
        )


def _flatten(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _as_table(records: list[dict[str, Any]], columns: list[str]) -> pa.Table:
    cells = ([spell(record.get(name)) for record in records] for name in columns)
    return pa.table([pa.array(column, pa.large_string()) for column in cells], names=columns)
