"""A level that a classifier is made to meet: its claims, their shares, and what must agree."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from riskcert.certificate.interval import one_minus
from riskcert.certificate.metrics import ANSWERED, CLASS_ERROR, COVERAGE, METRICS, SELECTIVE_ERROR
from riskcert.certificate.records import Record
from riskcert.certificate.theorems import THEOREMS, searches
from riskcert.certificate.theorems.searches import AFTER_SEARCH, LEARN_THEN_TEST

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
_RIVALS = (*AIM_OPTIONS, "sensitivity", "specificity", "cost", "prevalence", "two_sided")
_PILOT = Fraction(1, 10)


class Aim(NamedTuple):
    """An option, such as ``max_error``, and the level that was asked for."""

    option: str
    level: float

    @classmethod
    def asked(cls, settings: Mapping[str, Any]) -> "Aim | None":
        given = [n for n in _RIVALS if settings.get(n) is not None and settings[n] is not False]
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


def aim_faults(certificate: "Certificate") -> Iterator[str]:
    record, singles = certificate.record, certificate.singles
    aim = Aim.recorded(record)
    if (record.sets is not None, record.search is not None) != (
        aim is not None and aim.makes_sets,
        aim is not None and not aim.makes_sets,
    ):
        yield "The request and the record disagree on whether the model abstains or gives sets."
    for claim in singles:
        if (THEOREMS[claim.theorem] in searches.THEOREMS) != _rests_on_search(claim.metric, aim):
            yield f"The claim on {claim.name} does not fit how the threshold was found."
    if aim is None:
        return
    if sum(bool(getattr(record.request, name, None)) for name in _RIVALS) > 1:
        yield "The request has two targets, which have no proof together."
    if any(not certificate.select(metric) for metric in aim.shares):
        yield f"A claim that belongs to {flag(aim.option)} is missing."
    yield from _set_faults(certificate) if aim.makes_sets else _search_faults(certificate, aim)
    stated = {claim.evidence.get("threshold") for claim in singles}
    if len((stated | {record.model and record.model.threshold}) - {None}) > 1:
        yield "The certificate states two different thresholds."


def _rests_on_search(metric: str, aim: Aim | None) -> bool:
    """A threshold for a precision changes the labels. Abstaining leaves them as they are."""
    if aim is None or aim.makes_sets:
        return False
    return metric in aim.shares or not (aim.abstains or METRICS[metric].needs_scores)


def _set_faults(certificate: "Certificate") -> Iterator[str]:
    by_class = CLASS_ERROR.name in certificate.record.asked_metrics
    listed = certificate.select(CLASS_ERROR.name)
    stated = [claim.slice for claim in certificate.select(COVERAGE.name)]
    if stated != ([claim.slice for claim in listed] if by_class else [{}]):
        yield "The claims on coverage are not about the classes that were asked for."
    if any(
        c.share and c.evidence["everything"] for c in certificate.select(COVERAGE.name, slice={})
    ):
        yield "Sets of all the table's labels prove no coverage, since a new row may have another."


def _search_faults(certificate: "Certificate", aim: Aim) -> Iterator[str]:
    record, own = certificate.record, certificate.claim(aim.metric)
    assert record.search is not None
    if own.theorem != LEARN_THEN_TEST.name or own.evidence["most_error"] != aim.most_error:
        yield f"The request and the claim on {own.name} have different targets."
    if not isinstance(own.evidence.get("threshold"), float):
        yield f"The claim on {own.name} states no threshold."
    if (record.search.outlook is None) != bool(own.n):
        yield "The record and the claim disagree on whether the target was met."
    if record.search.pilot != pilot_size(record.search.pilot + record.search.tested):
        yield "The pilot is not the part of the rows that the method sets aside."
    paying = {theorem.name for theorem in AFTER_SEARCH.values()}
    tried = len(own.evidence["sizes_tried"])
    # Taking no row is one more rule, but for the aim's own claims, which then say nothing.
    paid = (c for c in certificate.singles if c.theorem in paying)
    if any(c.evidence["tried"] < tried + (c.metric not in aim.shares) for c in paid):
        yield "A claim pays for fewer thresholds than were tried."
    if max(own.evidence["sizes_tried"], default=0) > record.search.tested:
        yield "A threshold takes more rows than were tested."
