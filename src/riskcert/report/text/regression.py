"""A certificate about a predicted number in plain sentences, in the target's own units."""

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.metrics import COVERAGE, METRICS
from riskcert.certificate.numeric import in_full
from riskcert.certificate.records import Performance
from riskcert.report.text.numbers import as_given, figure, percent
from riskcert.report.text.phrases import (
    Words,
    guarantee,
    joined,
    opening,
    plain,
    population,
    seen,
    unit,
)

_TOGETHER = "The coverage is of all new {unit}s together, and can be lower for one kind of row."


def regression_lines(certificate: Certificate) -> list[str]:
    claims, noun = certificate.singles, unit(certificate)
    together = "all of these hold for this model" if len(claims) > 1 else "for this model"
    return [
        f"{opening(certificate)}, {together} {population(certificate)}:",
        *(f"  {plain(_claimed(certificate, c))} ({seen(c, noun)})" for c in claims),
    ]


def regression_sentence(certificate: Certificate) -> list[Words]:
    parts = [Words(f"{opening(certificate)}, for this model {population(certificate)}, ")]
    for number, claim in enumerate(claims := certificate.singles):
        lead = "" if not number else ", and " if number == len(claims) - 1 else ", "
        parts += [Words(lead), *_claimed(certificate, claim)]
    return [*parts, Words(".")]


def regression_remarks(certificate: Certificate) -> list[str]:
    """What was observed, beside always guessing the median."""
    if (found := certificate.record.regression) is None:
        return []
    remarks = []
    if own := _observed(found.model, "intervals {} wide on average"):
        remarks.append(f"Observed on the certifying {unit(certificate)}s, not guaranteed: {own}.")
    if guess := _observed(found.guess, "one interval {} wide for as many values"):
        remarks.append(f"Always guessing the median, {found.median:,.12g}, gives {guess}.")
    if certificate.select(COVERAGE.name):
        remarks.append(_TOGETHER.format(unit=unit(certificate)))
    return remarks


def _claimed(certificate: Certificate, claim: Claim) -> list[Words]:
    metric, target = METRICS[claim.metric], certificate.record.request.target
    bound, level = guarantee(claim), claim.evidence.get("level")
    if level is not None and claim.lower >= level:
        bound = f"at least {as_given(level)}"
    values = f"values of {target!r}" if target else "true values"
    limit = metric.limit and in_full(claim.evidence[metric.limit.option])
    before, after = (
        Words(text.format(values=values, limit=limit)) for text in metric.claim_in_words
    )
    return [before, Words(bound, is_bound=True), after]


def _observed(found: Performance, width: str) -> str:
    parts = []
    if found.width is not None:
        parts.append(width.format(figure(found.width)))
    if found.within is not None:
        parts.append(f"{percent(found.within)} within the tolerance")
    if found.error is not None:
        capped = "" if found.capped_error is None else f" ({figure(found.capped_error)} if capped)"
        parts.append(f"a mean absolute error of {figure(found.error)}{capped}")
    return joined(parts)
