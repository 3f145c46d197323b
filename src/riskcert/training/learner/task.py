"""What every member of the blend is given, and what it must offer."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

FOLDS = 5
# Past this many rows, one fold ranks the members well enough.
LARGE = 3000
_HELD_ROWS = 5000


@dataclass(frozen=True)
class Task:
    """Training rows as numbers.

    ``sources`` tells which features belong together, as the levels of one column do. ``units``
    numbers the independent units (groups, or else rows) in random order; whatever is held out to
    score a member is a set of whole units.
    """

    features: np.ndarray
    sources: np.ndarray
    labels: np.ndarray
    classes: int
    units: np.ndarray
    seed: int

    @property
    def rows(self) -> int:
        return len(self.labels)

    @property
    def width(self) -> int:
        return self.features.shape[1]

    @property
    def targets(self) -> np.ndarray:
        """The labels as one 0/1 column per class."""
        return (self.labels[:, None] == np.arange(self.classes)).astype(float)

    @property
    def grouped(self) -> bool:
        """Whether some unit has several rows."""
        return len(np.unique(self.units)) < self.rows

    @property
    def folds(self) -> list[np.ndarray]:
        """A mask of the held-out rows for each fold."""
        rank = np.unique(self.units, return_inverse=True)[1]
        if rank.max() == 0:
            rank = np.arange(self.rows)
        if self.rows > LARGE:
            return [rank % max(FOLDS, self.rows // _HELD_ROWS) == 0]
        return [rank % FOLDS == fold for fold in range(min(FOLDS, rank.max() + 1))]

    @property
    def scored(self) -> np.ndarray:
        """A mask of the rows that some fold holds out."""
        return np.any(self.folds, axis=0)

    @property
    def worth_refitting(self) -> bool:
        """Whether the folds' models leave so many rows unused that one more fit should pay."""
        return self.rows > LARGE and bool(self.scored.mean() > 0.1)

    def take(self, rows: np.ndarray) -> Self:
        """Keep some of the rows."""
        return replace(
            self, features=self.features[rows], labels=self.labels[rows], units=self.units[rows]
        )

    def thin(self, limit: int) -> Self:
        """Keep at most ``limit`` rows, drawn at random."""
        return self if self.rows <= limit else self.take(some_rows(self.rows, limit, self.seed))


def some_rows(rows: int, limit: int, seed: int) -> np.ndarray:
    """Draw at most ``limit`` positions among ``rows``, in order."""
    return np.sort(np.random.default_rng(seed).permutation(rows)[:limit])


class Member(Protocol):
    """A model whose scores act as log probabilities, up to a factor that the blend learns."""

    name: str

    def tune(self, task: Task) -> np.ndarray:
        """Choose settings and fit. Return scores for ``task.scored`` from fits without each row."""

    def fit(self, task: Task) -> None:
        """Fit with the settings as they stand, replacing arrays and never writing into them."""

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Score each class for each row, from that row alone."""
