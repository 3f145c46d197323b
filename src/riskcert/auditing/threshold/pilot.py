"""From pilot rows, the thresholds to try and their weights. A poor choice costs only power."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, betainc

from riskcert.auditing.threshold.point import LARGEST_SCORE
from riskcert.certificate.theorems.searches import ALL_WEIGHT

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]

# Keeps this random stream apart from any other that starts from the same seed.
_DRAW_STREAM = 0xAB57
_FEWEST_TRIED, _MOST_TRIED, _LOOKED_AT = 16, 100, 300
# A threshold is worth trying if it should take this many times the rows that could ever pass.
_SPARE_ROWS = 2
# Beyond the last threshold whose pilot errors had this chance at the target, none is tried.
_PLAUSIBLE = 0.02
# Weight is handed on while tests pass. So most goes to the first threshold whose chance to pass is
# near the best, and the rest is spread, to start again after a failure.
_NEAR_BEST, _ON_FIRST = 0.7, 0.8
# Before the pilot is seen, the error is guessed to be the target over this.
_HOPE = 4


class ScoredRows(NamedTuple):
    """Rows with a score each. Those from a threshold up are taken, and some would be ``wrong``."""

    scores: Floats
    wrong: NDArray[np.bool_]
    groups: NDArray[np.intp] | None

    def where(self, mask: NDArray[np.bool_]) -> "ScoredRows":
        groups = None if self.groups is None else self.groups[mask]
        return ScoredRows(self.scores[mask], self.wrong[mask], groups)

    def counts(self, thresholds: Floats, seed: int) -> tuple[Counts, Counts]:
        """How many rows each threshold takes, and how many of those are wrong.

        A group counts by one of its taken rows, drawn at random, so that the errors are binomial.
        """
        if self.groups is None:
            taken, errors = (
                len(some) - np.searchsorted(np.sort(some), thresholds)
                for some in (self.scores, self.scores[self.wrong])
            )
            return taken, errors
        order = np.random.RandomState([_DRAW_STREAM, seed]).permutation(len(self.scores))
        order = order[np.argsort(self.groups[order], kind="stable")]
        scores, wrong, groups = self.scores[order], self.wrong[order], self.groups[order]
        found = np.zeros((2, len(thresholds)), dtype=np.int64)
        for index, threshold in enumerate(thresholds):
            rows = np.flatnonzero(scores >= threshold)
            drawn = rows[np.diff(groups[rows], prepend=-1) != 0]
            found[:, index] = len(drawn), wrong[drawn].sum()
        return found[0], found[1]


def thresholds_to_try(
    pilot: ScoredRows, ratio: float, most_error: float, delta: float, seed: int
) -> tuple[Floats, list[int]]:
    """Falling thresholds and their weights, for a test on ``ratio`` times as many rows."""
    if not (size := len(pilot.scores)):
        return np.array([-LARGEST_SCORE]), [ALL_WEIGHT]
    falling = np.sort(pilot.scores)[::-1]
    spaced = np.append(np.geomspace(1, size, _LOOKED_AT), np.linspace(1, size, _LOOKED_AT))
    ranks = np.unique(spaced.round().astype(int))
    thresholds, first_at = np.unique(falling[ranks - 1], return_index=True)
    thresholds, ranks = thresholds[::-1].copy(), ranks[first_at][::-1]
    # What takes every pilot row may as well take every new row.
    thresholds[-1] = -LARGEST_SCORE
    taken, errors = pilot.counts(thresholds, seed)

    fewest = math.log(delta) / math.log1p(-most_error)
    first = min(int(np.searchsorted(taken * ratio, _SPARE_ROWS * fewest)), len(taken) - 1)
    plausible = np.flatnonzero(bdtr(taken - errors, taken, 1 - most_error) >= _PLAUSIBLE)
    last = max(first, int(plausible.max(initial=0)))
    count = int(np.clip(math.sqrt(taken[last] * ratio) / 2, _FEWEST_TRIED, _MOST_TRIED))
    kept = np.unique(np.searchsorted(ranks, np.linspace(ranks[first], ranks[last], count)))
    chances = _chances_to_pass(taken[kept], errors[kept], ratio, most_error, delta)
    weights = (1 - _ON_FIRST) * chances / chances.sum()
    weights[np.argmax(chances >= _NEAR_BEST * chances.max())] += _ON_FIRST
    return thresholds[kept], np.floor(weights * ALL_WEIGHT).astype(int).tolist()


def _chances_to_pass(
    taken: Counts, errors: Counts, ratio: float, most_error: float, delta: float
) -> Floats:
    """Roughly: the chance, given the pilot, that the error is far enough below the target."""
    margin = np.sqrt(-math.log(delta) / (taken * ratio))
    low_enough = np.maximum(math.sqrt(most_error) - margin / 2, 0) ** 2
    chances = betainc(errors + 0.5, taken - errors + 0.5 * _HOPE / most_error, low_enough)
    # The pilot may mislead, so no threshold is ruled out.
    return np.asarray(chances + 0.05)
