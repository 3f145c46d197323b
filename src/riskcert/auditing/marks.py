"""Marks such as NA in a column of labels that is read batch by batch.

Only a column's other labels tell whether a mark is one of them. Until those are known, an audit
holds the marked rows apart; a monitor and a judge count them, and stop if they were misread.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from riskcert.tabular.cells import is_missing_mark
from riskcert.tabular.labels import SKIP_REMEDY, describe_doubt, missing_marks
from riskcert.tabular.values import is_accepted


@dataclass(frozen=True, slots=True)
class Marks:
    """The marks of a column with the first place of each, in the order in which they came."""

    column: str = ""
    places: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        column: str,
        codes: NDArray[np.intp],
        spelled: Sequence[str],
        place: Callable[[Any], str],
        accept: Collection[str],
    ) -> Self:
        """Those of one batch. In a column that the user accepts, all that is written is a label."""
        places = {
            text: place(np.argmax(codes == code))
            for code, text in enumerate(() if is_accepted(column, accept) else spelled)
            if text.strip() and is_missing_mark(text)
        }
        return cls(column, places)

    def then(self, later: "Marks") -> "Marks":
        new = {mark: place for mark, place in later.places.items() if mark not in self.places}
        return Marks(self.column or later.column, {**self.places, **new})

    def missing(
        self, labels: Iterable[str], *, skip: bool, remedy: str = SKIP_REMEDY
    ) -> tuple[set[str], set[str]]:
        """The marks that mean no label among these labels, and those of them in doubt.

        One in doubt is refused, unless rows with no label are to be skipped.
        """
        missing, doubtful = missing_marks([*labels, *self.places] if self.places else ())
        if doubtful and not skip:
            mark = min(doubtful)
            raise ValueError(describe_doubt(mark, self.column, self.places[mark], remedy))
        return missing, doubtful
