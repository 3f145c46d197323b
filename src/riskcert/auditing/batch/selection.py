"""``--where COLUMN=VALUE``: audit only some of a table's rows."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.files.stream import TableStream
from riskcert.tabular.frames import listing
from riskcert.tabular.values import as_number, read_values, value_of

_MOST_LISTED = 100


class Selection:
    """A row is kept if it has, in every column that is named, one of the values named for it."""

    def __init__(self, conditions: Sequence[str], table: TableStream) -> None:
        self._wanted: dict[str, list[str]] = {}
        for text in conditions:
            # Both a name and a value may hold an equals sign.
            cuts = [place for place, character in enumerate(text) if character == "="]
            if not cuts:
                raise ValueError(f"--where takes COLUMN=VALUE, got {text!r}.")
            cut = next((place for place in cuts if text[:place] in table.columns), cuts[0])
            (name,) = table.find([text[:cut]])
            self._wanted.setdefault(name, []).append(value_of(text[cut + 1 :]))
        self._kept = self._rows = 0

    @property
    def columns(self) -> list[str]:
        return list(self._wanted)

    @property
    def left_out(self) -> int:
        return self._rows - self._kept

    def allows(self, cells: Mapping[str, str]) -> bool:
        """Whether a row with these cells may be kept, whatever its others are."""
        named = self._wanted.keys() & cells.keys()
        return all(value_of(cells[name]) in self._wanted[name] for name in named)

    def keeps(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        keep = np.ones(len(frame), dtype=bool)
        for name, wanted in self._wanted.items():
            codes, values = read_values(frame[name])
            keep &= np.array([value in wanted for value in values])[codes]
        return keep

    def apply(self, frames: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        self._kept = self._rows = 0
        seen: dict[str, set[str]] = {name: set() for name in self._wanted}
        for frame in frames:
            keep = self.keeps(frame)
            for name, wanted in self._wanted.items():
                _, values = read_values(frame[name])
                _check_spelling(name, wanted, values)
                seen[name].update(set(wanted).intersection(values))
                seen[name].update(values[: max(_MOST_LISTED - len(seen[name]), 0)])
            self._rows, self._kept = self._rows + len(frame), self._kept + int(keep.sum())
            if keep.any():
                yield frame if keep.all() else frame[keep]
        for name, wanted in self._wanted.items():
            if absent := [value for value in wanted if value not in seen[name]]:
                raise ValueError(
                    f"No row has {listing(absent)} in column {name!r}, whose values are "
                    f"{listing(sorted(seen[name]))}."
                )
        if not self._kept:
            raise ValueError("No row meets all the conditions of --where.")

    def notes(self) -> list[str]:
        conditions = " and ".join(
            f"{name} is {' or '.join(map(repr, values))}" for name, values in self._wanted.items()
        )
        sentence = (
            f"The claims are only about rows where {conditions}: {self._kept:,} of the table's "
            f"{self._rows:,}."
        )
        return [sentence] if conditions else []


def _check_spelling(column: str, wanted: list[str], values: list[str]) -> None:
    numbers = {as_number(value): value for value in wanted}
    for value in values:
        if value not in wanted and as_number(value) in numbers:
            raise ValueError(
                f"Column {column!r} has {value!r}, and --where asks for "
                f"{numbers[as_number(value)]!r}. Give the value as the table spells it; if the "
                "table spells it in two ways, give both."
            )
