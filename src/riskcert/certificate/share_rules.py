"""The proven ways to divide a family's share of delta among its claims.

A rule gives each claim's part of the family's share. Every model of the family gets an equal
part. Stored certificates cite the rules by name, so a rule's meaning never changes.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate.errors import FormatError
from riskcert.certificate.slicing import Slicing

Parts = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Layout:
    """All that a rule may read: never the losses."""

    n: NDArray[np.int64]
    model: NDArray[np.int64]
    models: int
    slicing: Slicing | None
    settings: Mapping[str, int]

    def pools(self) -> tuple[NDArray[np.int64], Parts]:
        """For each claim, a number for its model and partition, and that pair's weight."""
        if self.slicing is None:
            raise ValueError("This rule for sharing delta needs slices.")
        weights = np.array([float(weight) for weight in self.slicing.weights])
        pool = self.model * len(weights) + self.slicing.partition
        return pool, weights[self.slicing.partition] / self.models


def _equal_slices(layout: Layout) -> Parts:
    """Each partition's weight goes equally to its own slices that occur."""
    pool, weight = layout.pools()
    occurs = layout.n > 0
    return weight * occurs / np.maximum(np.bincount(pool, weights=occurs)[pool], 1)


def _slice_size(layout: Layout) -> Parts:
    """A slice met by m of the ``units``, each in at most ``cap`` slices, gets m / both."""
    pool, weight = layout.pools()
    room = layout.settings.get("units", 0) * layout.settings.get("cap", 1)
    if np.any(np.bincount(pool, weights=layout.n) > room):
        raise ValueError("The slices of a partition hold more rows than there are.")
    return weight * layout.n / max(room, 1)


def _ordered_pairs(layout: Layout) -> Parts:
    """Every ordered pair of the models gets a part, whether or not its claim is listed."""
    pairs = layout.models * (layout.models - 1)
    if len(layout.n) > pairs:
        raise ValueError("There are more comparisons than ordered pairs of models.")
    return np.full(len(layout.n), 1 / max(pairs, 1))


def _nested(layout: Layout) -> Parts:
    """Cut-offs on one class of m rows give nested errors, so m parts cover all of them."""
    if np.any(layout.n != layout.n[:1]):
        raise ValueError("Claims on nested cut-offs must all count the same rows.")
    return 1 / (np.maximum(layout.n, 1) * float(layout.models))


def _equal_bins(layout: Layout) -> Parts:
    """Each model's part goes equally to its own bins of scores that hold a row."""
    occurs = layout.n > 0
    bins = np.bincount(layout.model, weights=occurs)[layout.model]
    return np.asarray(occurs / (np.maximum(bins, 1) * layout.models))


SHARE_RULES: Mapping[str, Callable[[Layout], Parts]] = {
    "equal-cells/1": _equal_slices,
    "cell-size/1": _slice_size,
    "ordered-pairs/1": _ordered_pairs,
    "nested/1": _nested,
    "equal-bins/1": _equal_bins,
}


def parts_by_rule(rule: str, layout: Layout) -> Parts:
    if rule not in SHARE_RULES:
        raise FormatError(f"Unknown rule {rule!r} for sharing delta. Try a newer riskcert.")
    # Rules and their callers round a few times; this puts every part below its exact value.
    return SHARE_RULES[rule](layout) * (1 - 2.0**-48)
