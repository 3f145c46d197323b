"""Which slice each claim of a family is about."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Slicing:
    """Partitions of the rows, fixed beforehand, and one cell of a partition for each claim.

    Attributes
    ----------
    columns, levels
        The slice columns' names, and the names of each one's levels.
    partitions, weights
        Each partition as positions in ``columns``, and its part of the family's share.
    partition
        For each claim, a position in ``partitions``.
    cell
        For each claim, a level position per column of its partition, padded with -1.
    """

    columns: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    partitions: tuple[tuple[int, ...], ...]
    weights: tuple[Fraction, ...]
    partition: NDArray[np.int64]
    cell: NDArray[np.int64]

    def slice_at(self, index: int) -> dict[str, str]:
        columns = self.partitions[self.partition[index]]
        return {
            self.columns[column]: self.levels[column][level]
            for column, level in zip(columns, self.cell[index].tolist(), strict=False)
        }

    def matching(self, columns: Collection[str], levels: Mapping[str, str]) -> NDArray[np.bool_]:
        """Mark the claims on slices of just these columns, which have these levels."""
        found = np.zeros(len(self.partition), dtype=bool)
        for number, members in enumerate(self.partitions):
            if {self.columns[member] for member in members} == set(columns):
                own = self.partition == number
                for place, member in enumerate(members):
                    if (level := levels.get(self.columns[member])) is not None:
                        own &= (np.array(self.levels[member]) == level)[self.cell[:, place] * own]
                found |= own
        return found

    def check(self, claims: int) -> None:
        """Raise ValueError unless the weights fit in one and every position names something."""
        if len(self.weights) != len(self.partitions) or len(self.levels) != len(self.columns):
            raise ValueError("Each partition needs a weight, and each column its levels.")
        if min(self.weights, default=0) < 0 or sum(self.weights) > 1:
            raise ValueError("The weights of the partitions must add up to at most 1.")
        if self.partition.shape != (claims,) or self.cell.ndim != 2 or len(self.cell) != claims:
            raise ValueError("Each claim needs a partition and a cell.")
        if np.any((self.partition < 0) | (self.partition >= len(self.partitions))):
            raise ValueError("A claim names a partition that is not listed.")
        sizes = self._level_counts()[self.partition]
        if not np.all(np.where(sizes < 0, self.cell == -1, (self.cell >= 0) & (self.cell < sizes))):
            raise ValueError("A claim names a level that is not listed.")

    def _level_counts(self) -> NDArray[np.int64]:
        depth = self.cell.shape[1]
        counts = np.full((len(self.partitions), depth), -1)
        for row, columns in zip(counts, self.partitions, strict=True):
            if len(columns) > depth or not all(0 <= c < len(self.columns) for c in columns):
                raise ValueError("A partition names a column that is not listed.")
            row[: len(columns)] = [len(self.levels[column]) for column in columns]
        return counts
