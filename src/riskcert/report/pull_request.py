"""A certificate as Markdown for a pull request."""

from riskcert.certificate import Certificate
from riskcert.certificate.assumptions import assumptions
from riskcert.report.card import as_markdown, cover_lines, model_card
from riskcert.report.text import context
from riskcert.report.text.comparison import ComparisonText
from riskcert.report.text.gaps import GapText
from riskcert.report.text.numbers import confidence
from riskcert.report.text.phrases import Listing, capital
from riskcert.report.verdicts import Comparison
from riskcert.report.withholding import Withholding


def markdown(certificate: Certificate, margin: float | None = None) -> str:
    """Give a table of the verdicts against the baseline. Without one, give the model card."""
    # The table is made of counts and observed values.
    if (certificate.record.baseline is None and margin is None) or Withholding(certificate).is_on:
        return model_card(certificate)
    text = ComparisonText(certificate, margin)
    heads = ["Model", "Metric", "Verdict", "Observed", "Baseline", "Difference"]
    heads += [f"Interval ({confidence(certificate.delta)})", capital(f"{text.unit}s")]
    table = [heads, ["---"] * 3 + ["---:"] * 5, *(_cells(text, each) for each in text.listed)]
    gaps = GapText(certificate)
    notes = [*map(Listing, text.left_out() + text.remarks()), *text.slice_listings()]
    notes += [*gaps.proved(), *gaps.others(), *map(Listing, context.notes(certificate))]
    blocks = [
        f"**{as_markdown(text.sentence)}**",
        as_markdown(text.gate() or ""),
        *(f"> {as_markdown(str(caution))}" for caution in context.cautions(certificate)),
        "\n".join(f"| {' | '.join(cells)} |" for cells in table),
        "\n".join(map(_bullet, notes)),
        "A difference is the model's value minus the baseline's. All intervals hold together, on "
        f"these assumptions. {as_markdown(' '.join(assumptions(certificate)))} Check them with "
        "`riskcert verify certificate.json`.",
    ]
    return cover_lines(certificate) + "\n\n".join(filter(None, blocks)) + "\n"


def _bullet(listing: Listing) -> str:
    return "- " + "\n  - ".join(map(as_markdown, [listing.opening, *listing.items]))


def _cells(text: ComparisonText, each: Comparison) -> list[str]:
    return [
        as_markdown(each.model),
        as_markdown(text.subject(each)),
        f"**{each.verdict}**",
        *(text.values(each) or ["", ""]),
        "" if each.observed is None else text.units.observed(each.claim),
        text.units.span(each.claim),
        f"{each.claim.n:,}",
    ]
