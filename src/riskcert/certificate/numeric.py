"""The claims on predicted numbers: how they are asked for, and each row's loss."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from riskcert.certificate.metrics import COVERAGE, ERROR, MAE, NUMERIC_METRICS, WITHIN

Floats = NDArray[np.float64]

_LARGEST = 1e200
_NEEDS = (
    "The claim within takes --tolerance, mae takes --cap, and coverage takes --lower and --upper "
    "(tolerance=, cap= and intervals= in Python)."
)


class NumericClaims(NamedTuple):
    claims: tuple[str, ...]
    coverage: float | None
    tolerance: float | None
    cap: float | None

    @classmethod
    def checked(cls, claims: Any, coverage: Any, tolerance: Any, cap: Any) -> Self:
        """The claims that are named, and those whose number is given."""
        names = [claims] if isinstance(claims, str) else list(claims or ())
        if not all(isinstance(name, str) and name in NUMERIC_METRICS for name in names):
            raise ValueError(
                f"For a target that is a number, the claims must be among "
                f"{', '.join(NUMERIC_METRICS)}; got {claims!r}."
            )
        if coverage is not None and not (_is_number(coverage) and 0 < coverage < 1):
            raise ValueError(f"The coverage must be between 0 and 1, as in 0.9; got {coverage!r}.")
        _check_limits(tolerance, cap)
        if WITHIN.name in names and tolerance is None:
            raise ValueError(
                "The claim within needs the largest error that you accept, in the target's units: "
                "--tolerance (tolerance= in Python)."
            )
        given = {COVERAGE.name: coverage, WITHIN.name: tolerance, MAE.name: cap}
        asked = tuple(name for name, value in given.items() if name in names or value is not None)
        if not asked:
            raise ValueError("There is nothing to claim: give a coverage, a tolerance or a cap.")
        return cls(asked, *(None if value is None else float(value) for value in given.values()))


class Measure(Struct, frozen=True):
    """What an audit of numbers bounds. ``limit`` is the tolerance or the cap, if it has one."""

    name: Literal["coverage", "within", "mae"]
    limit: float | None = None

    @classmethod
    def asked(
        cls, has_intervals: bool, tolerance: Any, cap: Any, claims: Sequence[str]
    ) -> "Measure | None":
        """The one measure that these options name, if they name any."""
        if tolerance is None and cap is None and not has_intervals:
            if NUMERIC_METRICS.keys() & set(claims):
                raise ValueError(_NEEDS)
            return None
        _check_limits(tolerance, cap)
        found = [cls("coverage")] * has_intervals
        found += [] if tolerance is None else [cls("within", float(tolerance))]
        found += [] if cap is None else [cls("mae", float(cap))]
        if len(found) > 1 or not set(claims) <= {ERROR.name, found[0].name}:
            raise ValueError(
                f"An audit of numbers bounds one thing. {_NEEDS} For bounds that hold together, "
                "make an audit for each, with --attempts set to their number."
            )
        return found[0]

    @property
    def given(self) -> Literal["losses", "correct"]:
        return "losses" if self.name == MAE.name else "correct"

    @property
    def range(self) -> tuple[float, float]:
        return 0.0, self.limit if self.limit and self.name == MAE.name else 1.0

    @property
    def title(self) -> str:
        if self.name == MAE.name:
            return f"mean absolute error (capped at {in_full(self.limit)})"
        return COVERAGE.title if self.limit is None else f"share within {in_full(self.limit)}"


def in_full(number: Any) -> str:
    """A tolerance or a cap with all its digits, since the claim is about just that number."""
    return f"{number:,}".removesuffix(".0")


def _check_limits(tolerance: Any, cap: Any) -> None:
    if tolerance is not None and not (_is_number(tolerance) and 0 <= tolerance < _LARGEST):
        raise ValueError(f"The tolerance must be a number from 0 up; got {tolerance!r}.")
    if cap is not None and not (_is_number(cap) and 1 / _LARGEST < cap < _LARGEST):
        raise ValueError(f"The cap must be a number above 0; got {cap!r}.")


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def beyond_tolerance(y: Floats, predicted: Floats, tolerance: float) -> NDArray[np.bool_]:
    """A prediction that is no number is wrong. 0.4 is within 0.1 of 0.3, though floats differ."""
    return ~(np.abs(y - predicted) <= tolerance + 2 * np.spacing(np.abs(y) + tolerance))


def capped_errors(y: Floats, predicted: Floats, cap: float) -> Floats:
    """Each error as a share of the cap. A prediction that is no number costs all of it."""
    return np.fmin(np.abs(y - predicted), cap) / cap


def outside(y: Floats, lower: Floats, upper: Floats) -> NDArray[np.bool_]:
    return ~((lower <= y) & (y <= upper))
