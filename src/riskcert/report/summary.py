"""A certificate in a few plain sentences."""

from importlib import import_module

from riskcert.certificate import Certificate
from riskcert.report.numbers import counted, percent
from riskcert.report.phrases import guarantee, kept_as_errors, opening, seen, subject, unit
from riskcert.report.threshold_summary import missed_target, rule_sentences
from riskcert.tabular.source import reading_notes

# These methods have a module of their own, with a function of the same name.
_OWN_SUMMARIES = {name: f"{name}_summary" for name in ("audit", "threshold", "monitor")}
_MOST_CLASSES_NAMED = 12


def summary(certificate: Certificate) -> list[str]:
    """The claim comes first; then what it compares with, what it rests on, and what voids it."""
    if (name := _OWN_SUMMARIES.get(certificate.method)) is not None:
        return getattr(import_module(f"riskcert.report.{name}"), name)(certificate)
    return [
        *missed_target(certificate),
        *_claims(certificate),
        *notes(certificate),
        *rule_sentences(certificate),
        *trivial_guess(certificate),
        *_model(certificate),
        assumption(certificate),
        attempts(certificate),
    ]


def trivial_guess(certificate: Certificate) -> list[str]:
    """How always guessing the commonest class fares, and whether the bound beats it."""
    trivial = certificate.provenance.get("trivial")
    if not trivial or not trivial["n"]:
        return []
    error = trivial["errors"] / trivial["n"]
    sentence = f"Always guessing {trivial['label']!r} is wrong on {percent(error)} of the rows"
    # A threshold gives up overall error on purpose, and is compared with guessing by its rates.
    aims_at_error = certificate.overall and "operating_point" not in certificate.provenance
    if aims_at_error and certificate.upper >= error:
        sentence += ", so the certified error is no better than that guess"
    return [f"{sentence}."]


def notes(certificate: Certificate) -> list[str]:
    """What the method wants a reader to see, and anything unusual in reading the table."""
    provenance = certificate.provenance
    found = [*provenance.get("notes", []), *reading_notes(provenance.get("data", {}))]
    return list(dict.fromkeys(found))


def assumption(certificate: Certificate) -> str:
    """The assumption that every bound on new rows rests on."""
    if unit(certificate) == "group":
        return (
            "This assumes that the groups are independent draws from the same source as future "
            "ones. Each group counts once, whatever its size."
        )
    return "This assumes that the rows are independent draws from the same source as future ones."


def attempts(certificate: Certificate) -> str:
    """How many runs the bound pays for."""
    if certificate.attempts > 1:
        return f"The bound pays for {certificate.attempts} runs, so you may keep the best of them."
    return "Keeping the best of several runs voids the bound; --attempts K pays for K runs."


def _claims(certificate: Certificate) -> list[str]:
    claims, noun = certificate.singles, unit(certificate)
    if len(claims) == 1 and claims[0].metric == "error":
        claim = claims[0]
        first = f"{opening(certificate)}, this model's error on new {noun}s is {guarantee(claim)}."
        if claim.observed is None:
            return [first]
        scored = f"It was {percent(claim.observed)} on {counted(claim.n, noun)} scored"
        return [first, ", ".join(filter(None, [scored, kept_as_errors(claim)])) + "."]
    by_class = sorted((claim for claim in claims if claim.slice), key=lambda claim: -claim.upper)
    shown = [claim for claim in claims if not claim.slice] + by_class[:_MOST_CLASSES_NAMED]
    lines = [f"  {subject(certificate, c)} is {guarantee(c)} ({seen(c, noun)})" for c in shown]
    if hidden := len(claims) - len(shown):
        lines.append(f"  and the certificate lists {hidden:,} more, none of them worse")
    return [f"{opening(certificate)}, all of these hold for this model on new {noun}s:", *lines]


def _model(certificate: Certificate) -> list[str]:
    model = certificate.provenance.get("model", {})
    if "description" not in model:
        return []
    return [
        f"The model is {model['description']}{':' if model.get('rules') else '.'}",
        *(f"  {line}" for line in model.get("rules", [])),
    ]
