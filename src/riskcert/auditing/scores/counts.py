"""What an audit keeps of its scores: sums where those will do, and otherwise the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.totals import Coded
from riskcert.certificate.calibration import Binned, bins_of, residuals
from riskcert.certificate.evidence import Sums
from riskcert.certificate.metrics import AUC, CALIBRATION, Answers, Metric


@dataclass(frozen=True, slots=True)
class ScoredRows:
    """Each row's class, its "group" and slice levels, and for a metric a line for each model."""

    is_positive: NDArray[np.bool_]
    keys: Mapping[Any, Coded]
    values: Mapping[str, NDArray[np.float64]]

    @classmethod
    def joined(cls, parts: Sequence["ScoredRows"]) -> Self:
        first = parts[0]
        return cls(
            np.concatenate([part.is_positive for part in parts]),
            {name: Coded.joined([part.keys[name] for part in parts]) for name in first.keys},
            {name: np.hstack([part.values[name] for part in parts]) for name in first.values},
        )


@dataclass(frozen=True, slots=True)
class ScoreCounts:
    """``rows`` are held, in the table's order, for a ranking or for a draw from each group."""

    positives: int
    binned: Sequence[Binned]
    rows: Sequence[ScoredRows]

    @classmethod
    def of(
        cls,
        answers: Answers,
        scores: NDArray[np.float64],
        keys: Mapping[Any, Coded],
        metrics: Sequence[Metric],
        bins: Sequence[float],
    ) -> Self:
        held, binned = {AUC.name: scores} if AUC in metrics else {}, []
        if CALIBRATION in metrics and "group" in keys:
            held[CALIBRATION.name] = answers.probabilities
        elif CALIBRATION in metrics:
            binned = [Binned.of(answers.is_positive, own, bins) for own in answers.probabilities]
        rows = [ScoredRows(answers.is_positive, keys, held)] if held else []
        return cls(int(np.count_nonzero(answers.is_positive)), binned, rows)

    @classmethod
    def merged(cls, parts: Sequence["ScoreCounts"]) -> Self:
        return cls(
            sum(part.positives for part in parts),
            [Binned.merged(own) for own in zip(*(part.binned for part in parts), strict=True)],
            [rows for part in parts for rows in part.rows],
        )


def sums_by_bin(
    is_positive: NDArray[np.bool_], probabilities: NDArray[np.float64], bins: Sequence[float]
) -> Sums:
    """What each row adds to a slice's sum of y - p in each bin."""
    found, residual = bins_of(probabilities, bins), residuals(is_positive, probabilities)
    return {f"bin {number}": residual * (found == number) for number in range(len(bins) + 1)}
