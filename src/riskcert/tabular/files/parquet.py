"""A Parquet file, or a folder of them, with the column types that it declares."""

import hashlib
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from riskcert.tabular.files.source import file_hash
from riskcert.tabular.files.stream import TableStream
from riskcert.tabular.frames import check_present

_BATCH_CELLS = 2**22
_PANDAS_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
# Buffered, so that memory does not follow the size of a row group. In nanoseconds, Spark's
# timestamps would wrap around after the year 2262.
_SETTINGS = {"pre_buffer": False, "buffer_size": 2**16, "coerce_int96_timestamp_unit": "us"}


class ParquetStream(TableStream):
    """A subfolder ``site=north`` gives its files the column ``site``."""

    def __init__(self, path: Path) -> None:
        self.name, self._path = path.resolve().name if path.is_dir() else path.name, path
        self._files = _list_parts(path) if path.is_dir() else [path]
        self._starts, names = [0], list[str]()
        plain_in = Counter[str]()
        for file in self._files:
            with self._open(file) as parquet:
                schema, keys = parquet.schema_arrow, self._partition(file)
                self._starts.append(self._starts[-1] + parquet.metadata.num_rows)
            names = names or [*schema.names, *(key for key in keys if key not in schema.names)]
            plain_in.update({field.name for field in schema if _is_plain(field.type)}.union(keys))
        self.rows = self._starts[-1]
        awkward = {name for name in names if plain_in[name] < len(self._files)}
        super().__init__([name for name in names if not _PANDAS_INDEX.fullmatch(name)], awkward)

    def where(self, position: int) -> str:
        part = min(bisect_right(self._starts, position), len(self._files)) - 1
        return f"row {position - self._starts[part] + 1} of {self._label(self._files[part])}"

    def _read(self, columns: list[str]) -> Iterator[pa.Table]:
        batch_rows = min(2**18, max(2**10, _BATCH_CELLS // len(columns)))
        for file in self._files:
            keys = self._partition(file)
            inside = [name for name in columns if name not in keys]
            with self._open(file) as parquet:
                check_present(inside, parquet.schema_arrow.names, self._label(file))
                for batch in parquet.iter_batches(batch_rows, columns=inside, use_threads=False):
                    arrays = dict(zip(batch.schema.names, batch.columns, strict=True))
                    arrays |= {key: pa.repeat(value, len(batch)) for key, value in keys.items()}
                    yield pa.table([_in_known_zone(arrays[n]) for n in columns], names=columns)

    def _facts(self) -> dict[str, Any]:
        if self._files == [self._path]:
            return {"format": "parquet", "sha256": file_hash(self._path)}
        lines = (f"{file_hash(file)}  {self._inner(file)}\n" for file in self._files)
        return {"format": "parquet", "sha256": hashlib.sha256("".join(lines).encode()).hexdigest()}

    def _inner(self, file: Path) -> str:
        return file.relative_to(self._path).as_posix()

    def _label(self, file: Path) -> str:
        return self.name if file == self._path else f"{self.name}/{self._inner(file)}"

    def _partition(self, file: Path) -> dict[str, str]:
        inner = self._inner(file).replace("=__HIVE_DEFAULT_PARTITION__/", "=/")
        pairs = re.findall("([^/=]*)=([^/]*)/", inner)
        return {unquote(key): unquote(value) for key, value in pairs}

    @contextmanager
    def _open(self, file: Path) -> Iterator[pq.ParquetFile]:
        with pa.OSFile(str(file)) as handle:
            try:
                yield pq.ParquetFile(handle, **_SETTINGS)
            except (pa.ArrowException, OSError, UnicodeError) as error:
                raise ValueError(
                    f"{self._label(file)} cannot be read as Parquet: {error} "
                    "Write it again, or move it out of the way."
                ) from None


def _is_plain(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or "binary" in str(kind) or "extension" in str(kind))


def _in_known_zone(cells: pa.Array) -> pa.Array:
    """Moments are stored in UTC, so one whose zone is unknown here loses nothing without it."""
    if pa.types.is_timestamp(cells.type) and cells.type.tz:
        try:
            pa.scalar(0, cells.type).as_py()
        except (KeyError, ValueError, TypeError, OSError):
            return cells.cast(pa.timestamp(cells.type.unit, "UTC"))
    return cells


def _list_parts(folder: Path) -> list[Path]:
    """List the files in name order, part-2 before part-10, without those for bookkeeping."""
    inside, whole = [path.relative_to(folder) for path in folder.rglob("*")], folder.resolve()
    around = whole.parents if "=" in whole.name else ()
    for log in ("_delta_log", ".hoodie"):
        if any(path.name == log for path in inside) or any((up / log).is_dir() for up in around):
            raise ValueError(
                f"{whole.name} belongs to a versioned table (it has a {log}), whose files also "
                "hold removed rows. Export the current rows as plain Parquet."
            )
    shown = (folder / path for path in inside if not any(part[0] in "._" for part in path.parts))
    if not (files := list(filter(Path.is_file, shown))):
        raise ValueError(f"The folder {whole.name} holds no Parquet files.")
    return sorted(files, key=_natural)


def _natural(file: Path) -> list[Any]:
    pieces = re.split(r"([0-9]+)", file.as_posix())
    return [(int(piece), piece) if at % 2 else piece for at, piece in enumerate(pieces)]
