"""From each model's summary of its scores to what goes beside the claim: bins, or a curve."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from riskcert.certificate.family import Family
from riskcert.certificate.metrics.auc import RocCurve
from riskcert.certificate.metrics.base import Summary
from riskcert.certificate.metrics.calibration import FOR_BINS, POSITIVE_RATE
from riskcert.certificate.theorems.held_out import BINOMIAL

Models = Sequence[str | None]


def curves(summaries: Sequence[Summary], models: Models) -> list[RocCurve]:
    found = zip(summaries, models, strict=True)
    return [curve for each, model in found if (curve := each.curve(model))]


def rates_in_bins(
    summaries: Sequence[Summary], models: Models, delta: float, share: Fraction
) -> Iterator[Family]:
    """Intervals on the share of positives in each bin, beside the mean that was predicted."""
    bins = [each.bins() for each in summaries]
    if not any(bins):
        return
    yield Family.prove(
        POSITIVE_RATE.name,
        BINOMIAL.name,
        {name: np.concatenate([own[name] for own in bins]) for name in bins[0]},
        delta=delta,
        share=share * FOR_BINS,
        rule="equal-bins/1",
        side="both",
        models=models,
        model=np.repeat(np.arange(len(models)), len(bins[0]["n"])),
    )
