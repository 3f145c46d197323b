"""A table with a model's answers as further columns, which an audit reads like any other."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from riskcert.auditing.batch.selection import Selection
from riskcert.auditing.matching import MOST_LABELS
from riskcert.auditing.own_model.answering import Answering
from riskcert.runs.own_model.cells import Cells
from riskcert.tabular.files.source import Source
from riskcert.tabular.files.stream import TableStream
from riskcert.tabular.values import read_values


class AnsweredTable(TableStream):
    """``added`` names the column of each role. Rows that ``selection`` leaves out are not run."""

    def __init__(
        self,
        table: TableStream,
        answering: Answering,
        features: Sequence[Sequence[str]],
        added: Mapping[str, str],
        selection: Selection,
        truth: str,
    ) -> None:
        if taken := set(added.values()).intersection(table.columns):
            raise ValueError(f"{table.name} has a column named {min(taken)!r}; rename it.")
        super().__init__([*table.columns, *added.values()])
        self.name, self.plain_columns = table.name, table.plain_columns
        self._table, self._answering, self._features = table, answering, features
        self._added, self._selection, self._truth = added, selection, truth
        self.cells = Cells(answering.name, table.where)

    @property
    def source(self) -> Source:
        return self._table.source

    def where(self, position: int) -> str:
        return self._table.where(position)

    def _read(self, columns: list[str]) -> Iterator[pa.Table]:
        raise NotImplementedError("The table's own stream reads it, in batches_and_copies.")

    def _facts(self) -> dict[str, Any]:
        return self.source.to_dict()

    def batches_and_copies(
        self, columns: Sequence[str], copied: Sequence[str]
    ) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        model: Any = self._answering.model
        own = [name for name in columns if name not in self._added.values()]
        own += [name for each in [*self._features, self._selection.columns] for name in each]
        true: set[str] = set()
        for frame, copies in self._table.batches_and_copies(own, copied):
            rows, answers = frame[self._selection.keeps(frame)], {}
            if len(true) <= MOST_LABELS:
                true.update(read_values(rows[self._truth])[1])
            if len(rows):
                by_input = [[rows[name] for name in each] for each in self._features]
                answers = self._answering.answer(model.inputs(by_input, self.cells), len(rows))
            for role, name in self._added.items():
                found = pd.Series(answers.get(role, ()), rows.index)
                # Beside the blanks of other rows, integers would turn into floats.
                found = found if found.dtype.kind == "f" else found.astype(object)
                frame = pd.concat([frame, found.reindex(frame.index).rename(name)], axis="columns")
            yield frame[list(dict.fromkeys(columns))], copies
        self._answering.check_labels(true)
