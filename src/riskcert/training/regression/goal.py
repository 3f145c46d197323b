"""What is to be certified of a number, and how many rows that leaves for training."""

from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.special import bdtrik

from riskcert.certificate.metrics import COVERAGE, MAE, NUMERIC_METRICS, WITHIN, Metric
from riskcert.certificate.numeric import check_limits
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
        coverage, tolerance, cap = settings["coverage"], settings["tolerance"], settings["cap"]
        if settings["method"] == "compression":
            if tolerance is None:
                raise ValueError(WITHIN_ONLY)
            # No rows are left to size intervals on, so the default does not apply.
            coverage = None if coverage == DEFAULT_COVERAGE else coverage
        if coverage is not None and not (isinstance(coverage, Real) and 0 < float(coverage) < 1):
            raise ValueError(f"The coverage must be between 0 and 1, as in 0.9; got {coverage!r}.")
        check_limits(tolerance, cap)
        coverage, tolerance, cap = (
            x if x is None else float(x) for x in (coverage, tolerance, cap)
        )
        return cls(
            delta=check_delta(settings["delta"]),
            claims=_claims(settings["claims"], coverage, tolerance, cap),
            coverage=coverage,
            tolerance=tolerance,
            cap=cap,
        )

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


def _claims(claims: Any, coverage: Any, tolerance: Any, cap: Any) -> tuple[str, ...]:
    """The claims that are named, and those whose number is given."""
    names = [claims] if isinstance(claims, str) else list(claims or ())
    if not all(isinstance(name, str) and name in NUMERIC_METRICS for name in names):
        raise ValueError(
            f"For a target that is a number, the claims must be among "
            f"{', '.join(NUMERIC_METRICS)}; got {claims!r}."
        )
    if WITHIN.name in names and tolerance is None:
        raise ValueError(
            "The claim within needs the largest error that you accept, in the target's units: "
            "--tolerance (tolerance= in Python)."
        )
    if COVERAGE.name in names and coverage is None:
        raise ValueError(
            'A claim on coverage needs its level, such as 0.9, and the method "holdout".'
        )
    given = {COVERAGE.name: coverage, WITHIN.name: tolerance, MAE.name: cap}
    if not (asked := tuple(name for name in given if name in names or given[name] is not None)):
        raise ValueError("There is nothing to claim: give a coverage, a tolerance or a cap.")
    return asked
