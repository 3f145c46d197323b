"""From each model's summary of its scores to what goes beside the claim: bins, or a curve."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from riskcert.certificate.family import Family
from riskcert.certificate.histograms import ONE
from riskcert.certificate.metrics.auc import Ranking, RocCurve
from riskcert.certificate.metrics.base import Summary
from riskcert.certificate.metrics.calibration import FOR_BINS, POSITIVE_RATE, Binned
from riskcert.certificate.theorems.held_out import BINOMIAL

Models = Sequence[str | None]


def curves(summaries: Sequence[Summary], models: Models) -> list[RocCurve]:
    found = zip(summaries, models, strict=True)
    return [each.curve(model) for each, model in found if isinstance(each, Ranking)]


def rates_in_bins(
    summaries: Sequence[Summary], models: Models, delta: float, share: Fraction
) -> Iterator[Family]:
    """Intervals on the share of positives in each bin, beside the mean that was predicted."""
    if not (binned := [each for each in summaries if isinstance(each, Binned)]):
        return
    rows, positives, residual = np.hstack([each.sums for each in binned])
    edges = np.array([0.0, *binned[0].cuts, 1.0])
    evidence = {
        "errors": positives,
        "n": rows,
        "low": np.tile(edges[:-1], len(models)),
        "high": np.tile(edges[1:], len(models)),
        "predicted": np.round((positives - residual / ONE) / np.maximum(rows, 1), 4),
    }
    yield Family.prove(
        POSITIVE_RATE.name,
        BINOMIAL.name,
        evidence,
        delta=delta,
        share=share * FOR_BINS,
        rule="equal-bins/1",
        side="both",
        models=models,
        model=np.repeat(np.arange(len(models)), len(edges) - 1),
    )
