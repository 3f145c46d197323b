"""Find the rows at which some window's mean risk may be provably above a limit.

Solving every window's bound after every row would take thousands of operations a row. Two cheap
tests that can only err towards "maybe" leave a few candidates, and the bound itself decides.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from riskcert import bounds
from riskcert.auditing.monitor.windows import SPACING, STEPS_PER_LOSS, expiry

_ETAS = np.array(bounds.DEFAULT_ETAS)
# In nats; far more than the screens' rounding error.
_SLACK = 1e-3
_BLOCKS_AT_ONCE = 64


@dataclass(frozen=True, slots=True)
class Stretch:
    """New rows after the first ``n``, whose losses summed to ``steps``.

    ``sums[i]`` is the sum of the first i new losses, and ``marks`` gives the sum of the stream
    at each earlier restart.
    """

    n: int
    steps: int
    sums: NDArray[np.int64]
    marks: Mapping[int, int]

    @property
    def end(self) -> int:
        return self.n + len(self.sums) - 1

    def steps_at(self, row: int) -> int:
        """The stream's sum at a new row or an earlier restart."""
        return self.marks[row] if row < self.n else self.steps + int(self.sums[row - self.n])

    def mirrored(self) -> "Stretch":
        """The same rows, with one minus each loss."""
        marks = {row: row * STEPS_PER_LOSS - steps for row, steps in self.marks.items()}
        sums = np.arange(len(self.sums)) * STEPS_PER_LOSS - self.sums
        return Stretch(self.n, self.n * STEPS_PER_LOSS - self.steps, sums, marks)


class Screen:
    """The wealth of betting against the limit, in floats, for every restart of a stretch."""

    def __init__(self, stretch: Stretch, limit: float, delta: float) -> None:
        # One minus a tiny limit is rounded to 1.
        self.first, self.last, self.limit = stretch.n, stretch.end, min(limit, math.nextafter(1, 0))
        self.sums = stretch.sums / STEPS_PER_LOSS
        fresh = np.arange((self.first // SPACING + 1) * SPACING, self.last, SPACING)
        self.starts = np.concatenate([list(stretch.marks), fresh])
        earlier = [(stretch.steps - mark) / STEPS_PER_LOSS for mark in stretch.marks.values()]
        self.offsets = np.concatenate([earlier, -self.sums[fresh - self.first]])
        restart = self.starts / SPACING
        self.goals = np.log(2 * (restart + 1) * (restart + 2)) - math.log(delta) - _SLACK

    def suspects(self) -> Iterator[tuple[int, int]]:
        """The (end, start) of every window that may prove the limit broken, in order."""
        restarts, blocks = self._doubtful_blocks()
        groups = blocks // _BLOCKS_AT_ONCE
        for group in np.unique(groups):
            chosen = groups == group
            yield from self._doubtful_rows(restarts[chosen], blocks[chosen])

    def _totals(self, restarts: NDArray[np.intp], rows: NDArray[np.int64]) -> NDArray[np.float64]:
        return self.offsets[restarts] + self.sums[rows - self.first]

    def _doubtful_blocks(self) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
        """Pair restarts with the blocks of `SPACING` rows in which they might reach their goal.

        Wealth peaks if a block's losses all come first, and no mixture beats the best single
        bet, whose log wealth is a relative entropy.
        """
        ends = np.where(self.starts == 0, self.last, np.minimum(expiry(self.starts), self.last))
        opening = np.maximum(self.starts, self.first) // SPACING
        counts = (ends - 1) // SPACING + 1 - opening
        restarts = np.repeat(np.arange(len(counts)), counts)
        blocks = np.arange(len(restarts)) + (opening - counts.cumsum() + counts)[restarts]
        before = np.maximum(blocks * SPACING, self.first)
        lost = self._totals(restarts, np.minimum((blocks + 1) * SPACING, self.last))
        kept = np.maximum(before - self.starts[restarts] - self._totals(restarts, before), 0)
        expected = (lost + kept) * self.limit
        above = np.flatnonzero(lost > expected)
        lost, kept, expected = lost[above], kept[above], expected[above]
        peak = rel_entr(lost, expected) + rel_entr(kept, lost + kept - expected)
        doubtful = above[peak >= self.goals[restarts[above]]]
        return restarts[doubtful], blocks[doubtful]

    def _doubtful_rows(
        self, restarts: NDArray[np.intp], blocks: NDArray[np.int64]
    ) -> Iterator[tuple[int, int]]:
        rows = (blocks[:, None] * SPACING + np.arange(1, SPACING + 1)).ravel()
        is_new = (rows > self.first) & (rows <= self.last)
        rows, restarts = rows[is_new], restarts.repeat(SPACING)[is_new]
        sizes = rows - self.starts[restarts]
        kept = sizes - self._totals(restarts, rows)
        growth = -np.logaddexp(math.log(self.limit), math.log1p(-self.limit) - _ETAS)
        log_wealth = np.outer(growth, sizes) - np.outer(_ETAS, kept) - self.goals[restarts]
        reached = np.exp(log_wealth.clip(-50, 50)).mean(axis=0) >= 1
        rows, starts = rows[reached], self.starts[restarts[reached]]
        order = np.lexsort((starts, rows))
        return zip(rows[order].tolist(), starts[order].tolist(), strict=True)
