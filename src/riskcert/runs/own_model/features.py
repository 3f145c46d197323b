"""Which columns of a table go to which input of a model. Only names and sizes decide."""

import re
from collections.abc import Sequence
from itertools import islice

from riskcert.tabular.files.layout import is_unnamed
from riskcert.tabular.files.stream import TableStream
from riskcert.tabular.frames import check_distinct, fold_name, listing

_NAME_THEM = "Name the columns that it takes, in its order, with --feature."


def by_name(names: Sequence[str | None], table: TableStream) -> list[str | None]:
    """The column of each input's name, or None. Exporters write _ for odd characters."""
    found: list[str | None] = []
    for name in names:
        matches = (
            [column for column in table.columns if name and reading(column) == reading(name)]
            for reading in (str, fold_name, _as_exported)
        )
        found.append(next((each[0] for each in matches if len(each) == 1), None))
    return found


def assign(
    model: str,
    names: Sequence[str | None],
    widths: Sequence[int | None],
    table: TableStream,
    given: Sequence[str],
    never: Sequence[str],
    perhaps: Sequence[str],
) -> list[list[str]]:
    """The columns of each input.

    A lone input without a column of its name takes the table's columns in order, but for those
    that are ``never`` features and, if that leaves too many, those that ``perhaps`` are none.
    """
    named = by_name(names, table)
    if given:
        return _as_given(model, widths, named, table.find(given))
    if None not in named and (len(names) > 1 or widths[0] == 1):
        check_distinct(map(str, named), f"The list of the inputs of {model}")
        return [[str(column)] for column in named]
    if len(names) > 1:
        absent = [name for name, column in zip(names, named, strict=True) if column is None]
        raise ValueError(
            f"{table.name} has no column for these inputs of {model}: {listing(absent)}. Its "
            f"columns are {listing(table.columns, 20)}. {_NAME_THEM}"
        )
    free = [name for name in table.columns if name not in never and not is_unnamed(name)]
    for columns in (free, [name for name in free if name not in perhaps]):
        if len(columns) == widths[0]:
            return [columns]
    count = "any number of" if widths[0] is None else f"{widths[0]:,}"
    raise ValueError(
        f"{model} takes {count} unnamed columns, and {table.name} has {len(free):,} that could be "
        f"meant: {listing(free, 20)}. {_NAME_THEM}"
    )


def _as_given(
    model: str, widths: Sequence[int | None], named: list[str | None], columns: list[str]
) -> list[list[str]]:
    check_distinct(columns, "--feature")
    if len(widths) > 1 and len(columns) == len(widths):
        for own, column in zip(named, columns, strict=True):
            if own in columns and own != column:
                raise ValueError(
                    f"--feature would give column {column!r} to the input {own!r} of {model}. "
                    "Leave the option out, as columns are matched by name, or follow the model's "
                    "order."
                )
    if len(widths) == 1 and widths[0] is None:
        return [columns]
    # One column of vectors may fill a wide input.
    sizes = [1] * len(widths) if len(columns) == len(widths) else [width or 1 for width in widths]
    if sum(sizes) != len(columns):
        raise ValueError(
            f"{model} takes {sum(sizes):,} columns, not {len(columns):,}. {_NAME_THEM}"
        )
    rest = iter(columns)
    return [list(islice(rest, size)) for size in sizes]


def _as_exported(name: str) -> str:
    return re.sub(r"[\W_]+", "_", fold_name(name)).strip("_")
