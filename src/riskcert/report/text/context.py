"""The sentences that stand around a claim in every view, whatever its method."""

from riskcert.certificate import Certificate
from riskcert.certificate.assumptions import acceptances, counts_one_row_of_each_group, warnings
from riskcert.report.text.phrases import unit
from riskcert.tabular.files.source import reading_notes


def cautions(certificate: Certificate) -> list[str]:
    """The warnings and the acceptances, which belong right beside the headline."""
    return marked(warnings(certificate), acceptances(certificate))


def marked(warned: list[str], accepted: list[str]) -> list[str]:
    return [
        *(f"Warning: {sentence}" for sentence in warned),
        *(f"Accepted on the user's word: {sentence}" for sentence in accepted),
    ]


def notes(certificate: Certificate) -> list[str]:
    """What the method wants a reader to see, and anything unusual in reading the table."""
    provenance = certificate.provenance
    found = [*provenance.get("notes", []), *reading_notes(provenance.get("data", {}))]
    return list(dict.fromkeys(found))


def assumption(certificate: Certificate) -> str:
    """The assumption that every bound on new rows rests on."""
    sentence = (
        f"This assumes that the {unit(certificate)}s are independent draws from the same source as "
        "future ones."
    )
    if unit(certificate) == "group" and not counts_one_row_of_each_group(certificate):
        return f"{sentence} Each group counts once, whatever its size."
    return sentence


def attempts(certificate: Certificate) -> str:
    """How many runs the bound pays for."""
    if certificate.attempts > 1:
        return f"The bound pays for {certificate.attempts} runs, so you may keep the best of them."
    return "Keeping the best of several runs voids the bound; --attempts K pays for K runs."
