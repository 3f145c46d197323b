"""What an audit keeps of its scores: sums where those will do, and otherwise the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.scores.rule import ScoreRule
from riskcert.auditing.totals import Coded, of_metric
from riskcert.certificate.evidence import Sums
from riskcert.certificate.metrics import METRICS, Answers
from riskcert.certificate.metrics.base import Summary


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
    """By metric, each model's summary of the scores, or else the ``rows`` in the table's order.

    Rows are held if summaries do not add up, or for a draw from each group.
    """

    positives: int
    summaries: Mapping[str, Sequence[Summary]]
    rows: Sequence[ScoredRows]

    @classmethod
    def of(cls, answers: Answers, keys: Mapping[Any, Coded], rule: ScoreRule) -> Self:
        summaries, held = {}, {}
        for metric in rule.metrics:
            if (joint := metric.joint) is None:
                continue
            lines = metric.scores_in(answers)
            if joint.merged and "group" not in keys:
                summaries[metric.name] = [
                    joint.summary(answers.is_positive, s, rule.bins) for s in lines
                ]
            else:
                held[metric.name] = lines
        rows = [ScoredRows(answers.is_positive, keys, held)] if held else []
        return cls(int(np.count_nonzero(answers.is_positive)), summaries, rows)

    @classmethod
    def merged(cls, parts: Sequence["ScoreCounts"]) -> Self:
        summaries = {}
        for name in parts[0].summaries:
            joint = METRICS[name].joint
            assert joint is not None
            assert joint.merged is not None
            by_model = zip(*(part.summaries[name] for part in parts), strict=True)
            summaries[name] = list(map(joint.merged, by_model))
        rows = [rows for part in parts for rows in part.rows]
        return cls(sum(part.positives for part in parts), summaries, rows)


def sums_for_slices(answers: Answers, rule: ScoreRule) -> Sums:
    """What each row adds to its slices, for the metrics on scores whose rows are not held."""
    sums: dict[str, Any] = {}
    for metric in rule.metrics:
        if metric.joint and metric.joint.row_sums:
            own = metric.joint.row_sums(answers.is_positive, metric.scores_in(answers), rule.bins)
            sums |= of_metric(metric.name, own)
    return sums
