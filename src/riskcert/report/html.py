"""A certificate as one offline page."""

import re
import shlex

from markupsafe import Markup

from riskcert.certificate import Certificate
from riskcert.certificate.assumptions import assumptions
from riskcert.report.page import grounds
from riskcert.report.page.charts import detail_charts, main_charts
from riskcert.report.page.digest import page_digest
from riskcert.report.page.filling import fill
from riskcert.report.page.roc import roc_picture
from riskcert.report.text.headline import headline
from riskcert.report.text.numbers import confidence

_BOUND = re.compile(r"(at (?:most|least) [0-9.]{1,24}%)")


def render(certificate: Certificate) -> str:
    """Give the page. It has no scripts, loads nothing, and follows from the certificate alone.

    The certificate is shown as it stands: call its ``verify`` first if it came from elsewhere.
    """
    provenance, roc = certificate.provenance, roc_picture(certificate)
    return fill(
        "report.html",
        certificate=certificate,
        digest=page_digest(certificate),
        claim_count=len(certificate.claims),
        confidence=confidence(certificate.delta),
        headline=headline(certificate),
        emphasis=_BOUND,
        table=provenance.get("data", {}).get("name"),
        main_charts=main_charts(certificate),
        detail_charts=detail_charts(certificate),
        roc=roc and Markup(roc),
        model=provenance.get("model", {}),
        steps=grounds.steps(certificate),
        assumptions=assumptions(certificate),
        facts=grounds.data_facts(certificate),
        replay=_replay_command(certificate),
    )


def _replay_command(certificate: Certificate) -> str | None:
    provenance = certificate.provenance
    if "data" not in provenance or certificate.method == "monitor":
        return None
    words = ["riskcert", "verify", "certificate.json"]
    for key in ("data", "unlabelled"):
        if key in provenance:
            name = provenance[key]["name"]
            words += [f"--{key}", "TABLE" if name == "standard input" else name]
    return shlex.join(words)
