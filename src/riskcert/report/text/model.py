"""A trained model's certificate in plain sentences."""

from riskcert.certificate import Certificate
from riskcert.certificate.metrics import ERROR
from riskcert.certificate.records import TrivialGuess
from riskcert.report.text.numbers import percent
from riskcert.report.text.phrases import (
    guarantee,
    observed_on,
    opening,
    population,
    statement,
    unit,
)
from riskcert.report.units import Units

_MOST_CLASSES_NAMED = 12


def comparable_guess(certificate: Certificate) -> TrivialGuess | None:
    """The guess errs at the table's mix of classes, which says nothing of a stated prevalence."""
    return None if certificate.record.terms.prevalence else certificate.record.trivial


def trivial_guess(certificate: Certificate) -> list[str]:
    """How always guessing the commonest class fares, and whether the bound beats it."""
    if (trivial := comparable_guess(certificate)) is None:
        return []
    rows = "period's rows" if certificate.record.period else "rows"
    sentence = (
        f"Always guessing {trivial.label!r} is wrong on {percent(trivial.error)} of the {rows}"
    )
    # A threshold gives up overall error on purpose, and is compared with guessing by its rates.
    aims_at_error = certificate.overall and certificate.record.operating_point is None
    if aims_at_error and certificate.upper >= trivial.error:
        verb = "may be" if certificate.record.groups else "is"
        sentence += f", so the certified error {verb} no better than that guess"
    caveat = " That counts rows, where the claims count groups." * bool(certificate.record.groups)
    return [f"{sentence}.{caveat}"]


def claim_lines(certificate: Certificate) -> list[str]:
    claims, noun = certificate.singles, unit(certificate)
    if len(claims) == 1 and certificate.select(ERROR.name) and not certificate.record.mix:
        claim = claims[0]
        measure = Units.of(certificate).measure
        about = f"this model's {measure} {population(certificate)}"
        first = f"{opening(certificate)}, {about} is {guarantee(claim)}."
        if claim.observed is None:
            return [first]
        return [first, f"It was {percent(claim.observed)} on {observed_on(claim, noun)}."]
    by_class = sorted((claim for claim in claims if claim.slice), key=lambda claim: -claim.upper)
    shown = [claim for claim in claims if not claim.slice] + by_class[:_MOST_CLASSES_NAMED]
    lines = [statement(certificate, claim) for claim in shown]
    if hidden := len(claims) - len(shown):
        lines.append(f"  and the certificate lists {hidden:,} more, none with a larger bound")
    return [
        f"{opening(certificate)}, all of these hold for this model {population(certificate)}:",
        *lines,
    ]


def model_lines(certificate: Certificate) -> list[str]:
    if (model := certificate.record.model) is None:
        return []
    ending = ":" if model.rules else "."
    return [f"The model is {model.description}{ending}", *(f"  {line}" for line in model.rules)]
