"""The edges of a graph from a file with a pair of vertices on each line."""

import csv
import re
from collections.abc import Generator
from contextlib import ExitStack, closing
from itertools import islice
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from riskcert.classes.hypotheses.files import WORD_OF_LABELS, label_of
from riskcert.tabular.cells import as_text, is_missing_mark
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.files.text import TextInput
from riskcert.tabular.frames import listing
from riskcert.tabular.labels import missing_marks
from riskcert.tabular.reading import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES, read_table
from riskcert.tabular.values import is_number, likeness, refuse_lookalikes

_SUFFIXES = (".edges", ".edgelist", ".el")
_NOT_TEXT = (*PARQUET_SUFFIXES, *WORKBOOK_SUFFIXES)
_COMMENT = ("#", "%", "```")
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,17})")
_COLUMN_NAME = re.compile(
    r"(source|src|from|start|target|dst|dest|destination|to|end)[ _]?(node|vertex)?[ _]?(id)?"
    r"|(node|vertex|id)[ _]?[12ab]",
    re.IGNORECASE,
)
_GAP = re.compile(r"[\t;, ]")
_UNCLOSED = re.compile(r"[(\[][^)\]]*")
_LINES_LOOKED_AT = 1000
# With fewer numbers than this for each word, the vertices are names, of which some are all digits.
_NUMBERS_FOR_A_WORD = 2

# A line's number, and its cells.
Line = tuple[int, list[str]]


def looks_like_edges(path: str, options: ReadOptions) -> bool:
    """Whether a text file is plainly an edge list, rather than a table of labels with a slip."""
    if _suffix(path) in _SUFFIXES:
        return True
    if not Path(path).is_file() or _suffix(path) in _NOT_TEXT:
        return False
    with closing(_text_lines(path, options)) as lines:
        rows = [cells for _, cells in islice(lines, _LINES_LOOKED_AT)]
    pairs = [cells for cells in rows if len(cells) > 1]
    if not pairs or not (_named_as_ends(pairs[0]) or all(len(cells) == 2 for cells in pairs)):
        return False
    # A name beside a word such as 0110 is a hypothesis with all its labels.
    if all(WORD_OF_LABELS.fullmatch(cells[1]) and not cells[0].isdigit() for cells in pairs[1:]):
        return False
    others = [cells[1] for cells in pairs[1:] if label_of(cells[1]) is None]
    return len(set(others)) > 2 or (len(others) > 1 and 2 * len(others) >= len(pairs))


def read_edges(path: str | PathLike[str], options: ReadOptions | None) -> list[tuple[Any, Any]]:
    """The two vertices on each line, as integers if all are. A vertex alone is a loop."""
    options = options or ReadOptions()
    name = "standard input" if fspath(path) == "-" else Path(path).name
    is_text = _suffix(path) not in _NOT_TEXT
    if is_text:
        lines, skipped = list(_text_lines(path, options)), options.header_line or 0
        top = next((cells for number, cells in lines if number >= skipped), [])
        lines = [line for line in lines if line[0] > skipped]
    else:
        frame = read_table(path, options).frame
        top, columns = list(frame), (as_text(cells) for _, cells in frame.items())
        lines = [(row, list(cells)) for row, cells in enumerate(zip(*columns, strict=True), 1)]
    if _has_leading_column(top, name):
        lines = [(number, cells[1:]) for number, cells in lines]
    _check_lines(lines, name)
    if is_text and options.header_line is None and _has_header(lines):
        del lines[0]
    edges = [(cells[0], cells[:2][-1]) for _, cells in lines]
    if all(_INTEGER.fullmatch(end) and end != "-0" for edge in edges for end in edge):
        return [(int(start), int(end)) for start, end in edges]
    _check_vertices(lines, name)
    return edges


