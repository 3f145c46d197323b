"""From the counts of an audit to its claims, each with a share of delta fixed beforehand."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from riskcert.auditing.batch.counts import Counts
from riskcert.auditing.batch.means import MeanProver
from riskcert.auditing.batch.question import Question
from riskcert.auditing.labels.proving import LabelProver
from riskcert.auditing.scores.proving import ScoreProver
from riskcert.certificate import Claim, Family
from riskcert.certificate.metrics import ERROR, METRICS, Metric
from riskcert.certificate.plans import AuditShares, audit_shares


@dataclass(frozen=True)
class Prover:
    """Gives each metric its share, and hands it to the prover for its kind."""

    counts: Counts
    question: Question

    def singles(self) -> Iterator[Claim]:
        """For each model, the metrics that were asked for, and their differences."""
        for metric, share in self._shares_of_metrics.items():
            if not metric.per_class:
                yield from self.of(metric).singles(metric, share)

    def singles_at_levels(self) -> Iterator[Claim]:
        """The slices of the metrics that no family serves."""
        columns = range(len(self.counts.partitions.columns))
        for metric, share in self._shares_of_slices.items():
            if metric.from_counts:
                levels = list(map(self.of_means.levels, columns))
                yield from self.of_labels.slices(metric, share, levels)

    def families(self) -> Iterator[Family]:
        for metric, share in self._shares_of_metrics.items():
            if metric.per_class:
                yield from self.of_means.per_class(metric, share)
            if metric.joint:
                yield from self.of_scores.bins(metric, share)
        for metric, share in self._shares_of_slices.items():
            if metric.joint:
                yield self.of_scores.slices(metric, share)
            elif not metric.from_counts:
                yield from self.of_means.slices(metric, share)
        if self.shares.pairs:
            yield self.of_means.pairs(self.shares.pairs)

    @property
    def gap_columns(self) -> list[int]:
        return self.question.gap_columns(self.counts.partitions.columns, len(self.counts.models))

    @cached_property
    def of_scores(self) -> ScoreProver:
        assert self.counts.scores is not None
        assert self.question.score_rule is not None
        return ScoreProver(self.counts, self.question, self.counts.scores, self.question.score_rule)

    @cached_property
    def of_labels(self) -> LabelProver:
        return LabelProver(self.counts, self.question)

    @cached_property
    def of_means(self) -> MeanProver:
        return MeanProver(self.counts, self.question)

    def of(self, metric: Metric) -> ScoreProver | LabelProver | MeanProver:
        if metric.joint:
            return self.of_scores
        return self.of_labels if self.question.terms.from_counts(metric) else self.of_means

    @property
    def shares(self) -> AuditShares:
        return audit_shares(
            slices=bool(self.counts.partitions.columns),
            pairs=self.question.compares and len(self.counts.models) > 1,
            baseline=self.question.baseline is not None,
            gaps=bool(self.gap_columns),
        )

    @property
    def _shares_of_metrics(self) -> dict[Metric, Fraction]:
        """Slices are judged against the error and models ranked by it, so both imply it."""
        implied = [ERROR] if self.shares.slices or len(self.counts.models) > 1 else []
        implied *= self.question.has_labels
        own = [each for each in METRICS.values() if each in {*implied, *self.question.metrics}]
        compared = _equally(self.shares.differences, self.question.differences)
        return _equally(self.shares.overall, own) | compared

    @property
    def _shares_of_slices(self) -> dict[Metric, Fraction]:
        if not self.shares.slices:
            return {}
        differences = [metric for metric in self.question.differences if not metric.per_class]
        compared = _equally(self.shares.sliced_differences, differences)
        return _equally(self.shares.slices, self.question.sliced) | compared


def _equally(share: Fraction, metrics: list[Metric]) -> dict[Metric, Fraction]:
    return {metric: share / len(metrics) for metric in metrics}
