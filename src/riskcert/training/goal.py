"""What is to be certified, and how delta is shared, all settled before any row is read."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

CLAIMS = ("error", "sensitivity", "specificity", "precision", "npv", "per_class")
CLAIMS_ON_POSITIVE = ("sensitivity", "specificity", "precision", "npv")
RATES = ("sensitivity", "specificity")

# With a threshold the two rates are the point, so the ROC band and all other claims get little.
BAND_SHARE = Fraction(1, 100)
_SIDE_SHARE = Fraction(1, 25)


@dataclass(frozen=True, kw_only=True)
class Goal:
    """The claims asked for. ``target`` is a rate's name and the value to guarantee for it."""

    delta: float
    claims: tuple[str, ...] = ("error",)
    positive: Any = None
    target: tuple[str, float] | None = None

    @property
    def shares(self) -> dict[str, Fraction]:
        """The share of delta for each claim. A threshold always claims both rates."""
        if self.target is None:
            return dict.fromkeys(self.claims, Fraction(1, len(self.claims)))
        others = [claim for claim in self.claims if claim not in RATES]
        for_rates = 1 - BAND_SHARE - (_SIDE_SHARE if others else 0)
        return dict.fromkeys(RATES, for_rates / 2) | {c: _SIDE_SHARE / len(others) for c in others}

    def allow_only(self, claims: tuple[str, ...], method: str) -> None:
        """Refuse what this method has no proof for."""
        if self.target is not None:
            raise ValueError(
                f'The method "{method}" cannot guarantee a {self.target[0]} by a threshold. '
                'Use the method "holdout".'
            )
        if unproved := [claim for claim in self.claims if claim not in claims]:
            raise ValueError(
                f'The method "{method}" has no proof for the claim {unproved[0]}. '
                'Use the method "holdout".'
            )
