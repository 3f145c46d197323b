"""Frames as a table file, written batch by batch and put in place whole."""

import gzip
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from os import PathLike, fspath
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from riskcert._util.atomic import replacing
from riskcert.tabular.cells import spell, spellings
from riskcert.tabular.reading import JSON_LINES_SUFFIXES, PARQUET_SUFFIXES, WORKBOOK_SUFFIXES

Writer = Callable[[Iterable[pd.DataFrame], IO[bytes]], None]

_FORMULA_START = r"^([\t\r]|\s*[-+=@])"
_SIGNED_NUMBER = r"^\s*[-+]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?\s*$"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"


def write_table(
    frames: pd.DataFrame | Iterable[pd.DataFrame], path: str | PathLike[str] | None = None
) -> int:
    """Write frames with the same columns as one table, and give the number of rows.

    The file's ending picks CSV, TSV, JSON Lines or Parquet; None or ``-`` is CSV on standard
    output. If anything fails, an existing file is left as it was. In CSV and TSV, text that a
    spreadsheet would run as a formula gets a leading apostrophe; numbers such as -1 do not.
    """
    rows = 0

    def counted() -> Iterator[pd.DataFrame]:
        nonlocal rows
        for frame in [frames] if isinstance(frames, pd.DataFrame) else frames:
            rows += len(frame)
            yield frame

    if path is None or fspath(path) == "-":
        _print_csv(counted())
        return rows
    write = _choose_writer(Path(path))
    with ExitStack() as stack:
        file: Any = stack.enter_context(replacing(Path(path)))
        if Path(path).suffix.lower() == ".gz":
            file = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        write(counted(), file)
    return rows


def _print_csv(frames: Iterable[pd.DataFrame]) -> None:
    """A pipe or a file gets UTF-8 whatever the locale, since an escape would change a label."""
    terminal = sys.stdout.isatty()
    for text in _delimited(frames, ",", terminal):
        if terminal or not hasattr(sys.stdout, "buffer"):
            sys.stdout.write(text)
        else:
            sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()


def _choose_writer(path: Path) -> Writer:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (*WORKBOOK_SUFFIXES, ".json"):
        raise ValueError(
            f"Cannot write {path.name}: end its name in .csv, .tsv, .jsonl or .parquet."
        )
    if suffix in PARQUET_SUFFIXES:
        return _write_parquet
    if suffix in JSON_LINES_SUFFIXES:
        return lambda frames, file: file.writelines(map(str.encode, map(_json_lines, frames)))
    sep = "\t" if suffix == ".tsv" else ","
    return lambda frames, file: file.writelines(map(str.encode, _delimited(frames, sep, False)))


def _write_parquet(frames: Iterable[pd.DataFrame], file: IO[bytes]) -> None:
    import pyarrow.parquet as pq

    with ExitStack() as stack:
        writer = None
        for frame in frames:
            if writer is None:
                kinds = {name: _roomy_type(column) for name, column in frame.items()}
                untyped = [name for name, kind in kinds.items() if kind is None]
                schema = pa.schema(
                    (name, pa.string() if kind is None else kind) for name, kind in kinds.items()
                )
                writer = stack.enter_context(pq.ParquetWriter(file, schema))
            texts = {name: frame[name].map(spell, na_action="ignore") for name in untyped}
            table = pa.Table.from_pandas(frame.assign(**texts), preserve_index=False)
            writer.write_table(table.cast(schema))


def _roomy_type(first: pd.Series) -> pa.DataType | None:
    """A type that later batches fit too. None if the cells show none, as blanks and maps do."""
    try:
        kind = pa.array(first).type
    except pa.ArrowException:
        return None
    if pa.types.is_decimal(kind):
        return pa.decimal128(38, kind.scale) if kind.precision <= 38 else kind
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), kind.value_type, kind.ordered)
    return None if kind == pa.null() else kind


def print_json_list(frames: Iterable[pd.DataFrame]) -> None:
    """Print all the rows as one list of objects, a batch at a time."""
    opening = "["
    for frame in frames:
        print(opening, json.dumps(_records(frame), default=_as_text)[1:-1], sep="", end="")
        opening = ","
    print("]")


def _json_lines(frame: pd.DataFrame) -> str:
    encode = json.JSONEncoder(ensure_ascii=False, default=_as_text).encode
    return "".join(f"{encode(row)}\n" for row in _records(frame))


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """JSON has no infinity, so that is null, like a blank."""
    # Not pandas' to_json, which rounds floats: a score must stay on its side of a threshold.
    is_value = frame.notna() & ~frame.isin([np.inf, -np.inf])
    return frame.astype(object).where(is_value, None).to_dict("records")


def _as_text(cell: object) -> str:
    return cell.isoformat() if hasattr(cell, "isoformat") else spell(cell)


def _delimited(frames: Iterable[pd.DataFrame], sep: str, terminal: bool) -> Iterator[str]:
    for number, frame in enumerate(frames):
        if not number:
            yield sep.join(_as_fields(frame.columns.astype(str), sep, terminal).to_pylist()) + "\n"
        fields = [_as_fields(column, sep, terminal) for _, column in frame.items()]
        lines = pc.binary_join_element_wise(*fields, sep)
        # An empty line would not be read back as a row.
        lines = pc.if_else(pc.equal(lines, ""), '""', lines)
        yield "\n".join([*lines.to_pylist(), ""])


def _as_fields(column: Any, sep: str, terminal: bool) -> pa.Array:
    if column.dtype.kind in "iuf":
        return pa.array(column, from_pandas=True).cast(pa.string()).fill_null("")
    codes, spelled = spellings(column)
    text = pa.array(spelled, pa.string())
    if terminal:
        text = pc.replace_substring_regex(text, _CONTROL, "\N{REPLACEMENT CHARACTER}")
    formula = pc.and_not(
        pc.match_substring_regex(text, _FORMULA_START),
        pc.match_substring_regex(text, _SIGNED_NUMBER),
    )
    text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    # Semicolons and tabs too, since a spreadsheet may split at them whatever the file's ending.
    needs_quotes = pc.match_substring_regex(text, f'[{sep};\t"\r\n]')
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(needs_quotes, quoted, text).take(np.asarray(codes))
