"""Choose the cut-off on a score that guarantees a sensitivity or a specificity."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.threshold_band import roc_band
from riskcert.auditing.threshold_point import (
    LARGEST_SCORE,
    Shortfall,
    Target,
    operating_point,
    warn_if_missed,
)
from riskcert.certificate import Certificate
from riskcert.tabular.cells import as_numbers, factorize, spell
from riskcert.tabular.frames import as_series
from riskcert.tabular.labels import check_labels, find_positive

# The band already divides its share among all cut-offs, so a small one hardly widens it.
BAND_SHARE = Fraction(1, 50)


@dataclass(frozen=True, kw_only=True)
class ThresholdChoice:
    """The rule "positive when ``score >= threshold``", and what is proven about it.

    Attributes
    ----------
    shortfall
        None if the target is guaranteed; otherwise how many more rows of which class it takes.
    """

    threshold: float
    certificate: Certificate
    shortfall: Shortfall | None

    @property
    def met(self) -> bool:
        return self.shortfall is None

    @property
    def sensitivity(self) -> float:
        """The guaranteed sensitivity."""
        return self.certificate.claim("sensitivity").lower

    @property
    def specificity(self) -> float:
        """The guaranteed specificity."""
        return self.certificate.claim("specificity").lower

    def predict(self, scores: Any) -> NDArray[np.bool_]:
        """Tell which scores count as positive."""
        return as_scores(scores) >= np.float64(self.threshold)


def choose_threshold(
    y_true: Any,
    scores: Any,
    *,
    positive: Any = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    delta: float = 0.05,
) -> ThresholdChoice:
    """Find the cut-off that guarantees one rate, and bound the other.

    With probability at least ``1 - delta`` both guarantees hold, together with a band on both
    rates at every other cut-off. The rows must be independent draws that the scoring model has
    not seen. If they are too few for the target, a warning says so and the result guarantees as
    much as they can.

    Parameters
    ----------
    y_true
        The true labels. Every label but ``positive`` counts as negative.
    scores
        Any finite numbers, higher for rows that look positive. They may be tied.
    positive
        The positive label. It is never guessed.
    sensitivity, specificity
        The rate to guarantee; give exactly one.

    Examples
    --------
    >>> labels = [0] * 100 + [1] * 100
    >>> choice = choose_threshold(labels, range(200), positive=1, sensitivity=0.9)
    >>> choice.threshold, choice.met
    (104.0, True)
    """
    target = Target.of(sensitivity, specificity)
    check_labels(y_true, "y_true")
    choice = choose_for_target(y_true, as_scores(scores), positive, target, delta)
    warn_if_missed(choice.certificate)
    return choice


def choose_for_target(
    labels: Any, scores: NDArray[np.floating], positive: Any, target: Target, delta: float
) -> ThresholdChoice:
    """Do the work of `choose_threshold` on labels and scores that have been checked."""
    codes, names = factorize(labels)
    if len(codes) != len(scores):
        raise ValueError(f"There are {len(codes):,} labels but {len(scores):,} scores.")
    label = find_positive(names, positive)
    is_positive = codes == names.index(label)
    point = operating_point(is_positive, scores, target, delta, 1 - BAND_SHARE)
    provenance = {
        "operating_point": {**point.to_dict(), "positive": label},
        "sample": {"rows": len(scores), "groups": None},
    }
    band = roc_band(is_positive, scores, delta, BAND_SHARE)
    return ThresholdChoice(
        threshold=point.threshold,
        certificate=Certificate.issue("threshold", delta, point.claims, band, provenance),
        shortfall=point.shortfall,
    )


def as_scores(
    values: Any, column: str = "scores", where: Callable[[int], str] = "position {}".format
) -> NDArray[np.floating]:
    """Read scores as floats, keeping a narrow float type, and refuse any that is not finite."""
    series = as_series(values)
    scores = as_numbers(series)
    wrong = np.flatnonzero(~(np.abs(scores) < LARGEST_SCORE))
    if len(wrong):
        first = int(wrong[0])
        raise ValueError(
            f"Column {column!r} has {spell(series.iloc[first])[:60]!r} at {where(first)}, where a "
            "finite number is needed. Give a row that could not be scored the score that you "
            "would give it in use; leaving it out would bias the rates."
        )
    return series.to_numpy() if series.dtype in (np.float16, np.float32) else scores
