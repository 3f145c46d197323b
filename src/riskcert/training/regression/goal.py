"""What is to be certified of a number, and how many rows that leaves for training."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
from scipy.special import bdtrik

from riskcert.certificate.metrics import COVERAGE, NUMERIC_METRICS, Metric
from riskcert.certificate.numeric import NumericClaims
from riskcert.certificate.shares import check_delta
from riskcert.training.goal import Goal

DEFAULT_COVERAGE = 0.9

# The powers by which errors usually fall with the training rows, and by which an interval's width
# grows with minus the logarithm of the share that it misses.
_LEARNING, _TAILS = 0.2, 0.8
# A bound on a mean loss exceeds it by about this much, relatively, over the root of the rows.
_MARGIN = 3.0
_MOST_LEFT, _LEAST_LEFT = 0.9, 0.05


WITHIN_ONLY = (
    'For a number, the method "compression" bounds only the share within a tolerance. Give '
    '--tolerance (tolerance= in Python) and no coverage or cap, or use the method "holdout".'
)


@dataclass(frozen=True, kw_only=True)
class RegressionGoal(Goal):
    """A ``cap`` of None under a claim on the mean error is taken from the training rows."""

    coverage: float | None
    tolerance: float | None
    cap: float | None

    @classmethod
    def checked(cls, settings: dict[str, Any]) -> Self:
        coverage = settings["coverage"]
        # Compression has no rows left to size intervals on, so the default does not apply to it.
        if settings["method"] == "compression" and coverage == DEFAULT_COVERAGE:
            coverage = None
        if settings["method"] == "compression" and settings["tolerance"] is None:
            raise ValueError(WITHIN_ONLY)
        asked = NumericClaims.checked(
            settings["claims"], coverage, settings["tolerance"], settings["cap"]
        )
        if COVERAGE.name in asked.claims and coverage is None:
            raise ValueError(
                'A claim on coverage needs its level, such as 0.9, and the method "holdout".'
            )
        return cls(delta=check_delta(settings["delta"]), **asked._asdict())

    @property
    def shares(self) -> dict[Metric, Fraction]:
        return {NUMERIC_METRICS[name]: Fraction(1, len(self.claims)) for name in self.claims}

    @property
    def request(self) -> dict[str, Any]:
        numbers = {name: getattr(self, name) for name in ("coverage", "tolerance", "cap")}
        return super().request | numbers | {"regression": True}

    def planned_split(self, units: int) -> int:
        """The split with the narrowest intervals and smallest bounds, by the count alone."""
        if units < 3:
            return 1
        ends = max(1.0, _LEAST_LEFT * units), _MOST_LEFT * units
        left = np.unique(np.geomspace(*ends, 1000).astype(int))
        margins = np.log1p(_MARGIN / np.sqrt(left)) * (len(self.claims) - bool(self.coverage))
        if self.coverage:
            # A little less than the claim's delta, so that rounding cannot cost a miss.
            delta = 0.9999 * self.delta / len(self.claims)
            is_enough = left * np.log(self.coverage) < np.log(delta)
            misses = np.floor(np.where(is_enough, bdtrik(delta, left, 1 - self.coverage), 0))
            margins += _TAILS * np.log(-np.log((misses + 1) / (left + 1)))
            margins = np.where(is_enough, margins, np.inf) if is_enough.any() else 3 / np.sqrt(left)
        cost = margins / len(self.claims) - _LEARNING * np.log(units - left)
        return units - int(left[cost.argmin()])
