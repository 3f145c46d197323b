"""A certificate as a Markdown paragraph for a model card."""

import re
from html import escape

from riskcert._util.text import printable
from riskcert.certificate import Certificate
from riskcert.certificate.assumptions import assumptions
from riskcert.certificate.metrics import METRICS
from riskcert.report.findings import findings
from riskcert.report.text.audit import other_models
from riskcert.report.text.headline import headline, main_claims
from riskcert.report.text.numbers import percent
from riskcert.report.text.phrases import joined, observed_on, unit

_MARKUP = re.compile(r"[\\`*_\[\]{}|~$#!]")


def model_card(certificate: Certificate) -> str:
    """Give one paragraph: the claim, its evidence, its assumptions and how to check it."""
    head = headline(certificate)
    others = other_models(certificate, findings(certificate, most_slices=0))
    sentences = [
        *filter(None, [head.alarm]),
        head.sentence,
        *map(str, head.cautions),
        *_observed(certificate),
        *head.remarks,
        *others[:1],
        *(f"{line.strip()}." for line in others[1:]),
        *head.notes,
        _method(certificate, head.method),
        f"It rests on these assumptions. {' '.join(assumptions(certificate))}",
    ]
    text = printable(" ".join(sentences)).replace("\n", " ")
    # Names and labels must not be read as Markdown or HTML.
    text = escape(_MARKUP.sub(r"\\\g<0>", text), quote=False)
    return f"**Certified performance.** {text} Check it with `riskcert verify certificate.json`.\n"


def _observed(certificate: Certificate) -> list[str]:
    """The remarks on a monitor already say what was observed."""
    if certificate.method == "monitor":
        return []
    parts = [
        f"{METRICS[claim.metric].title} was {percent(claim.observed)} on "
        + observed_on(claim, unit(certificate))
        for claim in main_claims(certificate)
        if claim.observed is not None
    ]
    return [f"The observed {joined(parts)}."] if parts else []


def _method(certificate: Certificate, method: str) -> str:
    theorems = dict.fromkeys(claim.theorem for claim in main_claims(certificate))
    sentence = f"Method: {method.lower()}" + (f" ({', '.join(theorems)})" if theorems else "")
    if data := certificate.record.data:
        sentence += f", on {data.name} (SHA-256 {data.sha256[:12]})"
    return f"{sentence}."
