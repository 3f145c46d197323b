"""Right and wrong answers held in memory, as evidence: a count of rows, or means of groups."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate.theorems.held_out import AFTER_THRESHOLD, BINOMIAL, MEANS_AFTER_THRESHOLD
from riskcert.certificate.theorems.scores import MOMENTS


def unit_evidence(
    lost: NDArray[np.bool_], groups: NDArray[np.intp] | None, candidates: int | None = None
) -> tuple[str, dict[str, Any]]:
    """Give the theorem for these losses, with rows or groups counting equally, and its fields.

    If one of ``candidates`` rows or groups set the model's threshold, it must be left out of the
    losses, and the theorem pays for its choice.
    """
    evidence: dict[str, Any]
    if groups is None:
        frozen, after = BINOMIAL, AFTER_THRESHOLD
        evidence = {"errors": int(lost.sum()), "n": len(lost)}
    else:
        frozen, after = MOMENTS, MEANS_AFTER_THRESHOLD
        means = group_means(lost, groups)
        variance = float(means.var()) if len(means) else 0.0
        evidence = {"total": float(means.sum()), "variance": variance, "n": len(means)}
    if candidates is None:
        return frozen.name, evidence
    return after.name, evidence | {"candidates": candidates}


def group_means(lost: NDArray[Any], groups: NDArray[np.intp]) -> NDArray[np.float64]:
    """The mean loss of each group that has a row."""
    sizes = np.bincount(groups)
    return np.bincount(groups, weights=lost)[sizes > 0] / sizes[sizes > 0]
