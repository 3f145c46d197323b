"""The claims on predicted numbers: what an audit measures, and the limits that it takes."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

from msgspec import Struct

from riskcert.certificate.metrics import COVERAGE, ERROR, MAE, NUMERIC_METRICS, WITHIN, Metric

_LARGEST = 1e200
_NEEDS = (
    "The claim within takes --tolerance, mae takes --cap, and coverage takes --lower and --upper "
    "(tolerance=, cap= and intervals= in Python)."
)


class Measures(Struct, frozen=True):
    """What an audit of numbers bounds: each of these that is given brings a claim."""

    cap: float | None = None
    tolerance: float | None = None
    intervals: bool = False

    @classmethod
    def asked(cls, intervals: bool, tolerance: Any, cap: Any, claims: Sequence[str]) -> Self | None:
        """None if these options are about classes, or about given losses."""
        check_limits(tolerance, cap)
        cap, tolerance = (None if each is None else float(each) for each in (cap, tolerance))
        found = cls(cap, tolerance, intervals)
        # "error" is what a request claims by default.
        others = set(claims) - {ERROR.name, *found.claims}
        if others & NUMERIC_METRICS.keys():
            raise ValueError(_NEEDS)
        if others and found.claims:
            raise ValueError(f"The claim {min(others)} is not about predicted numbers. {_NEEDS}")
        return found if found.claims else None

    @property
    def claims(self) -> tuple[str, ...]:
        """Models are ranked by the first."""
        given = {MAE.name: self.cap, WITHIN.name: self.tolerance}
        return (*(n for n in given if given[n] is not None), *[COVERAGE.name] * self.intervals)

    @property
    def reads_predictions(self) -> bool:
        return self.cap is not None or self.tolerance is not None

    def limit(self, metric: Metric) -> dict[str, float]:
        """The cap or the tolerance, for the evidence of a claim on this metric."""
        limit = metric.compared.limit
        return {limit.option: getattr(self, limit.option)} if limit else {}

    def title(self, metric: Metric) -> str:
        limit = metric.limit
        return limit.title.format(in_full(getattr(self, limit.option))) if limit else metric.title


def in_full(number: Any) -> str:
    """A tolerance or a cap with all its digits, since the claim is about just that number."""
    return f"{number:,}".removesuffix(".0")


def check_limits(tolerance: Any, cap: Any) -> None:
    if tolerance is not None and not (_is_number(tolerance) and 0 <= tolerance < _LARGEST):
        raise ValueError(f"The tolerance must be a number from 0 up; got {tolerance!r}.")
    if cap is not None and not (_is_number(cap) and 1 / _LARGEST < cap < _LARGEST):
        raise ValueError(f"The cap must be a number above 0; got {cap!r}.")


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
