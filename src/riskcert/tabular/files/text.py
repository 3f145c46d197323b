"""A text file or a pipe, as pieces that each end with a whole line."""

import codecs
import gzip
import hashlib
import io
import re
import sys
import zlib
from array import array
from bisect import bisect_right
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import chardet
import numpy as np
from numpy.typing import ArrayLike

from riskcert.tabular.files import limits
from riskcert.tabular.files.source import file_hash

PIECE_BYTES = 2**22
_SAMPLE_BYTES = 2**25
# Tables are mostly digits, too little text to choose among every code page there is.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251")


class TextInput:
    """Decoded text with ``\\n`` line ends, from a file or, if `path` is None, standard input.

    With `live`, whatever a pipe holds is handed on without waiting for a full piece. With
    `growing`, a last line is left unread until it has its line end. ``ended`` tells whether the
    piece just read is known to be the last.
    """

    def __init__(
        self, path: Path | None, encoding: str | None, live: bool, growing: bool, opened: ExitStack
    ) -> None:
        self.name = path.name if path else "standard input"
        self.piece_bytes, self.growing, self.ended = PIECE_BYTES, growing, False
        self._file = path if path and path.is_file() else None
        self._live = live and self._file is None
        opener: Any = gzip.open if self.name.lower().endswith(".gz") else open
        self._stream: Any = opened.enter_context(opener(path, "rb")) if path else sys.stdin.buffer
        self.encoding = encoding or (self._find_encoding() if self._file else "utf-8")
        decoder = codecs.getincrementaldecoder(self.encoding)()
        self._decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
        self._piped, self._unfinished, self._lines = hashlib.sha256(), "", 0
        self._rows, self._jumps, self._offsets = 0, array("q", [0]), array("q", [0])

    def read(self) -> str:
        """Give the next whole lines, or "" at the end."""
        while len(self._unfinished) <= limits.ROW_CHARACTERS:
            data = self._read_bytes(self.piece_bytes)
            self._piped.update(b"" if self._file else data)
            last = not data and not self.growing
            text = self._unfinished + self._decode(data, last)
            # Where files were joined, each brings its byte order mark.
            text = re.sub("(?m)^\ufeff+", "", text) if "\ufeff" in text else text
            if last and text and not text.endswith("\n"):
                text += "\n"
            end = text.rfind("\n") + 1
            text, self._unfinished = text[:end], text[end:]
            self.ended = not (self._live or self._unfinished or len(data) == self.piece_bytes)
            self._lines += text.count("\n")
            if text or not data:
                return text
        raise ValueError(
            f"Line {self._lines + 1} of {self.name} is longer than the limit of "
            f"{limits.ROW_CHARACTERS:,} characters. A table has one row on each line."
        )

    def record_rows(self, lines: ArrayLike) -> None:
        """Note the lines of the next rows. Only jumps are kept, so a tidy file takes no memory."""
        offsets = np.asarray(lines, np.int64) - self._rows - np.arange(np.size(lines))
        jumps = np.flatnonzero(np.diff(offsets, prepend=self._offsets[-1]))
        self._jumps.extend((jumps + self._rows).tolist())
        self._offsets.extend(offsets[jumps].tolist())
        self._rows += len(offsets)

    def where(self, row: int) -> str:
        return f"line {row + self._offsets[bisect_right(self._jumps, row) - 1]} of {self.name}"

    def facts(self, pending: str = "") -> dict[str, Any]:
        """Give the hash, the encoding, and whether part of a row was left unread."""
        digest = file_hash(self._file) if self._file else self._piped.hexdigest()
        unfinished = bool(pending or self._unfinished.strip()) or None
        return {"sha256": digest, "encoding": self.encoding, "unfinished_line": unfinished}

    def _read_bytes(self, size: int) -> bytes:
        try:
            return self._stream.read1(size) if self._live else self._stream.read(size)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{self.name} is not a complete gzip file: {error}.") from None

    def _find_encoding(self) -> str:
        sample = self._read_bytes(_SAMPLE_BYTES)
        self._stream.seek(0)
        found = chardet.detect(
            sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, compat_names=False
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
        except UnicodeError as error:
            before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            line = self._lines + before.count(b"\n") + 1
            raise ValueError(
                f"Line {line} of {self.name} is not {self.encoding} text. "
                "Name the encoding with --encoding, such as cp1252, cp1251 or utf-16."
            ) from None
