"""``riskcert report``"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from riskcert._util.atomic import write_file
from riskcert._util.reserving import real_path
from riskcert.cli import options
from riskcert.cli.headings import OUTPUT
from riskcert.cli.terminal import complain, say

_MARKDOWN_SUFFIXES = (".md", ".markdown")
_PAGE_SUFFIXES = (".html", ".htm")


def report(
    run: Path,
    /,
    *,
    out: Annotated[Path | None, Parameter(allow_leading_hyphen=True), OUTPUT] = None,
    force: options.Force = False,
    reporting: options.Reporting = options.NO_COVER,
) -> int:
    """Verify a certificate, and write it as a web page or as Markdown.

    Example: riskcert report run --out card.md

    Parameters
    ----------
    run
        A run folder or a certificate file.
    out
        A name that ends in .html for the page or in .md for Markdown, which - prints: a table of
        verdicts if the audit had a baseline, or else a paragraph for a model card. By default the
        page is written beside the certificate.
    """
    from riskcert.certificate import CertificateError, FormatError
    from riskcert.cli.destinations import check_new_file
    from riskcert.report.html import render
    from riskcert.report.page.digest import cover_of
    from riskcert.report.pull_request import markdown
    from riskcert.runs.folder import REPORT_FILE, Run

    stored = Run.open(run)
    own_page = stored.folder / REPORT_FILE if stored.folder else None
    out = out or own_page or run.with_suffix(".html")
    printed = str(out) == "-"
    if not printed and out.suffix.lower() not in _MARKDOWN_SUFFIXES + _PAGE_SUFFIXES:
        raise ValueError(f"--out must end in .html (the page) or .md (Markdown), got {out}.")
    try:
        stored.certificate.verify()
    except FormatError:
        raise
    except CertificateError as error:
        complain(f"Not verified, so no report is written. {error}")
        return 1
    is_page = out.suffix.lower() in _PAGE_SUFFIXES
    # What an earlier call put on the run's page stays, so that withheld counts do not come back.
    cover = cover_of(own_page.read_bytes()) if own_page and own_page.is_file() else {}
    cover |= {name: value for name, value in asdict(reporting).items() if value is not None}
    covered = stored.certificate.with_cover(**cover)
    text = render(stored.certificate, **cover) if is_page else markdown(covered)
    if printed:
        say(text.rstrip())
        return 0
    # A run's own page follows from its certificate, so nothing is lost by writing it again.
    if is_page and own_page and real_path(out) == real_path(own_page.parent) / REPORT_FILE:
        check_new_file(out, force or REPORT_FILE in stored.hashes)
    else:
        check_new_file(out, force, [run])
    write_file(out, text.encode())
    say(f"The claims follow from their evidence. Wrote {out}.")
    if (least := covered.record.cover.min_count) > 1:
        say(f"It withholds counts below {least:,}. The certificate's file still holds them.")
    return 0
