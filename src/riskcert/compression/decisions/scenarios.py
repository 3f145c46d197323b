"""Scenarios in the container that the user chose."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Positions = NDArray[np.intp]


class Scenarios:
    """An array, a frame or a list with one scenario in each place."""

    def __init__(self, given: Any) -> None:
        is_listed = isinstance(given, Sequence) and not isinstance(given, str | bytes)
        if not is_listed and not len(getattr(given, "shape", ())):
            raise ValueError(
                "scenarios must be an array or a frame with a row for each scenario, or a list "
                f"with an entry for each; got {type(given).__name__}. Make columns into a frame, "
                "and a generator into a list."
            )
        if isinstance(given, tuple) and given and all(np.ndim(part) for part in given):
            raise ValueError(
                f"scenarios is a tuple of {len(given)} arrays. If each is one scenario, pass a "
                "list. If each is a part of every scenario, pass list(zip(*scenarios))."
            )
        self.count = len(given) if is_listed else given.shape[0]
        if not self.count:
            raise ValueError("There are no scenarios.")
        self._given, self._is_listed = given.tocsr() if sparse.issparse(given) else given, is_listed

    def take(self, positions: Positions) -> Any:
        """A copy, so that nothing done to it changes a later round."""
        if self._is_listed:
            return [deepcopy(self._given[position]) for position in positions.tolist()]
        if not hasattr(self._given, "iloc"):
            return deepcopy(self._given[positions])
        part = self._given.iloc[positions].copy()
        # A decision may not depend on where a scenario stood.
        if part.index.name is None and part.index.dtype.kind in "iu":
            part = part.reset_index(drop=True)
        if part.ndim == 1:
            return part.map(deepcopy) if part.dtype == object else part
        # A frame's copy shares the arrays and lists in its cells.
        for column in np.flatnonzero(part.dtypes == "object").tolist():
            part.isetitem(column, part.iloc[:, column].map(deepcopy).astype(object))
        return part
