"""Which rows of a log can be counted, while some of their labels are still to come."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

# Keeps the state small. A label that turns up for an older skipped row is an edit of the log.
_MOST_REMEMBERED = 10_000


@dataclass(kw_only=True)
class Queue:
    """Sorts the rows of a log, batch by batch, into counted, skipped, pending and waiting.

    Attributes
    ----------
    in_order
        Keep the counted rows at the front of the log, so that a later run can resume after them.
        Labelled rows then wait behind a blank one, unless ``skip`` gives it up for good.
    skipped
        The positions of the latest rows given up, which stay out even if their labels come.
    settled
        In order: every row before this position was counted or skipped.
    """

    in_order: bool
    skip: bool
    skipped: list[int] = field(default_factory=list)
    read: int = 0
    counted: int = 0
    settled: int = 0
    waiting: int = 0

    def admit(self, labelled: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Take the next rows, and tell which of them to count."""
        positions = np.arange(self.read, self.read + len(labelled))
        admitted = self._next_in_line(labelled, positions) if self.in_order else labelled
        self.read += len(labelled)
        self.counted += int(admitted.sum())
        return admitted

    @property
    def pending(self) -> int:
        return self.read - self.counted - self.given_up - self.waiting

    @property
    def given_up(self) -> int:
        return self.settled - self.counted if self.in_order else 0

    def _next_in_line(
        self, labelled: NDArray[np.bool_], positions: NDArray[np.int64]
    ) -> NDArray[np.bool_]:
        last_skipped = max(self.skipped, default=-1)
        admitted = labelled = labelled & ~np.isin(positions, self.skipped)
        if not self.skip:
            was_blocked = self.read > max(self.settled, last_skipped + 1)
            blocked = np.logical_or.accumulate(~labelled & (positions > last_skipped))
            admitted = labelled & ~(blocked | was_blocked)
        self.waiting += int(labelled.sum() - admitted.sum())
        # Blank rows after the last labelled one hold nothing up, so they stay pending.
        if len(taken := positions[admitted]):
            passed = np.arange(max(self.settled, last_skipped + 1), taken[-1])
            self.skipped = [*self.skipped, *passed[~np.isin(passed, taken)].tolist()]
            del self.skipped[:-_MOST_REMEMBERED]
            self.settled = int(taken[-1]) + 1
        return admitted
