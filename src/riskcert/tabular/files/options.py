"""How to read a table file."""

from dataclasses import dataclass, fields
from typing import Self

from riskcert.tabular.files.source import Source

_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "comma": ",", "semicolon": ";", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """Facts about a table file. Whatever is None is found from the file.

    Attributes
    ----------
    sep : str, optional
        The character between cells, or its name, such as tab.
    encoding : str, optional
        The text encoding, such as utf-8 or cp1251.
    sheet : str or int, optional
        The sheet of a workbook, by name or by its number from 1.
    decimal : {".", ","}, optional
        The decimal mark, a point or a comma. The other of the two then groups thousands.
    header_line : int, optional
        The line that holds the column names, counted from 1; 0 if there is none.
    quote : {"double", "none"}, optional
        double if quotes enclose cells, or none if they are just text, as in raw messages.
    keep_last_row : bool, optional
        The last row is a case, though it looks like a row of totals.
    """

    sep: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    decimal: str | None = None
    header_line: int | None = None
    quote: str | None = None
    keep_last_row: bool | None = None

    def __post_init__(self) -> None:
        if self.sep is not None:
            sep = _SEPARATOR_NAMES.get(str(self.sep), str(self.sep))
            if len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0':
                raise ValueError(f"--sep must be one character, such as ';' or tab; got {sep!r}.")
            object.__setattr__(self, "sep", sep)
        if self.encoding is not None:
            try:
                "a".encode(str(self.encoding))
            except LookupError:
                raise ValueError(
                    f"Unknown --encoding {self.encoding!r}; try utf-8, utf-16, cp1252 or cp1251."
                ) from None
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ','; got {self.decimal!r}.")
        if self.quote not in (None, "double", "none"):
            raise ValueError(f"--quote must be double or none; got {self.quote!r}.")
        line = self.header_line
        if line is not None and (not isinstance(line, int) or line < 0):
            raise ValueError(f"--header-line must be a line number, or 0 for none; got {line!r}.")

    @classmethod
    def from_source(cls, source: Source) -> Self:
        """Give the options that read a file again just as it was recorded."""
        return cls(**{option.name: getattr(source, option.name) for option in fields(cls)})
