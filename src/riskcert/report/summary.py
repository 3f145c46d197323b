"""A certificate in a few plain sentences."""

from importlib import import_module

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import CLASS_COLUMN, METRICS
from riskcert.report.numbers import confidence, counted, percent, percent_down, percent_up

# These methods have a module of their own, with a function of the same name.
_OWN_SUMMARIES = {name: f"{name}_summary" for name in ("audit", "threshold", "monitor")}
_MOST_CLASSES_NAMED = 12


def summary(certificate: Certificate) -> list[str]:
    """The claim comes first; then what it compares with, what it rests on, and what voids it."""
    if (name := _OWN_SUMMARIES.get(certificate.method)) is not None:
        return getattr(import_module(f"riskcert.report.{name}"), name)(certificate)
    return [
        *_claims(certificate),
        *_trivial_guess(certificate),
        *_model(certificate),
        *certificate.provenance.get("notes", []),
        assumption(certificate),
        attempts(certificate),
    ]


def guarantee(claim: Claim) -> str:
    """A claim's bounds in words, such as "at most 4.2%"."""
    if claim.side == "both":
        return f"between {percent_down(claim.lower)} and {percent_up(claim.upper)}"
    if claim.side == "lower":
        return f"at least {percent_down(claim.lower)}"
    return f"at most {percent_up(claim.upper)}"


def assumption(certificate: Certificate) -> str:
    if _unit(certificate) == "group":
        return (
            "This assumes that the groups are independent draws from the same source as future "
            "ones. Each group counts once, whatever its size."
        )
    return "This assumes that the rows are independent draws from the same source as future ones."


def attempts(certificate: Certificate) -> str:
    if certificate.attempts > 1:
        return f"The bound pays for {certificate.attempts} runs, so you may keep the best of them."
    return "Keeping the best of several runs voids the bound; --attempts K pays for K runs."


def _unit(certificate: Certificate) -> str:
    return "group" if certificate.provenance.get("sample", {}).get("groups") else "row"


def _claims(certificate: Certificate) -> list[str]:
    opening = f"With {confidence(certificate.delta)} confidence"
    claims, unit = certificate.singles, _unit(certificate)
    if len(claims) == 1 and claims[0].metric == "error":
        claim = claims[0]
        first = f"{opening}, this model's error on new {unit}s is {guarantee(claim)}."
        if claim.observed is None:
            return [first]
        return [first, f"It was {percent(claim.observed)} on {counted(claim.n, unit)} scored."]
    by_class = sorted((claim for claim in claims if claim.slice), key=lambda claim: -claim.upper)
    shown = [claim for claim in claims if not claim.slice] + by_class[:_MOST_CLASSES_NAMED]
    lines = [f"  {_subject(certificate, c)} is {guarantee(c)} ({_seen(c, unit)})" for c in shown]
    if hidden := len(claims) - len(shown):
        lines.append(f"  and the certificate has lower bounds on error for {hidden} more classes")
    return [f"{opening}, all of these hold for this model on new {unit}s:", *lines]


def _subject(certificate: Certificate, claim: Claim) -> str:
    if claim.slice:
        return f"error on class {claim.slice.get(CLASS_COLUMN)!r}"
    positive = certificate.provenance.get("request", {}).get("positive")
    kind = METRICS[claim.metric]
    return f"{kind.title} for {positive!r}" if kind.is_rate and positive is not None else kind.title


def _seen(claim: Claim, unit: str) -> str:
    if claim.observed is None:
        return f"no {unit} to observe it on"
    return f"observed: {percent(claim.observed)} on {counted(claim.n, unit)}"


def _trivial_guess(certificate: Certificate) -> list[str]:
    trivial = certificate.provenance.get("trivial")
    if not trivial or not trivial["n"]:
        return []
    error = trivial["errors"] / trivial["n"]
    sentence = f"Always guessing {trivial['label']!r} is wrong on {percent(error)} of the rows"
    if certificate.overall is not None and certificate.upper >= error:
        sentence += ", so the certified error is no better than that guess"
    return [f"{sentence}."]


def _model(certificate: Certificate) -> list[str]:
    model = certificate.provenance.get("model", {})
    if "description" not in model:
        return []
    sentences = [f"The model is {model['description']}{':' if model.get('rules') else '.'}"]
    sentences += [f"  {line}" for line in model.get("rules", [])]
    if (threshold := model.get("threshold")) is not None:
        sentences.append(f"It calls a row positive when its score is at least {threshold!r}.")
    return sentences
