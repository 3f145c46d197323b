"""What a certificate says first, wherever it is shown: the claim, then a few remarks."""

from dataclasses import dataclass

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.methods import METHODS
from riskcert.certificate.metrics import METRICS
from riskcert.report.findings import class_claims, findings
from riskcert.report.text import context
from riskcert.report.text.audit import error_alone, ranking_sentences, slice_name
from riskcert.report.text.model import trivial_guess
from riskcert.report.text.monitor import alarm_sentence, monitor_summary
from riskcert.report.text.numbers import counted, percent_up
from riskcert.report.text.phrases import guarantee, joined, opening, subject, unit
from riskcert.report.text.threshold import missed_target, rule_sentences

_LOTTERY = "Each row is answered by one of several models, drawn afresh. None is certified alone."


@dataclass(frozen=True)
class Headline:
    """``sentence`` states the main claims. ``alarm`` and ``cautions`` must not be missed."""

    method: str
    sentence: str
    alarm: str | None
    cautions: list[str]
    remarks: list[str]
    notes: list[str]


def headline(certificate: Certificate) -> Headline:
    """Put a certificate of any method into one sentence and its remarks."""
    name = certificate.method
    method = METHODS[name].title if name in METHODS else name.replace("_", " ").capitalize()
    cautions, notes = context.cautions(certificate), context.notes(certificate)
    if name == "monitor":
        alarm = alarm_sentence(certificate)
        apart = [alarm, *cautions, *notes]
        sentence, *remarks = (line for line in monitor_summary(certificate) if line not in apart)
    else:
        alarm, sentence = next(iter(missed_target(certificate)), None), _sentence(certificate)
        remarks = [
            *rule_sentences(certificate),
            *_audit_remarks(certificate),
            *[_LOTTERY] * (name == "progressive"),
            *trivial_guess(certificate),
        ]
    return Headline(method, sentence, alarm, cautions, remarks, notes)


def featured_model(certificate: Certificate) -> str | None:
    """The model to speak of: the one with the smallest bound, if there are several."""
    leading = certificate.overall or next(iter(certificate.claims), None)
    return leading.model if leading else None


def main_claims(certificate: Certificate) -> list[Claim]:
    """The featured model's claims, but for those on single classes and slices."""
    model = featured_model(certificate)
    return [c for c in certificate.singles if c.model == model and c.metric != "class_error"]


def claims_by_class(certificate: Certificate) -> list[Claim]:
    """The featured model's claims on each class, the largest bound first."""
    model = featured_model(certificate)
    singles = [c for c in certificate.singles if c.model == model and c.metric == "class_error"]
    claims = singles + class_claims(certificate, model)
    return sorted(claims, key=lambda claim: (claim.n == 0, -claim.upper))


def _sentence(certificate: Certificate) -> str:
    claims = main_claims(certificate)
    # The positive label is named once, with the first rate.
    first_rate = next((claim for claim in claims if METRICS[claim.metric].is_rate), None)
    bounds = [
        (subject(certificate, c) if c is first_rate else METRICS[c.metric].title, guarantee(c))
        for c in claims
    ]
    if not bounds and (classes := claims_by_class(certificate)):
        worst = percent_up(max(claim.upper for claim in classes))
        bounds = [("error on each listed class", f"at most {worst}")]
    if not bounds:
        return f"{opening(certificate)}, {counted(len(certificate.claims), 'claim')} hold together."
    (first, bound), *others = bounds
    clauses = [
        f"{_owned(certificate, first)} on new {unit(certificate)}s is {bound}",
        *(f"its {name} is {other}" for name, other in others),
    ]
    return f"{opening(certificate)}, {joined(clauses)}."


def _owned(certificate: Certificate, measure: str) -> str:
    if (model := featured_model(certificate)) is None:
        return f"this {'cut-off' if certificate.method == 'threshold' else 'model'}'s {measure}"
    return f"the {measure} of {model!r}"


def _audit_remarks(certificate: Certificate) -> list[str]:
    found, remarks = findings(certificate), []
    if (given := certificate.provenance.get("fractional")) is not None:
        meaning = "one minus the mean score" if given == "correct" else "the mean loss"
        remarks.append(f"Here the error is {meaning}, as some values lie between 0 and 1.")
    if ranking := ranking_sentences(certificate, found):
        remarks.append(" ".join([ranking[0], "The bound allows for that choice.", ranking[1]]))
    if found.slices and found.slices.worse:
        worst = found.slices.worse[0]
        remarks.append(
            f"On some slices, the error of {worst.model!r} is provably higher than overall. Where "
            f"{slice_name(worst)}, it is {guarantee(worst)}."
        )
    return remarks + error_alone(certificate, found)
