"""What an infinite class must offer for SOA, the adversary and online compression to run on it."""

from abc import abstractmethod
from decimal import Decimal
from numbers import Real
from typing import Any, Protocol

import numpy as np

from riskcert.classes.hypotheses.infinite import InfiniteClass
from riskcert.classes.hypotheses.samples import is_missing


class Part(Protocol):
    """The members that agree with some examples. It is never empty, and never changes."""

    @property
    def dimension(self) -> int:
        """The Littlestone dimension of these members."""

    def having(self, x: Any, label: int) -> "Part | None":
        """Those that give the point this label, 0 or 1; None if there are none."""

    def hardest_point(self) -> Any:
        """A point at which either label lowers a positive dimension by at most one."""


class LittlestoneClass(InfiniteClass):
    """An infinite class with a finite Littlestone dimension.

    A subclass states ``vc`` and ``littlestone``, and gives all its members as a `Part`.
    """

    @abstractmethod
    def whole(self) -> Part:
        """All the members."""

    def read(self, x: Any) -> Any:
        """Check a point, and give it in the one form that a `Part` receives.

        By default lists and arrays become tuples, and one that holds a single value becomes that.
        """
        point = _plain(x)
        while isinstance(point, tuple) and len(point) == 1:
            point = point[0]
        return point

    def order(self, x: Any) -> Any:
        """The sort key of a point that has been read. Online compression needs a fixed order."""
        return _sort_key(x)


def _plain(x: Any) -> Any:
    if isinstance(x, np.ndarray | np.generic):
        # As Python values, NumPy's dates are numbers or dates according to their unit.
        if x.dtype.kind in "mM":
            raise ValueError(f"Give a date as text or as a Python date, not as {x.dtype}.")
        x = x.tolist()
    if isinstance(x, list | tuple):
        return tuple(map(_plain, x))
    point = frozenset(x) if isinstance(x, set) else x
    if point.__hash__ is None or is_missing(point):
        raise ValueError(f"A point must be a hashable value that is not missing, got {x!r:.60}.")
    return point


def _sort_key(x: Any) -> tuple[str, Any]:
    """Kinds of value are sorted apart, so that a domain may mix them."""
    if isinstance(x, tuple):
        return "tuple", tuple(map(_sort_key, x))
    if isinstance(x, frozenset):
        return "set", tuple(sorted(map(_sort_key, x)))
    return "number" if isinstance(x, Real | Decimal) else type(x).__name__, x
