"""What must be true for a certificate's claims to hold, and cannot be checked from files."""

from riskcert.certificate.document import Certificate
from riskcert.certificate.theorems import THEOREMS
from riskcert.certificate.theorems.base import INDEPENDENT_ROWS


def assumptions(certificate: Certificate) -> list[str]:
    used = [spender.theorem for spender in certificate.spenders]
    found = list(dict.fromkeys(text for name in used for text in THEOREMS[name].assumptions))
    if certificate.method == "progressive":
        # Its theorem bounds an average over past rows; only this carries it over to new ones.
        found.insert(0, INDEPENDENT_ROWS)
    if certificate.provenance.get("sample", {}).get("groups"):
        found.append("Groups take the place of rows, and each counts once, whatever its size.")
    if any("cap" in family.settings for family in certificate.families):
        found.append(
            "Claims on slices and classes are about groups that spread over no more of them than "
            "the cap in the certificate, as did every group that was seen."
        )
    if certificate.attempts > 1:
        found.append(f"At most {certificate.attempts} runs were made, thrown away or not.")
    else:
        found.append("No other run was made and thrown away for giving a worse result.")
    return found
