"""The words for a claim, shared by the terminal, the page and the model card."""

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import CLASS_COLUMN, METRICS
from riskcert.certificate.theorems import rules, schemes, uniform
from riskcert.report.text.numbers import confidence, counted, percent, percent_down, percent_up

# Labels that say nothing without the name of their column.
_BARE_LABELS = ("yes", "no", "y", "n", "true", "false", "1", "0", "-1", "positive")
_ON_TRAINING_ROWS = {theorem.name for theorem in (*rules.THEOREMS, *uniform.THEOREMS)}
MOST_NAMED = 10


def opening(certificate: Certificate) -> str:
    """The start of a sentence that makes a claim."""
    return f"With {confidence(certificate.delta)} confidence"


def guarantee(claim: Claim) -> str:
    """A claim's bounds in words, such as "at most 4.2%"."""
    if claim.side == "both":
        return f"between {percent_down(claim.lower)} and {percent_up(claim.upper)}"
    if claim.side == "lower":
        return f"at least {percent_down(claim.lower)}"
    return f"at most {percent_up(claim.upper)}"


def span(claim: Claim) -> str:
    """Both ends of a claim, such as "1.5% to 4.2%"."""
    return f"{percent_down(claim.lower)} to {percent_up(claim.upper)}"


def unit(certificate: Certificate) -> str:
    """What the certificate counts: "row", "group", or in a long table "item"."""
    if certificate.record.groups:
        return "group"
    return "item" if certificate.record.request.item else "row"


def subject(certificate: Certificate, claim: Claim) -> str:
    """What a claim is about, such as "sensitivity for 'malignant'"."""
    kind, positive = METRICS[claim.metric], certificate.record.positive_label
    if kind.per_class:
        return f"error on class {claim.slice.get(CLASS_COLUMN)!r}"
    if certificate.method == "monitor" and claim.slice:
        return f"error at the alarm, over rows {claim.slice.get('rows')}"
    if not kind.needs_positive or positive is None:
        return kind.title
    target = certificate.record.request.target
    needs_column = target and str(positive).casefold() in _BARE_LABELS
    return f"{kind.title} for {f'{target} = ' if needs_column else ''}{positive!r}"


def statement(certificate: Certificate, claim: Claim) -> str:
    """A line in a list of claims, with what was observed."""
    observed = seen(claim, unit(certificate))
    return f"  {subject(certificate, claim)} is {guarantee(claim)} ({observed})"


def seen(claim: Claim, unit: str) -> str:
    """What was observed, such as "observed: 2.1% on 240 rows"."""
    if claim.observed is None:
        return "not observed directly" if claim.n else f"no {unit} to observe it on"
    return f"observed: {percent(claim.observed)} on {observed_on(claim, unit)}"


def observed_on(claim: Claim, unit: str) -> str:
    """The rows behind an observed rate. Those that shaped the model must not pass for a test."""
    if claim.theorem == schemes.PREFERENT.name and (kept := claim.evidence["kept"]):
        return f"{counted(claim.n, unit)}, counting the {kept:,} that it learned from as wrong"
    if claim.theorem == schemes.COMPRESSION.name:
        return counted(claim.n - claim.evidence["kept"], f"training {unit}")
    return counted(claim.n, f"training {unit}" if claim.theorem in _ON_TRAINING_ROWS else unit)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def joined(parts: list[str]) -> str:
    """Join phrases as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def first_few(parts: list[str]) -> str:
    """List the first phrases, and count the others."""
    shown, hidden = ", ".join(parts[:MOST_NAMED]), len(parts) - MOST_NAMED
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown
