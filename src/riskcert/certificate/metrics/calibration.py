"""The calibration error, by way of integer sums in fixed bins of probabilities."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from riskcert import bounds
from riskcert.certificate.evidence import Sums
from riskcert.certificate.histograms import ONE, Histograms, grid_for
from riskcert.certificate.metrics.answers import Floats, Mask
from riskcert.certificate.metrics.base import Joint, Metric, Summary
from riskcert.certificate.metrics.planning import Plan
from riskcert.certificate.theorems.base import Proof
from riskcert.certificate.theorems.calibration import CALIBRATION_BENTKUS, CALIBRATION_GAFFKE

if TYPE_CHECKING:
    from riskcert.certificate import Certificate, Claim

# The part of a claim on calibration that goes to the intervals of its bins.
FOR_BINS = Fraction(1, 4)
TENTHS = tuple(tenth / 10 for tenth in range(1, 10))


def _in_bins(is_positive: Mask, probabilities: Floats, cuts: Sequence[float]) -> tuple[Any, Any]:
    """Each row's bin, which holds its lower edge, and y - p in fixed point. The last holds 1."""
    residuals = np.rint((is_positive - probabilities) * ONE).astype(np.int64)
    return np.searchsorted(cuts, probabilities, "right"), residuals


@dataclass(frozen=True, slots=True)
class Binned(Summary):
    """One model's rows in each bin: their number, positives, summed y - p and its histogram."""

    cuts: Sequence[float]
    sums: NDArray[np.int64]
    histograms: Sequence[Histograms]

    @classmethod
    def of(cls, is_positive: Mask, probabilities: Floats, cuts: Sequence[float]) -> Self:
        bins, residual = _in_bins(is_positive, probabilities, cuts)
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

    def evidence(self) -> Proof:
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

    def bins(self) -> Sums:
        (rows, positives, residual), edges = self.sums, np.array([0.0, *self.cuts, 1.0])
        mean = np.round((positives - residual / ONE) / np.maximum(rows, 1), 4)
        described = {"low": edges[:-1], "high": edges[1:], "predicted": mean}
        return {"errors": positives, "n": rows, **described}


def _row_sums(is_positive: Mask, probabilities: Floats, cuts: Sequence[float]) -> Sums:
    bins, residual = _in_bins(is_positive, probabilities, cuts)
    by_bin = {f"bin {number}": residual * (bins == number) for number in range(len(cuts) + 1)}
    return {"n": np.ones((1, len(is_positive)), np.uint8)} | by_bin


def _slice_evidence(sums: Sums) -> Proof:
    by_bin = [each for name, each in sums.items() if name != "n"]
    total = np.abs(by_bin).sum(axis=0) / ONE
    n, bins = np.broadcast_to(sums["n"], total.shape), np.full(total.shape, len(by_bin))
    return CALIBRATION_BENTKUS.name, {"n": n, "bins": bins, "total": total}


def _faults(claim: "Claim", certificate: "Certificate") -> Iterator[str]:
    bins = certificate.select(POSITIVE_RATE.name, claim.model)
    if [each.n for each in bins] != list(map(sum, claim.evidence["bin_counts"])):
        yield f"The bins of the claim on {claim.name} are missing, or have other counts."


def _rows(bound: float, expected: float, prevalence: float, power: float, delta: float) -> int:
    """By the normal law, for rows that fill ten bins evenly. Chance alone adds to every bin."""
    if not (0 <= expected < bound < 1 and 0 < prevalence < 1 and 0 < power < 1):
        raise ValueError(
            "The expected calibration error must be from 0 to below the bound, and the prevalence "
            "and the power between 0 and 1, as in --calibration 0.05 --expected 0.01."
        )
    by_chance = math.sqrt(2 / math.pi * (len(TENTHS) + 1))
    ahead, behind = scipy.special.ndtri([power, delta * float(1 - FOR_BINS)])
    margin = max(ahead, 0) - behind
    root = float(by_chance + margin) / (bound - expected)
    return bounds.planning.within_limit(prevalence * (1 - prevalence) * root * root)


CALIBRATION = Metric(
    "calibration",
    "calibration error in these bins",
    "how far a bin's share of positives is from its mean probability, averaged over the rows",
    short_title="calibration error",
    reads="probabilities",
    depends_on_mix=True,
    joint=Joint(
        summary=Binned.of,
        slice_sums=lambda *rows: {name: int(each.sum()) for name, each in _row_sums(*rows).items()},
        slice_evidence=_slice_evidence,
        row_sums=_row_sums,
        merged=Binned.merged,
        part_for_bins=FOR_BINS,
    ),
    faults=_faults,
    plan=Plan(
        _rows,
        {"prevalence": 0.5},
        ", {prevalence} of rows are positive and the bins are the ten default ones",
    ),
)
POSITIVE_RATE = Metric(
    "positive_rate",
    "share of positives",
    "the share of positives in one bin of probabilities",
    is_auxiliary=True,
)
