"""A Parquet file, or a folder of them, with the column types that it declares."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from riskcert.tabular._layout import check_width
from riskcert.tabular._reader import Reader
from riskcert.tabular.frames import check_distinct, check_present
from riskcert.tabular.source import file_hash

_BATCH_CELLS = 2**22
_PANDAS_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


class ParquetReader(Reader):
    """Reads a folder's files in name order, with part-2 before part-10.

    Names that start with a dot or an underscore are bookkeeping, and are passed over.
    A subfolder ``site=north`` gives its files the column ``site``.
    """

    def __init__(self, path: Path) -> None:
        self.name, self._path = path.resolve().name if path.is_dir() else path.name, path
        self._files = _list_parts(path) if path.is_dir() else [path]
        if not self._files:
            raise ValueError(f"The folder {self.name} holds no Parquet files.")
        counts = []
        self._stored: list[list[str]] = []
        for file in self._files:
            with self._open(file) as parquet:
                counts.append(parquet.metadata.num_rows)
                self._stored.append(parquet.schema_arrow.names)
        self._starts = list(accumulate(counts, initial=0))
        self.rows = self._starts[-1]
        check_distinct(self._stored[0], self.name)
        names = dict.fromkeys([*self._stored[0], *self._partition(self._files[0])])
        self.columns = [name for name in names if not _PANDAS_INDEX.fullmatch(name)]
        check_width(len(self.columns), self.name)

    def read(self, columns: list[str]) -> Iterator[pa.Table]:
        batch_rows = min(2**18, max(2**10, _BATCH_CELLS // len(columns)))
        for file, stored in zip(self._files, self._stored, strict=True):
            keys = self._partition(file)
            check_present(columns, [*stored, *keys], self._label(file))
            inside = [name for name in columns if name not in keys]
            with self._open(file) as parquet:
                for batch in parquet.iter_batches(batch_rows, columns=inside, use_threads=False):
                    arrays = dict(zip(batch.schema.names, batch.columns, strict=True))
                    arrays |= {key: pa.repeat(value, len(batch)) for key, value in keys.items()}
                    yield pa.table([arrays[name] for name in columns], names=columns)

    def where(self, position: int) -> str:
        part = min(bisect_right(self._starts, position), len(self._files)) - 1
        return f"row {position - self._starts[part] + 1} of {self._label(self._files[part])}"

    def facts(self) -> dict[str, Any]:
        if self._files == [self._path]:
            return {"format": "parquet", "sha256": file_hash(self._path)}
        lines = (f"{file_hash(file)}  {self._inner(file)}\n" for file in self._files)
        return {"format": "parquet", "sha256": hashlib.sha256("".join(lines).encode()).hexdigest()}

    def close(self) -> None:
        """Each file is open only while it is read."""

    def _inner(self, file: Path) -> str:
        return file.relative_to(self._path).as_posix()

    def _label(self, file: Path) -> str:
        return self.name if file == self._path else f"{self.name}/{self._inner(file)}"

    def _partition(self, file: Path) -> dict[str, str]:
        folders = [part.partition("=") for part in self._inner(file).split("/")[:-1]]
        return {
            unquote(key): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            for key, equals, value in folders
            if equals
        }

    @contextmanager
    def _open(self, file: Path) -> Iterator[pq.ParquetFile]:
        with pa.OSFile(str(file)) as handle:
            try:
                # Buffered, so that memory does not follow the size of a row group.
                yield pq.ParquetFile(handle, pre_buffer=False, buffer_size=2**16)
            except (pa.ArrowException, OSError) as error:
                raise ValueError(
                    f"{self._label(file)} cannot be read as Parquet: {error} "
                    "Write it again, or move it out of the way."
                ) from None


def _list_parts(folder: Path) -> list[Path]:
    def natural(file: Path) -> list[Any]:
        pieces = re.split(r"([0-9]+)", file.as_posix())
        return [(int(piece), piece) if at % 2 else piece for at, piece in enumerate(pieces)]

    def is_data(file: Path) -> bool:
        return file.is_file() and not any(
            part[0] in "._" for part in file.relative_to(folder).parts
        )

    return sorted(filter(is_data, folder.rglob("*")), key=natural)
