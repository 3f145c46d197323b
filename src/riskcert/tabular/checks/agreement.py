"""Whether rows that share a column's value are more alike than rows with different values."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtr

Codes = NDArray[np.intp]

# An agreement that luck gives more often than this is never a sign.
NO_SIGN = 1e-3
# One pair of values proves little: a step in a smooth trend lies between some two of them.
_MOST_FROM_A_PAIR = 12.0
_LEAST_AMONG_NEIGHBOURS = 0.4
_MOST_ROWS_A_VALUE = 30
_MOST_CLASSES = 12


@dataclass(frozen=True)
class Sharing:
    """The rows of each value that is on more than one, end to end and in the values' order."""

    rows: Codes
    sizes: Codes

    @classmethod
    def of(cls, codes: Codes) -> Self:
        """From each row's value as a number from 0, or -1 if it has none."""
        counts = np.bincount(codes + 1)
        counts[0] = 0
        rows = np.flatnonzero(counts[codes + 1] > 1)
        # Mixed, so that a value's first few rows are not just its earliest.
        rows = np.random.RandomState(0).permutation(rows)
        return cls(rows[np.argsort(codes[rows], kind="stable")], counts[counts > 1])

    @property
    def starts(self) -> Codes:
        return np.cumsum(self.sizes) - self.sizes


class Agreement(NamedTuple):
    """``share`` of the variation lies between values; luck gives as much with ``chance``."""

    share: float
    chance: float


def indicators(codes: Codes) -> NDArray[np.float64]:
    """A 0/1 column for each of the commonest classes, and one for all the rest."""
    place = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    return np.eye(min(len(place), _MOST_CLASSES))[np.minimum(place, _MOST_CLASSES - 1)[codes]]


def beyond_neighbours(sharing: Sharing, measured: NDArray[np.float64]) -> Agreement:
    """Compare each value with the next, as rows agree near any value of a useful measurement."""
    order = np.arange(len(sharing.sizes))
    even, odd = _compare(sharing, measured, order), _compare(sharing, measured, order[1:])
    share = (even.share + odd.share) / 2
    if (chance := max(even.chance, odd.chance)) > NO_SIGN:
        return Agreement(share, chance)
    # A few steps in a trend part some neighbours, but far more of the values that lie apart.
    is_trend = share < _LEAST_AMONG_NEIGHBOURS * beyond_chance(sharing, measured).share
    return Agreement(share, 1.0 if is_trend else chance)


def beyond_chance(sharing: Sharing, measured: NDArray[np.float64]) -> Agreement:
    """Compare each value with any other that has about as many rows."""
    order = np.random.RandomState(1).permutation(len(sharing.sizes))
    return _compare(sharing, measured, order[np.argsort(-sharing.sizes[order], kind="stable")])


def _compare(sharing: Sharing, measured: NDArray[np.float64], order: Codes) -> Agreement:
    """Take the values two by two, with equally many rows of each, and analyse the variance.

    If the rows of a pair are exchangeable, its statistic has mean 1 and a lighter tail than
    chi-squared, however rare a label is.
    """
    pairs = order[: len(order) // 2 * 2].reshape(-1, 2)
    taken = np.minimum(sharing.sizes[pairs].min(axis=1), _MOST_ROWS_A_VALUE)
    lengths = taken.repeat(2)
    starts = np.cumsum(lengths) - lengths
    within_value = np.arange(lengths.sum()) - starts.repeat(lengths)
    values = measured[sharing.rows[sharing.starts[pairs.ravel()].repeat(lengths) + within_value]]
    if not len(values) or not (variance := float(measured.var(axis=0).sum())):
        return Agreement(0.0, 1.0)
    means = np.add.reduceat(values, starts) / lengths[:, None]
    spread = ((values - means.repeat(lengths, axis=0)) ** 2).sum(axis=1)
    within = np.add.reduceat(spread, starts[::2])
    between = ((means[::2] - means[1::2]) ** 2).sum(axis=1) * taken / 2
    varies = within + between > 1e-12 * variance
    statistics = (2 * taken - 1)[varies] * between[varies] / (within + between)[varies]
    total = np.minimum(statistics, _MOST_FROM_A_PAIR).sum()
    share = (between - within / (2 * taken - 2)).sum() / taken.sum() / variance
    return Agreement(float(share), float(chdtrc(varies.sum(), total)) if varies.any() else 1.0)


class Matches(NamedTuple):
    """Of ``pairs`` of rows with one value, ``same`` match in another column; ``usual`` would."""

    pairs: int
    same: int
    usual: float

    @property
    def is_constant(self) -> bool:
        differ, usually = self.pairs - self.same, self.pairs - self.usual
        return usually >= 10 and differ <= 0.03 * usually

    @property
    def tells_apart(self) -> bool:
        """Whether the column numbers a value's rows, as a visit or a filter does."""
        if self.usual < 4 or self.usual == self.pairs:
            return False
        spread = np.sqrt(self.usual * (1 - self.usual / self.pairs))
        return not self.same or ndtr((self.same - self.usual) / spread) < 1e-7


def matches(sharing: Sharing, codes: Codes) -> Matches:
    """Pair each row with the next one of its value. Blanks, coded -1, are left out."""
    follows = np.ones(len(sharing.rows), dtype=bool)
    follows[sharing.starts] = False
    later = np.flatnonzero(follows)
    first, second = codes[sharing.rows[later - 1]], codes[sharing.rows[later]]
    filled = (first >= 0) & (second >= 0)
    first, second = first[filled], second[filled]
    if not len(first):
        return Matches(0, 0, 0.0)
    shares = np.bincount(np.append(first, second)) / (2 * len(first))
    return Matches(len(first), int((first == second).sum()), len(first) * float(shares @ shares))
