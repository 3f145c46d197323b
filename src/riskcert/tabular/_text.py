"""A text file or a pipe, as pieces that each end with a whole line."""

import codecs
import gzip
import hashlib
import io
import sys
import zlib
from pathlib import Path
from typing import Any

import chardet

from riskcert.tabular import limits
from riskcert.tabular.source import file_hash

_PIECE_BYTES = 2**22
_SAMPLE_BYTES = 2**25
# Tables are mostly digits, too little text to choose among every code page there is.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251")


class TextInput:
    """Decoded text with ``\\n`` line ends.

    Parameters
    ----------
    path : Path or None
        None is standard input.
    live : bool
        Hand on whatever a pipe holds, without waiting for a full piece.
    growing : bool
        Leave a file's last line unread until it has its line end.

    Attributes
    ----------
    ended : bool
        Whether the piece just read is known to be the last.
    """

    def __init__(self, path: Path | None, encoding: str | None, live: bool, growing: bool) -> None:
        self.name = path.name if path else "standard input"
        self._piece_bytes = _PIECE_BYTES
        self._path = path
        self._file = path if path and path.is_file() else None
        self.growing = growing and self._file is not None
        self._live = live and self._file is None
        self._piped = hashlib.sha256()
        self._unfinished = ""
        self._lines = 0
        self.ended = False
        self.encoding = encoding or (self._find_encoding() if self._file else "utf-8")
        decoder = codecs.getincrementaldecoder(self.encoding)()
        self._decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
        self._stream = self._open()

    def read(self) -> str:
        """Give the next whole lines, or "" at the end."""
        while True:
            data = self._read_bytes(self._stream, self._piece_bytes)
            if self._file is None:
                self._piped.update(data)
            last = not data and not self.growing
            text = self._unfinished + self._decode(data, last)
            if not self._lines:
                text = text.removeprefix("\ufeff")
            if last and text and not text.endswith("\n"):
                text += "\n"
            end = text.rfind("\n") + 1
            text, self._unfinished = text[:end], text[end:]
            self.ended = not (self._live or self._unfinished or len(data) == self._piece_bytes)
            self._lines += text.count("\n")
            if text or not data:
                return text
            if len(self._unfinished) > limits.ROW_CHARACTERS:
                raise ValueError(
                    f"Line {self._lines + 1} of {self.name} is longer than the limit of "
                    f"{limits.ROW_CHARACTERS:,} characters. A table has one row on each line."
                )

    def widen(self, columns: int) -> None:
        """Take larger pieces of a wide table, since each piece costs a little for every column."""
        self._piece_bytes = max(_PIECE_BYTES, min(2**26, 4096 * columns))

    def facts(self) -> dict[str, Any]:
        """Give the hash, the encoding, and whether part of a line was left unread."""
        digest = file_hash(self._file) if self._file else self._piped.hexdigest()
        unfinished = bool(self._unfinished.strip()) or None
        return {"sha256": digest, "encoding": self.encoding, "unfinished_line": unfinished}

    def close(self) -> None:
        """Close the file, but not standard input."""
        if self._path:
            self._stream.close()

    def _open(self) -> Any:
        if self._path is None:
            return sys.stdin.buffer
        return (
            gzip.open(self._path) if self._path.suffix.lower() == ".gz" else self._path.open("rb")
        )

    def _read_bytes(self, stream: Any, size: int) -> bytes:
        try:
            return stream.read1(size) if self._live else stream.read(size)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{self.name} is not a complete gzip file: {error}.") from None

    def _find_encoding(self) -> str:
        with self._open() as stream:
            sample = self._read_bytes(stream, _SAMPLE_BYTES)
        found = chardet.detect(
            sample,
            max_bytes=_SAMPLE_BYTES,
            include_encodings=_ENCODINGS,
            compat_names=False,
        )["encoding"]
        if found is None:
            raise ValueError(
                f"{self.name} is not a text file. Tables are read from CSV, TSV, JSON Lines, "
                "xlsx and Parquet files, each with its usual ending."
            )
        return "utf-8" if found == "ascii" else found

    def _decode(self, data: bytes, last: bool) -> str:
        try:
            return self._decoder.decode(data, last)
        except UnicodeDecodeError as error:
            line = self._lines + error.object.count(b"\n", 0, error.start) + 1
            raise ValueError(
                f"Line {line} of {self.name} is not {self.encoding} text. "
                "Name the encoding with --encoding, such as cp1252, cp1251 or utf-16."
            ) from None
