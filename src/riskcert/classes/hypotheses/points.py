"""Which column of a finite class a point means: the one at that position, or with that name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from riskcert.classes.hypotheses.samples import point_positions, unmasked

_WRITTEN_INTEGER = re.compile(r"\s*([-+]?\d{1,18})(\.0*)?\s*")
_REPEATED = -1


class Position(int):
    """A column position that cannot be taken for a name. Witnesses and adversaries give these."""

    __slots__ = ()


@dataclass(frozen=True, eq=False)
class PointIndex:
    """Finds columns. With no ``by``, a whole number is a position and anything else a name."""

    names: Sequence[Any]
    by: Literal["name", "position"] | None = None

    def position(self, x: Any) -> Position:
        """The column of one point."""
        if isinstance(x, np.ndarray) and x.shape == (1,):
            x = x[0]
        if not isinstance(x, Position) and self._reads_names(isinstance(x, Integral)):
            return Position(self._look_up(x))
        if not isinstance(x, Integral) or not 0 <= int(x) < len(self.names):
            raise ValueError(
                f"A point is a column position from 0 to {len(self.names) - 1}, got {x!r}."
            )
        return Position(x)

    def positions(self, X: Any) -> NDArray[np.intp]:
        """The columns of a sample of points. Repeats are welcome."""
        if isinstance(X, list | tuple) and all(isinstance(x, Position) for x in X):
            return point_positions(X, len(self.names))
        values = np.asarray(unmasked(X), dtype=None if hasattr(X, "dtype") else object)
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        whole = values.ndim == 1 and values.dtype.kind in "iu"
        if values.dtype == object and values.ndim == 1:
            whole = all(isinstance(x, Integral) for x in values)
        if not values.ndim or not self._reads_names(whole):
            return point_positions(X, len(self.names))
        return np.array([self._look_up(x) for x in values.tolist()], np.intp)

    def point(self, position: int) -> Any:
        """The column as a user of this class would write it."""
        return self.names[position] if self.by == "name" else Position(position)

    def _reads_names(self, whole: bool) -> bool:
        if self.by is not None:
            return self.by == "name"
        if whole and self._clash is not None:
            raise ValueError(
                f"The points of this class are named by whole numbers, and the one named "
                f"{self.names[self._clash]} is at position {self._clash}, so a number could mean "
                "either. Say which: use F.by_name() or F.by_position() in place of the FiniteClass "
                "F. For positions in a frame, pass frame.to_numpy()."
            )
        return not whole and self.names != range(len(self.names))

    @cached_property
    def _clash(self) -> int | None:
        """The first point whose name could be taken for another position."""
        if self.names == range(len(self.names)):
            return None
        numbers = [_whole_number(name) for name in self.names]
        # The 1.0 of a grid 0.0, 0.1, ..., 1.0 is not a name that anyone writes as an integer.
        if None in numbers:
            numbers = [int(name) if isinstance(name, Integral) else None for name in self.names]
        return next((at for at, number in enumerate(numbers) if number not in (None, at)), None)

    @cached_property
    def _columns(self) -> dict[Any, int]:
        columns: dict[Any, int] = {}
        for at, name in enumerate(map(_hashable, self.names)):
            columns[name] = _REPEATED if name in columns else at
        # A file gives the name 7 as text.
        written: dict[Any, int] = {}
        for name, at in columns.items():
            if isinstance(name, str) and (number := _whole_number(name)) is not None:
                written[number] = _REPEATED if number in written else at
        return written | columns

    def _look_up(self, x: Any) -> int:
        column = self._columns.get(_hashable(x))
        if column is None:
            shown = ", ".join(map(repr, self.names[:3])) + ", ..." * (len(self.names) > 3)
            raise ValueError(f"The class has no point named {x!r}. Its points are {shown}.")
        if column == _REPEATED:
            raise ValueError(f"Several points are named {x!r}; rename them, or use by_position().")
        return column


def _whole_number(name: Any) -> int | None:
    if isinstance(name, str):
        written = _WRITTEN_INTEGER.fullmatch(name)
        return int(written[1]) if written else None
    whole = isinstance(name, Integral) or (isinstance(name, Real) and float(name).is_integer())
    return int(name) if whole else None


def _hashable(x: Any) -> Any:
    x = x.tolist() if isinstance(x, np.ndarray) else x
    return tuple(map(_hashable, x)) if isinstance(x, list) else x
