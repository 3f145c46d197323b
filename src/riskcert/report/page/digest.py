"""Whether a run's page was made of its certificate, so that one cannot be edited alone."""

import html
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import msgspec
from markupsafe import Markup, escape

from riskcert._util.text import printable
from riskcert.certificate import Certificate, CertificateError
from riskcert.certificate.cover import Cover

REPORT_FILE = "report.html"

_DIGEST = re.compile(r'<meta name="riskcert-certificate" content="(\w*)">')
_COVER = re.compile(r'<meta name="riskcert-cover" content="([^"]*)">')
# Pages of 0.1.0 list these among the notes, though the certificate does not hold them as text.
_ON_READING = re.compile(
    r"Only the sheet |The text was read as |The column names were taken |Numbers were read with "
    r"|\d+ empty rows? w|The last line has no line end "
)
# The page shortens long sentences from here on.
_SHOWN_WHOLE = 500


def page_digest(certificate: Certificate) -> str:
    """A hash of the whole certificate, but for the page's own hash, which comes later."""
    others = {name: sha for name, sha in certificate.record.files.items() if name != REPORT_FILE}
    return certificate.with_record(files=others).digest()


def cover_markup(cover: Cover) -> Markup:
    """For a page whose cover is not its certificate's, so that it can be made again."""
    return escape(json.dumps(msgspec.structs.asdict(cover)))


def cover_of(page: bytes) -> dict[str, Any]:
    """The entries that `cover_markup` put on a page, if it has any that can be read."""
    found = _COVER.search(page.decode(errors="replace"))
    try:
        cover = msgspec.json.decode(html.unescape(found[1]) if found else "", type=Cover)
        entries = msgspec.structs.asdict(cover)
        Cover().changed(**entries)
    except (ValueError, msgspec.DecodeError):
        return {}
    return entries


def check_page(page: str, certificate: Certificate) -> bool:
    """Raise CertificateError if the page is another's. False if it has no digest to tell by."""
    if found := _DIGEST.search(page):
        faults = iter(["it holds another digest"] * (found[1] != page_digest(certificate)))
    else:
        faults = _differences(page, certificate)
    for fault in faults:
        raise CertificateError(
            f"The certificate was changed after {REPORT_FILE} was made of it: {fault}."
        )
    return bool(found)


def _differences(page: str, certificate: Certificate) -> Iterator[str]:
    """Compare what a page of 0.1.0 shows first with the certificate."""
    record, heading = certificate.record, "".join(_within("<h1>", "</h1>", page))
    for word, number in re.findall(r"<b>at (most|least) ([0-9]{1,3}(?:\.[0-9]{1,22})?)%", heading):
        shown = Decimal(number)
        step = Decimal(1).scaleb(int(shown.as_tuple().exponent))
        margins = (
            shown - 100 * Decimal(repr(claim.upper))
            if word == "most"
            else 100 * Decimal(repr(claim.lower)) - shown
            for claim in certificate.claims
        )
        if not any(0 <= margin < step for margin in margins):
            yield f"the page says at {word} {number}%"
    if " on new " in heading and (" on new groups " in heading) != bool(record.groups):
        yield "they differ in whether rows are grouped"
    for delta in re.findall(r"chance of (?:at most|failure,) ([0-9.e-]+),", page):
        if delta != str(certificate.delta):
            yield f"the page has delta {delta}"
    for attempts in re.findall(r"<li>At most ([0-9]+) runs were made", page):
        if attempts != str(certificate.attempts):
            yield f"the page has {attempts} attempts"
    tables = [table.sha256 for table in record.tables.values()]
    if not set(_within("<dt>SHA-256</dt><dd>", "</dd>", page)) <= set(tables):
        yield "the page names another table"
    notes = {printable(note)[:_SHOWN_WHOLE] for note in record.notes}
    for note in _within("<p>", "</p>", "".join(_within("<aside>", "</aside>", page))):
        text = html.unescape(note)
        if text[:_SHOWN_WHOLE] not in notes and not _ON_READING.match(text):
            yield f"only the page has the note {text!r}"


def _within(opening: str, closing: str, markup: str) -> list[str]:
    return [rest.partition(closing)[0] for rest in markup.split(opening)[1:]]
