"""The words for a claim, shared by the terminal, the page and the model card."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from riskcert.certificate import THEOREMS, Certificate, Claim
from riskcert.certificate.metrics import (
    CLASS_COLUMN,
    CLEARED,
    FLAGGED,
    METRICS,
    NEGATIVES,
    POSITIVES,
    Condition,
    Metric,
)
from riskcert.certificate.monitoring import watched_by
from riskcert.certificate.records import Period
from riskcert.certificate.theorems import classes, decisions, judged, rules, schemes, uniform
from riskcert.report.text.numbers import confidence, counted
from riskcert.report.units import PLAIN, Units

# Labels that say nothing without the name of their column.
_BARE_LABELS = ("yes", "no", "y", "n", "true", "false", "1", "0", "-1", "positive")
_ON_TRAINING_ROWS = {theorem.name for theorem in (*rules.THEOREMS, *uniform.THEOREMS)}
_KINDS_OF_ROW: dict[Condition | None, str] = {
    POSITIVES: "positive row",
    NEGATIVES: "negative row",
    FLAGGED: "flagged row",
    CLEARED: "unflagged row",
}
MOST_NAMED = 10


class Words(NamedTuple):
    """A part of a sentence. A page makes the bounds and verdicts stand out."""

    text: str
    is_bound: bool = False


class Listing(NamedTuple):
    """A sentence and any items that it opens, which each view lays out in its own way."""

    opening: str
    items: Sequence[str] = ()


def indented(listings: Iterable[Listing]) -> list[str]:
    """Lines for a terminal."""
    return [line for first, items in listings for line in (first, *(f"  {s}" for s in items))]


def plain(parts: list[Words]) -> str:
    return "".join(part.text for part in parts)


def opening(certificate: Certificate) -> str:
    """The start of a sentence that makes a claim."""
    return f"With {confidence(certificate.delta)} confidence"


def guarantee(claim: Claim) -> str:
    """A claim's bounds as it stores them, in words such as "at most 4.2%"."""
    return PLAIN.bound(claim)


def span(claim: Claim) -> str:
    return PLAIN.span(claim)


def unit(certificate: Certificate) -> str:
    """What the certificate counts: "row", "group", "scenario", or in a long table "item"."""
    if certificate.record.groups:
        return "group"
    return "item" if certificate.record.request.item else certificate.record.noun


def population(certificate: Certificate) -> str:
    """The rows that a model's claims are about: "on new rows", or those of a later period."""
    if (period := certificate.record.period) is None:
        return f"on new {unit(certificate)}s"
    return f"on average over the {unit(certificate)}s of {period_name(period)}"


def period_name(period: Period) -> str:
    return f"the period {' to '.join(dict.fromkeys([period.first, period.last]))}"


def subject(certificate: Certificate, claim: Claim) -> str:
    """What a claim is about, such as "sensitivity for 'malignant'"."""
    kind, units = METRICS[claim.metric].compared, Units.of_page(certificate)
    positive = certificate.record.positive_label
    if kind.per_class:
        return f"{units.measure} on class {claim.slice.get(CLASS_COLUMN)!r}"
    if certificate.record.sets and claim.slice:
        return f"{kind.title} of class {claim.slice.get(CLASS_COLUMN)!r}"
    if certificate.record.is_live and claim.slice:
        name = watched_by(claim)
        return (
            f"{METRICS[name].title} at the alarm, over {rows_of(name)}s {claim.slice.get('rows')}"
        )
    if not kind.needs_positive or positive is None:
        return units.title(kind.name)
    target = certificate.record.request.target
    needs_column = target and str(positive).casefold() in _BARE_LABELS
    label = f"{target} = {positive!r}" if needs_column else repr(positive)
    return f"{kind.title} for {label}{units.at_prevalence(kind.name)}"


def watched_name(certificate: Certificate, metric: str) -> str:
    """A monitor's metric, such as "sensitivity for 'fraud'"."""
    kind, positive = METRICS[metric], certificate.record.positive_label
    return f"{kind.title} for {positive!r}" if kind.needs_positive else kind.title


def rows_of(metric: str) -> str:
    """One of the rows that a metric is about, such as "positive row"."""
    return _KINDS_OF_ROW.get(METRICS[metric].rows, "row")


def why_no_difference(metric: Metric) -> str:
    if metric.rows_depend_on_model:
        return "each model has its own rows for it, so no difference is bounded"
    return "each model has its own bound, but no difference is bounded"


def statement(certificate: Certificate, claim: Claim) -> str:
    """A line in a list of claims, with what was observed."""
    units = Units.of_page(certificate)
    return f"  {subject(certificate, claim)} is {bound_and_seen(claim, unit(certificate), units)}"


def bound_and_seen(claim: Claim, unit: str, units: Units) -> str:
    return f"{units.bound(claim)} ({seen(claim, unit, units)})"


def seen(claim: Claim, unit: str, units: Units = PLAIN) -> str:
    """What was observed, such as "observed: 2.1% on 240 rows"."""
    if claim.observed is None and "quantity" in claim.evidence and claim.n:
        return f"its {counted(claim.n, unit)} give no finite estimate"
    if claim.observed is None:
        return "not observed directly" if claim.n else f"no {unit} to observe it on"
    is_weighted = "quantity" in claim.evidence and not METRICS[claim.metric].is_ratio
    verb = "estimated" if is_weighted or claim.theorem == judged.JUDGED.name else "observed"
    return f"{verb}: {units.observed(claim)} on {observed_on(claim, unit)}"


def observed_on(claim: Claim, unit: str) -> str:
    """The rows behind an observed rate. Those that shaped the model must not pass for a test."""
    if claim.theorem == schemes.PREFERENT.name and (kept := claim.evidence["kept"]):
        return f"{counted(claim.n, unit)}, counting the {kept:,} that it learned from as wrong"
    if claim.theorem == judged.JUDGED.name:
        return (
            f"{counted(claim.n, f'labelled {unit}')} and {claim.evidence['judged']:,} judged ones"
        )
    if claim.theorem == classes.F1_BY_CLASS.name and "labels" not in claim.evidence:
        return f"{counted(claim.n, unit)}, each positive or flagged"
    if THEOREMS[claim.theorem] in decisions.THEOREMS and (kept := claim.evidence["kept"]):
        return f"{counted(claim.n, unit)}, counting the {kept:,} that were kept as broken"
    if claim.theorem in (schemes.COMPRESSION.name, schemes.COMPRESSION_KL.name):
        return counted(claim.n - claim.evidence["kept"], f"training {unit}")
    return counted(claim.n, f"training {unit}" if claim.theorem in _ON_TRAINING_ROWS else unit)


def slice_name(levels: Mapping[str, str]) -> str:
    """A slice in words, such as "age >= 60 and site = 'north'"."""
    return " and ".join(_condition(column, level) for column, level in levels.items())


def _condition(column: str, level: str) -> str:
    # Format 1 does not say which columns were cut, so a range is known by its stored name.
    if level.startswith(("< ", ">= ")):
        return f"{column} {level}"
    is_range = level.startswith("[") and level.endswith(")")
    return f"{column} in {level}" if is_range else f"{column} = {level!r}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def joined(parts: list[str]) -> str:
    """Join phrases as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def first_few(parts: list[str]) -> str:
    """List the first phrases, and count the others."""
    shown, hidden = ", ".join(parts[:MOST_NAMED]), len(parts) - MOST_NAMED
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown
