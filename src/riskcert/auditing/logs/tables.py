"""Plain tables, one for each model, read one after another as a long table."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from riskcert.auditing.logs.finding import joint_facts, names_of
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.files.source import Source
from riskcert.tabular.files.stream import TableStream
from riskcert.tabular.reading import open_table
from riskcert.tabular.values import read_values

FILE_COLUMN = "(file)"


class JoinedTables(TableStream):
    """The column ``(file)`` holds each file's name, without its ending."""

    def __init__(self, files: Mapping[Path, ReadOptions | None]) -> None:
        self._names, self._options = names_of(list(files)), files
        self.name = f"The table made of {len(files):,} files"
        self.parts: list[Source] = []
        self._tables: list[TableStream] = []
        self._starts: list[int] = []
        columns: dict[str, None] = {}
        plain: list[set[str]] = []
        for file in self._names:
            with open_table(file, files[file]) as table:
                columns |= dict.fromkeys(table.columns)
                plain.append(set(table.plain_columns))
        super().__init__([*columns, FILE_COLUMN], columns.keys() - set.intersection(*plain))
        self.plain_columns.remove(FILE_COLUMN)

    def where(self, position: int) -> str:
        part = bisect_right(self._starts, position) - 1
        table, name = self._tables[part], self._names[list(self._names)[part]]
        return table.where(position - self._starts[part]).replace(f"of {table.name}", f"of {name}")

    def _read(self, columns: list[str]) -> Iterator[pa.Table]:
        raise NotImplementedError("Each file's own stream reads it, in batches_and_copies.")

    def batches_and_copies(
        self, columns: Sequence[str], copied: Sequence[str]
    ) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        own = [name for name in columns if name != FILE_COLUMN]
        for (file, name), model in zip(self._names.items(), self._models(), strict=True):
            with open_table(file, self._options[file]) as table:
                self._tables.append(table)
                self._starts.append(self._rows_read)
                for frame, copies in table.batches_and_copies(own, copied):
                    rows = pd.RangeIndex(self._rows_read, self._rows_read + len(frame))
                    self._rows_read = rows.stop
                    yield (
                        _as_text(frame.assign(**{FILE_COLUMN: model}), rows),
                        _as_text(copies, rows),
                    )
                self.parts.append(replace(table.source, name=name))

    def _facts(self) -> dict[str, Any]:
        return joint_facts(self.parts) | {"format": "tables"}

    def _models(self) -> list[str]:
        names = list(self._names.values())
        stems = [str(Path(name.removesuffix(".gz")).with_suffix("").as_posix()) for name in names]
        return stems if len(set(stems)) == len(stems) else names


def _as_text(frame: pd.DataFrame, rows: pd.RangeIndex) -> pd.DataFrame:
    """One file may hold a number where another holds its spelling."""
    texts = {}
    for name, column in frame.items():
        if isinstance(column.dtype, pd.StringDtype):
            texts[name] = column.array.astype("string[pyarrow]")
        else:
            codes, values = read_values(column)
            texts[name] = pd.array(values, dtype="string[pyarrow]").take(codes)
    return pd.DataFrame(texts, index=rows)