def _check_vertices(lines: list[Line], name: str) -> None:
    """Refuse what is likelier a slip among numbered vertices than a vertex of its own."""
    sides = [{cells[at] for _, cells in lines if len(cells) > at} for at in (0, 1)]
    vertices = sides[0] | sides[1]

    def place(found: set[str]) -> str:
        return f"Line {next(at for at, cells in lines if found.intersection(cells[:2]))} of {name}"

    marks, doubtful = missing_marks(vertices)
    if marks and not doubtful:
        raise ValueError(
            f"{place(marks)} has a mark such as NA in place of a vertex's number. Fill it in, or "
            "delete the line."
        )
    numbers = {end for end in vertices if is_number(likeness(end))}
    refuse_lookalikes(sorted(numbers), likeness, f"vertices of {name}", "If not, rename one.")
    if numbers and (digits := {end for end in vertices - numbers if end.isdecimal()}):
        raise ValueError(
            f"{place(digits)} has a number in digits other than 0 to 9, such as full-width ones, "
            f"which would be a vertex of its own ({listing(sorted(digits))}). Write it in 0 to 9."
        )
    # A column with no number in it names another kind of vertex, as in a bipartite graph.
    words = vertices.difference(numbers, *(side for side in sides if side.isdisjoint(numbers)))
    if 0 < _NUMBERS_FOR_A_WORD * len(words) <= len(numbers):
        raise ValueError(
            f"{place(words)} has a word among numbered vertices ({listing(sorted(words))}). "
            "Correct it if it is a slip, begin the line with # if it is a header or a remark, or "
            "give it an unused number if it is a vertex."
        )


def _has_leading_column(top: list[str], name: str) -> bool:
    """Whether a header puts an index, an id or a weight before the two ends."""
    named = [at for at, cell in enumerate(top) if _COLUMN_NAME.fullmatch(cell)]
    if len(named) < 2 or named[0] == 0:
        return False
    if named[:2] != [1, 2]:
        raise ValueError(
            f"The columns {listing(top[at] for at in named[:2])} of {name} are named like the ends "
            "of an edge. If they are the ends, put them first; if not, rename them."
        )
    return True


def _check_lines(lines: list[Line], name: str) -> None:
    width = next((len(cells) for _, cells in lines if len(cells) > 1), None)
    if width is None or (len(lines) == 1 and _named_as_ends(lines[0][1])):
        raise ValueError(f"{name} holds no edges. Write two vertices on each line.")
    for number, cells in lines:
        if len(cells) not in (1, width) or not all(cells[:2]):
            raise ValueError(
                f"Line {number} of {name} is not an edge like those before it: each needs two "
                f"vertices first, and {width} cells in all. Begin a remark with #."
            )
    number, (first, *_) = lines[0]
    if _UNCLOSED.fullmatch(first):
        raise ValueError(
            f"Line {number} of {name} begins with the vertex {listing([first])}. Write an edge "
            "without brackets, and put a vertex such as (0, 1) in double quotes."
        )


def _suffix(path: str | PathLike[str]) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def _text_lines(path: str | PathLike[str], options: ReadOptions) -> Generator[Line, None, None]:
    with ExitStack() as opened:
        file = None if fspath(path) == "-" else Path(path)
        text = TextInput(file, options.encoding, False, False, opened)
        lines = (line for piece in iter(text.read, "") for line in piece.split("\n")[:-1])
        sep = options.sep
        for number, whole in enumerate(lines, 1):
            # NetworkX writes an edge's attributes after it, in braces.
            line = whole.partition(" {")[0].partition("\t{")[0].partition(" # ")[0].strip()
            # A spreadsheet's error, such as #N/A, begins like a remark.
            is_remark = line.startswith(_COMMENT) and not is_missing_mark(_GAP.split(line)[0])
            if is_remark or not line.strip(",;"):
                continue
            sep = sep or next((mark for mark in "\t;, " if mark in line), None)
            try:
                yield number, _cells(line, sep or " ", options)
            except csv.Error as error:
                raise ValueError(
                    f"The quotes on line {number} cannot be read ({error}). Close each vertex's "
                    "quotes, or pass --quote none."
                ) from None


def _cells(line: str, sep: str, options: ReadOptions) -> list[str]:
    if '"' in line and options.quote != "none":
        may_be_open = line.count('"') % 2 == 1
        cells = next(csv.reader([line], delimiter=sep, skipinitialspace=True, strict=may_be_open))
    elif sep == " " or (sep == "\t" and sep not in line):
        return line.split()
    else:
        cells = line.split(sep)
    return [cell.strip() for cell in cells]


def _named_as_ends(cells: list[str]) -> bool:
    return all(_COLUMN_NAME.fullmatch(cell) for cell in cells[:2])


def _has_header(lines: list[Line]) -> bool:
    """Words above a list of numbers are a header, and so are the usual names that never recur."""
    if len(lines) < 2:
        return False
    top, below = lines[0][1][:2], {cell for _, cells in lines[1:] for cell in cells[:2]}
    if not below.isdisjoint(top):
        return False
    if all(map(_INTEGER.fullmatch, below)):
        return not any(is_number(cell) or cell.isdecimal() for cell in top)
    return _named_as_ends(top)
