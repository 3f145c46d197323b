"""Excerpts of a long table that are enough to check it, in memory that does not grow.

The first rows show subjects whose rows lie near each other. For the others, some values of each
column that could be an id are followed through the whole table. Which rows are kept depends on
their positions and values alone, never on where batches are cut.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from riskcert.tabular.cells import arrow_text, as_numbers, null_unless
from riskcert.tabular.checks.coding import Coding
from riskcert.tabular.checks.findings import Excerpt, Screening, check_subjects
from riskcert.tabular.names import is_subject_name

if TYPE_CHECKING:
    from riskcert.tabular.reading import TableStream

_FIRST_ROWS, _FEWEST_FIRST_ROWS, _FIRST_CELLS = 20_000, 2_000, 2_000_000
_MOST_WATCHED, _MOST_FOLLOWED, _MOST_BESIDE = 200, 4, 8
_MOST_KEPT = 40_000
_MANY_VALUES, _LONGEST_ID = 200, 100
# The values to follow come from these rows, which thin out so that all of a sorted table has a say.
_SOURCES = np.unique(np.geomspace(500, 1e10, 7_000).astype(np.int64))


class _Follower:
    """The rows whose value in one column has been met at one of the source positions."""

    def __init__(self, name: str) -> None:
        self.name, self.room = name, _MOST_KEPT
        self.parts: list[pd.DataFrame] = []
        self._values: list[pa.Array] = []
        self._since = np.empty(0, dtype=np.int64)

    def add(self, frame: pd.DataFrame, columns: list[str]) -> None:
        cells, start = _comparable(frame[self.name]), frame.index[0]
        positions = _SOURCES[slice(*_SOURCES.searchsorted([start, start + len(frame)]))]
        self._values.append(cells.take(positions - start))
        self._since = np.append(self._since, positions)
        values = pa.concat_arrays([each.cast(cells.type) for each in self._values])
        self._values = [values]
        found = pc.index_in(cells, values, skip_nulls=True)
        rows = np.flatnonzero(found.is_valid().to_numpy(zero_copy_only=False))
        rows = rows[start + rows >= self._since[found.drop_null().to_numpy()]][: self.room]
        self.parts.append(frame[columns].take(rows))
        self.room -= len(rows)


def _comparable(column: pd.Series) -> pa.Array:
    """The cells in a type that Arrow can look up, with nulls for blanks."""
    if column.dtype.kind == "f":
        return pa.array(as_numbers(column), from_pandas=True)
    if column.dtype.kind == "i":
        return pa.array(column.astype("Int64"))
    text = arrow_text(column if column.dtype == object else column.astype("string[pyarrow]"))
    return null_unless(pc.not_equal(text, ""), text)


class Watch:
    """Keeps excerpts of the frames that pass, each with the ``kept`` columns.

    Those hold the outcome and the group, and are not themselves looked at, though some of them may
    be ``followed``. An excerpt is indexed by the positions of its rows among those that passed.
    """

    def __init__(
        self, kept: Iterable[str], followed: Iterable[str] = (), ignored: Iterable[str] = ()
    ) -> None:
        self._kept, self._followed = list(dict.fromkeys(kept)), list(followed)
        self._ignored, self._rows = [name for name in ignored if name not in self._kept], 0
        self._waiting: list[pd.DataFrame] = []
        self._first: pd.DataFrame | None = None
        self._followers: list[_Follower] = []
        self._beside: list[str] = []

    def read(
        self,
        table: "TableStream",
        needed: Sequence[str],
        again: "Callable[[], TableStream] | None" = None,
        select: Callable[[Iterator[pd.DataFrame]], Iterator[pd.DataFrame]] = iter,
    ) -> Iterator[pd.DataFrame]:
        """Yield the table's batches, or the rows that ``select`` leaves, with the needed columns.

        Where columns are stored apart, ``again`` opens the table for a look at its first rows, so
        that most of the others need not be read.
        """
        taken = set(table.find(needed))
        others = [name for name in table.plain_columns if name not in taken]
        others = sorted(others, key=lambda name: not is_subject_name(name))[:_MOST_WATCHED]
        if again is not None and others:
            with again() as start:
                for frame in select(start.batches(needed, as_written=others)):
                    self.add(frame)
                    if self._first is not None:
                        self._followers = [_Follower(each.name) for each in self._followers]
                        others = [name for name in others if name in self._columns]
                        break
            self._waiting, self._rows = [], 0
        for frame in select(table.batches(needed, as_written=others)):
            self.add(frame)
            yield frame

    def add(self, frame: pd.DataFrame) -> None:
        if not len(frame) or (self._first is not None and not self._followers):
            return
        rows = pd.RangeIndex(self._rows, self._rows + len(frame))
        frame, self._rows = frame.drop(columns=self._ignored).set_axis(rows), rows.stop
        frames = [frame]
        if self._first is None:
            self._waiting.append(frame)
            count = int(np.clip(_FIRST_CELLS // frame.shape[1], _FEWEST_FIRST_ROWS, _FIRST_ROWS))
            if frame.index[-1] < count:
                return
            frames, self._waiting = self._waiting, []
            self._settle(pd.concat([each.loc[: count - 1] for each in frames]).copy())
        for follower in self._followers:
            for each in frames:
                if follower.room:
                    follower.add(each, self._columns)

    def excerpts(self) -> Iterator[tuple[pd.DataFrame, list[str] | None]]:
        """Each excerpt, with the columns that it was kept for; None for all of them."""
        if self._first is not None or self._waiting:
            yield pd.concat(self._waiting) if self._first is None else self._first, None
        for follower in self._followers:
            yield pd.concat(follower.parts), [follower.name]

    def screen(
        self,
        outcome: Callable[[pd.DataFrame], Any],
        group: str | None = None,
        accept: Collection[str] = (),
    ) -> Screening:
        """Check the table, given how to get an excerpt's labels."""
        found = check_subjects(self.judged_by(outcome, lambda rows: rows.get(group)), accept)
        found.accept_the_rest(accept)
        return found

    def judged_by(
        self,
        labels: Callable[[pd.DataFrame], Any],
        groups: Callable[[pd.DataFrame], Any],
        losses: Callable[[pd.DataFrame], Any] = lambda rows: None,
    ) -> Iterator[Excerpt]:
        for frame, only in self.excerpts():
            if len(frame) and not set(only or ()) & set(self._kept):
                yield Excerpt(
                    frame.drop(columns=self._kept),
                    labels(frame),
                    groups(frame),
                    only,
                    losses(frame),
                )

    @property
    def _columns(self) -> list[str]:
        followed = [follower.name for follower in self._followers]
        return list(dict.fromkeys([*self._kept, *followed, *self._beside])) if followed else []

    def _settle(self, first: pd.DataFrame) -> None:
        self._first, ids = first, []
        for name in first.columns.drop(self._kept)[:_MOST_WATCHED]:
            coding = Coding.of(first[name])
            if coding.count < _MANY_VALUES and not is_subject_name(name):
                self._beside.append(name)
            elif (
                coding.kind not in ("fraction", "date")
                and np.median([len(str(cell)) for cell in first[name][:100]]) <= _LONGEST_ID
            ):
                ids.append((not is_subject_name(name), -coding.count, name))
        del self._beside[_MOST_BESIDE:]
        # Subjects in no order repeat a little in the first rows, and in order of visit not at all.
        unique = [entry for entry in sorted(ids) if -entry[1] == len(first)]
        repeating = [entry for entry in sorted(ids) if entry not in unique]
        names = [name for *_, name in unique[:_MOST_FOLLOWED] + repeating[:_MOST_FOLLOWED]]
        self._followers = list(map(_Follower, names + self._followed * bool(self._beside)))
