"""The two ways in which Inspect stores a log, read one sample at a time."""

import json
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa

_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")
_LISTS = ("samples", "reductions")
_PIECE = 2**20
_MARK = re.compile(r"\S")
_DECODER = json.JSONDecoder()
_NAMED_BY_INSPECT = re.compile(r"\d{4}-\d\d-\d\dT[-+\d]+_.+_\w{22}\.json")
_START = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')

DAMAGE = (ValueError, EOFError, zipfile.BadZipFile, zlib.error, struct.error, NotImplementedError)


def is_inspect(file: Path) -> bool:
    if file.suffix != ".json" or _NAMED_BY_INSPECT.fullmatch(file.name):
        return file.suffix in (".eval", ".json")
    with file.open("rb") as start:
        return _START.match(start.read(200)) is not None


def entries(file: Path) -> Iterator[tuple[str, Any]]:
    """Yield the log's keys and values. Samples and reductions come one by one, under their key."""
    if file.suffix == ".eval":
        yield from _archive_entries(file)
    else:
        with file.open(encoding="utf-8-sig") as text:
            yield from _JsonReader(text).entries()


def _archive_entries(file: Path) -> Iterator[tuple[str, Any]]:
    with zipfile.ZipFile(file) as archive:
        # A sample that was run again is stored again, and the last one counts.
        names = dict.fromkeys(archive.namelist())
        header = "header.json" if "header.json" in names else "_journal/start.json"
        yield from _member(archive, header).items()
        for name in names:
            if name.startswith("samples/") and name.endswith(".json"):
                yield "samples", _member(archive, name)
            elif name == "reductions.json":
                yield from (("reductions", each) for each in _member(archive, name))


def _member(archive: zipfile.ZipFile, name: str) -> Any:
    info = archive.getinfo(name)
    if info.compress_type != _ZSTANDARD:
        return json.loads(archive.read(info))
    # zipfile reads Zstandard only from Python 3.14.
    assert archive.fp is not None
    archive.fp.seek(info.header_offset)
    archive.fp.seek(sum(_LOCAL_HEADER.unpack(archive.fp.read(_LOCAL_HEADER.size))), 1)
    packed = pa.BufferReader(archive.fp.read(info.compress_size))
    try:
        content = pa.CompressedInputStream(packed, "zstd").read()
    except OSError as error:
        raise zipfile.BadZipFile(error) from None
    if zlib.crc32(content) != info.CRC:
        raise zipfile.BadZipFile(f"{name} fails its checksum")
    return json.loads(content)


class _JsonReader:
    """Walks the outer object of a JSON file, holding little more than one inner value."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._text, self._at = file, "", 0

    def entries(self) -> Iterator[tuple[str, Any]]:
        self._takes("{")
        while not self._takes("}"):
            key = self._value()
            if key in _LISTS and self._takes("["):
                while not self._takes("]"):
                    yield key, self._value()
                self._takes(",")
            elif (value := self._value()) is not None:
                yield key, value

    def _takes(self, mark: str) -> bool:
        found = self._next_mark() == mark
        self._at += found
        return found

    def _next_mark(self) -> str:
        while not (found := _MARK.search(self._text, self._at)):
            self._read_more()
        self._at = found.start()
        return found[0]

    def _value(self) -> Any:
        self._next_mark()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError:
                end = len(self._text)
            # A value at the very end may be a number that was cut short.
            if end < len(self._text):
                break
            self._read_more()
        self._at = end
        if not self._takes(":"):
            self._takes(",")
        return value

    def _read_more(self) -> None:
        rest = self._text[self._at :]
        if not (more := self._file.read(max(_PIECE, len(rest)))):
            raise EOFError("its JSON is cut short or malformed")
        self._text, self._at = rest + more, 0
