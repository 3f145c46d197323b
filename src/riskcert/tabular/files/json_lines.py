"""JSON Lines: one object on each line, with its values as cells of text."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from riskcert.tabular.cells import spell
from riskcert.tabular.files.stream import TableStream
from riskcert.tabular.files.text import TextInput

# Numbers keep their spelling, as they do in a CSV file.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str)
# Half an emoji, left where a text was cut short, is no character. It is read as its escape.
_ESCAPE = "backslashreplace"


class JsonLinesStream(TableStream):
    """The columns are the keys in the first piece. A nested key is named ``outer.inner``."""

    _header_hint = "They are the keys of the first lines; write a value that comes later as null."

    def __init__(self, text: TextInput, first: str) -> None:
        self.name, self._text, self._line = text.name, text, 1
        self._first = self._parse(first)
        keys = Counter(key for record in self._first for key in record)
        if not keys:
            raise ValueError(f"{self.name} is empty. JSON Lines has one object on each line.")
        self._keys = {key.encode("utf-8", _ESCAPE).decode(): key for key in keys}
        rare = {name for name, key in self._keys.items() if 2 * keys[key] < len(self._first)}
        super().__init__(list(self._keys), rare)

    def where(self, position: int) -> str:
        return self._text.where(position)

    def _read(self, columns: list[str]) -> Iterator[pa.Table]:
        records, self._first = self._first, []
        while records or (piece := self._text.read()):
            records = records or self._parse(piece)
            cells = [
                [spell(record.get(key)).encode("utf-8", _ESCAPE) for record in records]
                for key in (self._keys[name] for name in columns)
            ]
            records = []
            yield pa.table([pa.array(column, pa.large_string()) for column in cells], names=columns)

    def _facts(self) -> dict[str, Any]:
        return self._text.facts() | {"format": "jsonl"}

    def _parse(self, piece: str) -> list[dict[str, Any]]:
        lines = [row for row in enumerate(piece.split("\n"), self._line) if row[1].strip()]
        self._text.record_rows([number for number, _ in lines])
        self._line += piece.count("\n")
        return [self._record(number, line) for number, line in lines]

    def _record(self, number: int, line: str) -> dict[str, Any]:
        try:
            if isinstance(record := _DECODER.decode(line), dict):
                return dict(_flatten(record)) if line.count("{") > 1 else record
        except (ValueError, RecursionError):
            pass
        raise ValueError(
            f"Line {number} of {self.name} is not one whole JSON object: {line[:40]!r}. "
            'JSON Lines has an object such as {"label": 1} on each line, with no list around them.'
        )


def _flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
