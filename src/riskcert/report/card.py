"""A certificate as a Markdown paragraph for a model card."""

import re
from html import escape

from riskcert._util.text import printable
from riskcert.certificate import Certificate
from riskcert.certificate.theorems.judged import JUDGED
from riskcert.report.findings import findings
from riskcert.report.text.audit import other_models
from riskcert.report.text.comparison import ComparisonText
from riskcert.report.text.gaps import GapText
from riskcert.report.text.headline import main_claims
from riskcert.report.text.phrases import joined, observed_on, unit
from riskcert.report.units import Units
from riskcert.report.verdicts import differences
from riskcert.report.withholding import Withholding

_MARKUP = re.compile(r"[\\`*_\[\]{}|~$#!]")
# What code hosts turn into a mention, an emoji or a link, even after a backslash.
_LINKING = re.compile(r"@|#(?=\d)|:(?=[\w/+-])|(?<=www)(?=\.)", re.IGNORECASE)


def model_card(certificate: Certificate) -> str:
    """Give one paragraph: the claim, its evidence, its assumptions and how to check it."""
    hide = Withholding(certificate)
    head = hide.headline()
    observed, others = _evidence(hide), []
    if not hide.is_on and certificate.record.baseline is None:
        others = other_models(certificate, findings(certificate, most_slices=0))
    sentences = [
        *filter(None, [head.alarm]),
        head.sentence,
        *map(str, head.cautions),
        *observed,
        *head.remarks,
        *(" ".join([first, *(f"{item}." for item in items)]) for first, items in others),
        *head.notes,
        _method(certificate, head.method),
        f"It rests on these assumptions. {' '.join(hide.assumptions())}",
    ]
    return (
        f"{cover_lines(certificate)}**Certified performance.** "
        f"{as_markdown(' '.join(sentences))} Check it with "
        f"`riskcert verify certificate.json`.\n{_gap_list(hide)}"
    )


def _evidence(hide: Withholding) -> list[str]:
    """What was observed, or each comparison with the baseline, as far as it may be shown."""
    if hide.certificate.record.baseline is None:
        return [] if hide.hides_totals else _observed(hide.certificate)
    text = ComparisonText(hide.certificate)
    if hide.is_on:
        return [
            f"In the {text.subject(each)}, {each.model!r} minus the baseline is "
            f"{text.units.bound(each.claim)}."
            for each in text.listed
            if hide.allows(each.claim)
        ]
    if len(text.found) == 1:
        return text.lines()[:1]
    return [f"For {text.line(each)}" for each in text.listed]


def cover_lines(certificate: Certificate) -> str:
    """The user's title, author and so on, to stand above other Markdown."""
    cover = certificate.record.cover
    entries = {
        "Author": cover.author,
        "Date": cover.date,
        "Intended use": cover.intended_use,
        "Model": cover.model_description,
    }
    lines = [f"- {name}: {as_markdown(text)}" for name, text in entries.items() if text]
    blocks = [cover.title and f"## {as_markdown(cover.title)}", "\n".join(lines)]
    return "".join(f"{block}\n\n" for block in blocks if block)


def _gap_list(hide: Withholding) -> str:
    """The paragraph gives the largest gap, and a list gives the others that are proved."""
    return "".join(
        f"\n{as_markdown(opening)}\n\n" + "".join(f"- {as_markdown(gap)}\n" for gap in gaps)
        for opening, gaps in GapText(hide.certificate).proved()
        if len(gaps) > 1 and not hide.is_on
    )


def as_markdown(text: str) -> str:
    """One line in which no name or label is read as Markdown, as HTML or as a mention."""
    text = _MARKUP.sub(r"\\\g<0>", printable(text).replace("\n", " "))
    return _LINKING.sub(r"\g<0><!-- -->", escape(text, quote=False))


def _observed(certificate: Certificate) -> list[str]:
    """The remarks on a monitor already say what was observed."""
    if certificate.record.is_live:
        return []
    units = Units.of_page(certificate)
    parts = [
        f"{units.title(claim.metric)} was {units.observed(claim)} on "
        + observed_on(claim, unit(certificate))
        for claim in main_claims(certificate)
        if claim.observed is not None and not claim.slice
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
