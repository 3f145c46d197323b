"""The error against the share of rows that a threshold takes, as points for the page's template."""

from typing import Any

from riskcert.certificate import Certificate
from riskcert.certificate.aims import Aim
from riskcert.report.page.layout import round_marks
from riskcert.report.text.numbers import as_given

# Errors beyond this many times the target are cut off, or the target could not be told from 0.
_MOST_SHOWN = 10


def answering_plot(certificate: Certificate) -> dict[str, Any] | None:
    """Places in a square of side 100, whose y counts downward as in SVG."""
    aim, search = Aim.recorded(certificate.record), certificate.record.search
    if aim is None or search is None or not search.shares:
        return None
    most = max(_MOST_SHOWN * aim.most_error, 2 * min(search.errors))
    marks = round_marks([0.0, aim.most_error, min(max(search.errors), most)])

    def height(error: float) -> float:
        return round(100 - 100 * error / marks[-1], 2)

    own, other = map(certificate.claim, aim.shares)
    points = zip(search.shares, search.errors, strict=True)
    return {
        "abstains": aim.abstains,
        "ticks": [(height(mark), as_given(mark)) for mark in marks],
        "observed": " ".join(f"{100 * share:.2f},{height(error)}" for share, error in points),
        "target": height(aim.most_error),
        "proved": round(100 * other.lower, 2) if own.n else None,
    }
