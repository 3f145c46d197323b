"""From probabilities to claims on their calibration, by way of integer sums in fixed bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate.family import Family
from riskcert.certificate.histograms import ONE, Histograms, grid_for
from riskcert.certificate.metrics import POSITIVE_RATE
from riskcert.certificate.theorems.calibration import CALIBRATION_GAFFKE
from riskcert.certificate.theorems.held_out import BINOMIAL

TENTHS = tuple(tenth / 10 for tenth in range(1, 10))


def bins_of(probabilities: NDArray[np.float64], cuts: Sequence[float]) -> NDArray[np.intp]:
    """A bin holds its lower edge, and the last one also holds 1."""
    return np.searchsorted(cuts, probabilities, "right")


def residuals(is_positive: NDArray[np.bool_], probabilities: NDArray[Any]) -> NDArray[np.int64]:
    """y - p in fixed point."""
    return np.rint((is_positive - probabilities) * ONE).astype(np.int64)


@dataclass(frozen=True, slots=True)
class Binned:
    """One model's rows in each bin: their number, positives, summed y - p and its histogram."""

    cuts: Sequence[float]
    sums: NDArray[np.int64]
    histograms: Sequence[Histograms]

    @classmethod
    def of(
        cls, is_positive: NDArray[np.bool_], probabilities: NDArray[Any], cuts: Sequence[float]
    ) -> Self:
        bins, residual = bins_of(probabilities, cuts), residuals(is_positive, probabilities)
        sums, histograms = [], []
        for inside in (bins == number for number in range(len(cuts) + 1)):
            own = residual[inside]
            sums.append((len(own), np.count_nonzero(is_positive & inside), own.sum()))
            histograms.append(Histograms.of((ONE + own[None]) // 2))
        return cls(cuts, np.array(sums, np.int64).T, histograms)

    @classmethod
    def merged(cls, parts: Sequence["Binned"]) -> Self:
        by_bin = zip(*(part.histograms for part in parts), strict=True)
        sums = np.sum([part.sums for part in parts], axis=0)
        return cls(parts[0].cuts, sums, [Histograms.merged(each) for each in by_bin])

    def evidence(self) -> tuple[str, dict[str, Any]]:
        rows, _, residual = self.sums
        grid = grid_for(n := int(rows.sum()))
        by_bin = [each.fields(grid=grid) for each in self.histograms]
        return CALIBRATION_GAFFKE.name, {
            "n": n,
            "total": int(np.abs(residual).sum()) / ONE,
            "grid": grid,
            "bin_steps": [fields["steps"] for fields in by_bin],
            "bin_counts": [fields["counts"] for fields in by_bin],
        }


def rates_in_bins(
    binned: Sequence[Binned], models: Sequence[str | None], delta: float, share: Fraction
) -> Family:
    """Intervals on the share of positives in each bin, beside the mean that was predicted."""
    rows, positives, residual = np.hstack([each.sums for each in binned])
    edges = np.array([0.0, *binned[0].cuts, 1.0])
    evidence = {
        "errors": positives,
        "n": rows,
        "low": np.tile(edges[:-1], len(models)),
        "high": np.tile(edges[1:], len(models)),
        "predicted": np.round((positives - residual / ONE) / np.maximum(rows, 1), 4),
    }
    return Family.prove(
        POSITIVE_RATE.name,
        BINOMIAL.name,
        evidence,
        delta=delta,
        share=share,
        rule="equal-bins/1",
        side="both",
        models=models,
        model=np.repeat(np.arange(len(models)), len(edges) - 1),
    )
