"""Some rows of an audit, with their columns sorted by role."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.tabular.cells import as_numbers, is_missing_mark, spell

# Pieces of this many losses keep the working arrays to some tens of megabytes.
_LOSSES_A_PIECE = 1 << 22
_ROWS_A_PIECE = 1 << 18


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Frames of one length. A role that is not used has no columns.

    ``where`` turns an entry of the frames' index into words for a message. In a long table,
    ``model`` and ``items`` name each row, and ``models`` holds the one column of values.
    ``ranks_by`` has each model's scores, if the audit is of scores. ``of_numbers`` has their
    losses on each claim about numbers, a line for each model.
    """

    models: pd.DataFrame
    truth: pd.DataFrame
    slices: pd.DataFrame
    group: pd.DataFrame
    model: pd.DataFrame
    items: pd.DataFrame
    judge: pd.DataFrame
    ranks_by: pd.DataFrame
    of_numbers: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    where: Callable[[int], str] = "position {}".format

    def __len__(self) -> int:
        return len(self.models)

    @property
    def frames(self) -> dict[str, pd.DataFrame]:
        return {role: each for role, each in vars(self).items() if isinstance(each, pd.DataFrame)}

    def place(self, row: Any) -> str:
        return self.where(int(self.models.index[row]))

    def take(self, rows: slice | NDArray[np.bool_]) -> "Batch":
        taken: dict[str, Any] = {role: frame.iloc[rows] for role, frame in self.frames.items()}
        taken["of_numbers"] = {name: lines[:, rows] for name, lines in self.of_numbers.items()}
        return replace(self, **taken)

    def pieces(self) -> Iterator["Batch"]:
        step = min(_ROWS_A_PIECE, max(_LOSSES_A_PIECE // self.models.shape[1], 1 << 14))
        for start in range(0, len(self), step):
            yield self if len(self) <= step else self.take(slice(start, start + step))

    def scores(
        self, allow_blank_rows: bool, limits: tuple[float, float] = (0, 1)
    ) -> NDArray[np.float64]:
        """The models' columns as numbers within the limits, one line each. Blank rows are NaN."""
        scores = np.stack([as_numbers(column) for _, column in self.models.items()])
        bad = ~((scores >= limits[0]) & (scores <= limits[1]))
        if bad.any() and allow_blank_rows:
            rows = np.flatnonzero(np.isnan(scores).all(axis=0))
            cells = self.models.iloc[rows].to_numpy(dtype=object)
            blank = [all(is_missing_mark(spell(cell)) for cell in row) for row in cells]
            bad[:, rows[np.array(blank, dtype=bool)]] = False
        if bad.any():
            row, model = np.argwhere(bad.T)[0]
            raise ValueError(self._bad_score(row, model, limits))
        return scores

    def _bad_score(self, row: int, model: int, limits: tuple[float, float]) -> str:
        name, text = self.models.columns[model], spell(self.models.iat[row, model])
        if is_missing_mark(text):
            return (
                f"Column {name!r} has no value (blank or NaN) at {self.place(row)}. Score a failed "
                "answer as wrong. To leave out rows that were never scored for any model, pass "
                "--skip-unlabelled (skip_unlabelled=True in Python)."
            )
        return (
            f"Column {name!r} holds {text[:60]!r} at {self.place(row)}, which is not a number from "
            f"{limits[0]:g} to {limits[1]:g}. Give the least and greatest possible values, never "
            "those seen, with --range LOW,HIGH (range= in Python)."
        )
