"""A level that a classifier is made to meet: its claims and their shares."""

import math
from collections.abc import Mapping
from fractions import Fraction
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from riskcert.certificate.interval import one_minus
from riskcert.certificate.metrics import ANSWERED, COVERAGE, SELECTIVE_ERROR
from riskcert.certificate.records import Record

if TYPE_CHECKING:
    from riskcert.certificate.document import Certificate

# By option, the claims that it brings, its own first. All other claims divide what is left.
_SHARES = {
    "max_error": {SELECTIVE_ERROR.name: Fraction(9, 10), ANSWERED.name: Fraction(3, 50)},
    "precision": {"precision": Fraction(9, 10), "sensitivity": Fraction(3, 50)},
    "coverage": {COVERAGE.name: Fraction(24, 25)},
}
AIM_OPTIONS = tuple(_SHARES)
# Each of these would set the model's answers, or the meaning of its rates, in a way of its own.
RIVALS = (*AIM_OPTIONS, "sensitivity", "specificity", "cost", "prevalence", "two_sided")
_PILOT = Fraction(1, 10)


class Aim(NamedTuple):
    """An option, such as ``max_error``, and the level that was asked for."""

    option: str
    level: float

    @classmethod
    def asked(cls, settings: Mapping[str, Any]) -> "Aim | None":
        given = [n for n in RIVALS if settings.get(n) is not None and settings[n] is not False]
        if not given or (option := given[0]) not in AIM_OPTIONS:
            return None
        if len(given) > 1:
            raise ValueError(
                f"{flag(option)} and {flag(given[1])} ({option}= and {given[1]}= in Python) have "
                "no proof together. Give one of them, or make a run for each."
            )
        if not isinstance(level := settings[option], Real) or not 0 < float(level) < 1:
            example = "1% is 0.01" if option == "max_error" else "95% is 0.95"
            raise ValueError(
                f"{flag(option)} ({option}= in Python) must be above 0 and below 1, got "
                f"{level!r}; {example}."
            )
        return cls(option, float(level))

    @classmethod
    def recorded(cls, record: Record) -> "Aim | None":
        """The aim of a run. The coverage of a predicted number is a claim like any other."""
        levels = ((option, getattr(record.request, option)) for option in AIM_OPTIONS)
        found = (cls(option, level) for option, level in levels if level is not None)
        return None if record.regression else next(found, None)

    @property
    def shares(self) -> Mapping[str, Fraction]:
        return _SHARES[self.option]

    @property
    def metric(self) -> str:
        return next(iter(self.shares))

    @property
    def makes_sets(self) -> bool:
        return self.option == "coverage"

    @property
    def abstains(self) -> bool:
        return self.option == "max_error"

    @property
    def last_resort(self) -> str:
        """What keeps the guarantee if the level is out of reach."""
        if self.makes_sets:
            return "some labels are in every set"
        return f"no row is {'answered' if self.abstains else 'called positive'}"

    @property
    def most_error(self) -> float:
        return self.level if self.abstains else float(one_minus(self.level))


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def pilot_size(units: int) -> int:
    """How many of the rows or groups that the scores have not seen go to the pilot."""
    return math.floor(_PILOT * units)


def is_out_of_reach(certificate: "Certificate") -> bool:
    """Whether the model answers or flags nothing, or has a label that no set can rule out."""
    if (aim := Aim.recorded(certificate.record)) is None:
        return False
    return any(not c.n or c.evidence.get("everything") for c in certificate.select(aim.metric))
