"""A certificate as a Markdown paragraph for a model card."""

import re
from html import escape

from riskcert._util.text import printable
from riskcert.certificate import Certificate
from riskcert.certificate.assumptions import assumptions
from riskcert.certificate.theorems.judged import JUDGED
from riskcert.report.findings import findings
from riskcert.report.text.audit import other_models
from riskcert.report.text.comparison import ComparisonText
from riskcert.report.text.headline import headline, main_claims
from riskcert.report.text.phrases import joined, observed_on, unit
from riskcert.report.units import Units
from riskcert.report.verdicts import baseline_of, differences

_MARKUP = re.compile(r"[\\`*_\[\]{}|~$#!]")
# What code hosts turn into a mention, an emoji or a link, even after a backslash.
_LINKING = re.compile(r"@|#(?=\d)|:(?=[\w/+-])|(?<=www)(?=\.)", re.IGNORECASE)


def model_card(certificate: Certificate) -> str:
    """Give one paragraph: the claim, its evidence, its assumptions and how to check it."""
    head = headline(certificate)
    if baseline_of(certificate) is None:
        observed = _observed(certificate)
        others = other_models(certificate, findings(certificate, most_slices=0))
    else:
        text = ComparisonText(certificate)
        observed, others = [f"For {text.line(each)}" for each in text.listed], []
        if len(text.found) == 1:
            observed = text.lines()[:1]
    sentences = [
        *filter(None, [head.alarm]),
        head.sentence,
        *map(str, head.cautions),
        *observed,
        *head.remarks,
        *others[:1],
        *(f"{line.strip()}." for line in others[1:]),
        *head.notes,
        _method(certificate, head.method),
        f"It rests on these assumptions. {' '.join(assumptions(certificate))}",
    ]
    return (
        f"**Certified performance.** {as_markdown(' '.join(sentences))} Check it with "
        "`riskcert verify certificate.json`.\n"
    )


def as_markdown(text: str) -> str:
    """One line in which no name or label is read as Markdown, as HTML or as a mention."""
    text = _MARKUP.sub(r"\\\g<0>", printable(text).replace("\n", " "))
    return _LINKING.sub(r"\g<0><!-- -->", escape(text, quote=False))


def _observed(certificate: Certificate) -> list[str]:
    """The remarks on a monitor already say what was observed."""
    if certificate.method == "monitor":
        return []
    units = Units.of_page(certificate)
    parts = [
        f"{units.title(claim.metric)} was {units.observed(claim)} on "
        + observed_on(claim, unit(certificate))
        for claim in main_claims(certificate)
        if claim.observed is not None
    ]
    is_estimate = any(claim.theorem == JUDGED.name for claim in certificate.singles)
    return [f"The {'estimated' if is_estimate else 'observed'} {joined(parts)}."] if parts else []


def _method(certificate: Certificate, method: str) -> str:
    claims = differences(certificate) + main_claims(certificate)
    theorems = dict.fromkeys(claim.theorem for claim in claims)
    sentence = f"Method: {method.lower()}" + (f" ({', '.join(theorems)})" if theorems else "")
    if data := certificate.record.data:
        sentence += f", on {data.name} (SHA-256 {data.sha256[:12]})"
    return f"{sentence}."
