"""What a certificate says first, wherever it is shown: the claim, then a few remarks."""

from dataclasses import dataclass

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.coverage import why_unbounded
from riskcert.certificate.methods import method_of
from riskcert.certificate.metrics import METRICS
from riskcert.certificate.records import DecisionRecord
from riskcert.report.findings import class_claims, findings, own_claims, ranked
from riskcert.report.text import context, monitor
from riskcert.report.text.audit import error_alone, ranking_sentences
from riskcert.report.text.comparison import ComparisonText
from riskcert.report.text.decision import decision_remarks, decision_sentence
from riskcert.report.text.gaps import GapText
from riskcert.report.text.judged import judge_sentences
from riskcert.report.text.model import trivial_guess
from riskcert.report.text.numbers import counted
from riskcert.report.text.phrases import Words, opening, plain, population, slice_name, subject
from riskcert.report.text.regression import regression_remarks, regression_sentence
from riskcert.report.text.threshold import missed_target, rule_sentences
from riskcert.report.units import Units


@dataclass(frozen=True)
class Headline:
    """The ``parts`` state the main claims. ``alarm`` and ``cautions`` must not be missed.

    ``verdicts`` give the comparisons with a baseline in full, for a view that has no chart.
    """

    method: str
    parts: list[Words]
    alarm: str | None
    cautions: list[context.Caution]
    remarks: list[str]
    notes: list[str]
    verdicts: list[str]

    @property
    def sentence(self) -> str:
        return plain(self.parts)


def headline(certificate: Certificate, with_counts: bool = True) -> Headline:
    """Put a certificate of any method into one sentence and its remarks.

    Without counts, its alarm, cautions and notes give no number of rows, nor a share of them.
    """
    method, record = method_of(certificate), certificate.record
    cautions = context.cautions(certificate, with_counts)
    notes = context.notes(certificate, with_counts)
    verdicts: list[str] = []
    if record.is_live:
        alarm = " ".join(monitor.alarm_sentences(certificate)) or None
        parts = [Words(monitor.average_sentence(certificate))]
        remarks = [*monitor.recent_sentences(certificate), *monitor.left_out(certificate)]
        remarks.append(monitor.scope(certificate))
    elif record.regression:
        alarm = next(iter(why_unbounded(certificate, with_counts)), None)
        parts, remarks = regression_sentence(certificate), regression_remarks(certificate)
    elif isinstance(record, DecisionRecord):
        alarm, parts, remarks = None, decision_sentence(certificate), decision_remarks(certificate)
    elif record.baseline is not None:
        text = ComparisonText(certificate)
        parts, gate = text.headline(), text.gate()
        alarm = None if text.found.passed else gate
        met = [gate] if gate and not alarm else []
        remarks = [*met, *text.remarks(), *text.slice_remarks(), *GapText(certificate).remarks()]
        verdicts = [*text.lines(), *text.uncompared(), *met]
    else:
        alarm = next(iter(missed_target(certificate, with_counts)), None)
        parts = _sentence(certificate)
        remarks = [
            *rule_sentences(certificate),
            *_audit_remarks(certificate),
            *method.remarks,
            *trivial_guess(certificate),
        ]
    return Headline(method.title, parts, alarm, cautions, remarks, notes, verdicts)


def featured_model(certificate: Certificate) -> str | None:
    """The model to speak of: the one with the smallest bound, if there are several."""
    leading = certificate.overall or next(iter(ranked(certificate) or certificate.claims), None)
    return leading.model if leading else None


def main_claims(certificate: Certificate) -> list[Claim]:
    """The featured model's claims, but for those on single classes and slices."""
    claims = own_claims(certificate, featured_model(certificate))
    return [claim for claim in claims if not METRICS[claim.metric].per_class]


def claims_by_class(certificate: Certificate) -> list[Claim]:
    """The featured model's claims on each class, the largest bound first."""
    return class_claims(certificate, featured_model(certificate))


def _sentence(certificate: Certificate) -> list[Words]:
    claims, units = main_claims(certificate), Units.of_page(certificate)
    # The positive label is named once, with the first metric that needs it.
    naming = next((claim for claim in claims if METRICS[claim.metric].needs_positive), None)
    bounds = [
        (subject(certificate, c) if c is naming or c.slice else units.title(c.metric), c)
        for c in claims
    ]
    if not bounds and (classes := claims_by_class(certificate)):
        bounds = [(f"{units.measure} on each listed class", max(classes, key=lambda c: c.upper))]
    if not bounds:
        count = counted(len(certificate.claims), "claim")
        return [Words(f"{opening(certificate)}, {count} hold together.")]
    (first, _), *others = bounds
    if (model := featured_model(certificate)) is None:
        first = f"this {certificate.record.subject}'s {first}"
    else:
        first = f"the {first} of {model!r}"
    leads = [f"{opening(certificate)}, {first} {population(certificate)} is "]
    leads += [f", its {name} is " for name, _ in others[:-1]]
    leads += [f" and its {name} is " for name, _ in others[-1:]]
    parts = []
    for lead, (_, claim) in zip(leads, bounds, strict=True):
        parts += [Words(lead), Words(units.bound(claim), is_bound=claim.side != "both")]
    return [*parts, Words(".")]


def _audit_remarks(certificate: Certificate) -> list[str]:
    found, units, remarks = findings(certificate), Units.of_page(certificate), []
    if not units.range and (given := Units.of(certificate).given) is not None:
        meaning = "one minus the mean score" if given == "correct" else "the mean loss"
        remarks.append(f"Here the error is {meaning}, as some values lie between 0 and 1.")
    if ranking := ranking_sentences(certificate, found):
        remarks.append(" ".join([ranking[0], "The bound allows for that choice.", ranking[1]]))
    if found.slices and found.slices.worse:
        worst = found.slices.worse[0]
        remarks.append(
            f"On some slices, the {units.measure} of {worst.model!r} is provably "
            f"{'lower' if units.is_score else 'higher'} than overall. Where "
            f"{slice_name(worst.slice)}, it is {units.bound(worst)}."
        )
    remarks = GapText(certificate).remarks() + remarks
    return remarks + error_alone(certificate, found) + judge_sentences(certificate)
