"""What must be true for a certificate's claims to hold, and cannot be checked from files."""

from riskcert.certificate.document import Certificate
from riskcert.certificate.methods import method_of
from riskcert.certificate.metrics import CUT_OFF_RATES
from riskcert.certificate.theorems import THEOREMS
from riskcert.certificate.theorems.decisions import EXACT_SOLVER
from riskcert.certificate.theorems.held_out import BINOMIAL
from riskcert.certificate.theorems.judged import RANDOM_LABELS


def assumptions(certificate: Certificate) -> list[str]:
    used = [proved.theorem for proved in certificate.claims_and_families]
    found = [*method_of(certificate).assumptions]
    found += [text for name in used for text in THEOREMS[name].assumptions]
    if certificate.record.judge:
        found.append(RANDOM_LABELS)
    if counts_one_row_of_each_group(certificate):
        found.append("Groups take the place of rows.")
    elif certificate.record.groups:
        found.append("Groups take the place of rows, and each counts once, whatever its size.")
    elif certificate.record.request.item:
        found.append("Items take the place of rows.")
    if any("cap" in family.settings for family in certificate.families):
        found.append(
            "Claims on slices and classes are about groups that spread over no more of them than "
            "the cap in the certificate, as did every group that was seen."
        )
    found += within_range(certificate)
    if encoder := certificate.record.encoder:
        found.append(f"The {unseen_by_encoder(encoder.name)}")
    if (file := certificate.record.model_file) and file.run_as is None:
        found.append(f"The answers of {file.model!r} were made by the file {file.name}.")
    elif file and file.by_position:
        found.append(f"{file.name} is always given its columns in the recorded order.")
    if certificate.attempts > 1:
        found.append(f"At most {certificate.attempts} runs were made, thrown away or not.")
    else:
        found.append("No other run was made and thrown away for giving a worse result.")
    return list(dict.fromkeys(found + acceptances(certificate)))


def unseen_by_encoder(name: str) -> str:
    return f"encoder {name!r} was not trained on these rows, nor chosen by trying it on them."


def within_range(certificate: Certificate) -> list[str]:
    """No sample bounds a mean if a rare value can lie outside the declared range."""
    if certificate.record.range is None:
        return []
    low, high = certificate.record.range
    return [f"No future value may lie outside the range from {low:,.12g} to {high:,.12g}."]


def warnings(certificate: Certificate) -> list[str]:
    """Signs that the claims may not mean what they seem to."""
    found = list(certificate.record.warnings)
    if (file := certificate.record.model_file) and file.saved_under:
        found.append(
            f"{file.name} was saved under {file.saved_under}. The claims are about its answers "
            f"under {file.runtime}, which may differ."
        )
    if counts_one_row_of_each_group(certificate):
        found.append(
            "These rates are about one random row of a new group, whatever its class. So in the "
            "sensitivity a group counts by the share of its rows that are positive, and likewise "
            "in the specificity; groups do not count equally. Certify again for rates in which "
            "they do."
        )
    return found


def acceptances(certificate: Certificate) -> list[str]:
    """What the user vouched for. A column that only the request lists is named too."""
    if certificate.record.request.bound == "exact":
        return [EXACT_SOLVER]
    accepted = certificate.record.accepted
    recorded = {entry.column.casefold() for entry in accepted}
    return [entry.assumption for entry in accepted] + [
        f"Column {column!r} does no harm, whatever the check of the table finds in it."
        for column in certificate.record.request.accept
        if column.casefold() not in recorded
    ]


def counts_one_row_of_each_group(certificate: Certificate) -> bool:
    """Whether this is a cut-off on groups as 0.1.0 set it, from one row of each, of any class."""
    return bool(certificate.record.groups) and any(
        claim.metric in CUT_OFF_RATES and claim.theorem == BINOMIAL.name
        for claim in certificate.singles
    )
