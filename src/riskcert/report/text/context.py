"""The sentences that stand around a claim in every view, whatever its method."""

from typing import NamedTuple

from riskcert.certificate import Certificate
from riskcert.certificate.assumptions import acceptances, counts_one_row_of_each_group, warnings
from riskcert.certificate.metrics import METRICS
from riskcert.report.text.labels import label_sentences
from riskcert.report.text.masking import quoted
from riskcert.report.text.model_file import model_file_sentences
from riskcert.report.text.period import period_sentences
from riskcert.report.text.phrases import unit
from riskcert.report.text.scores import score_sentences


class Caution(NamedTuple):
    """A warning or an acceptance, which belongs right beside the headline."""

    mark: str
    sentence: str

    def __str__(self) -> str:
        return f"{self.mark} {self.sentence}"


def cautions(certificate: Certificate, with_counts: bool = True) -> list[Caution]:
    found = marked(warnings(certificate), acceptances(certificate))
    return [Caution(mark, quoted(sentence, with_counts)) for mark, sentence in found]


def marked(warned: list[str], accepted: list[str]) -> list[Caution]:
    return [
        *(Caution("Warning:", sentence) for sentence in warned),
        *(Caution("Accepted on the user's word:", sentence) for sentence in accepted),
    ]


def notes(certificate: Certificate, with_counts: bool = True) -> list[str]:
    """What the method wants a reader to see, and anything unusual in reading the table."""
    record = certificate.record
    found = [
        *model_file_sentences(certificate),
        *period_sentences(certificate, with_counts),
        *label_sentences(certificate, with_counts),
        *score_sentences(certificate),
        *(quoted(note, with_counts) for note in record.notes),
        *_on_missing_labels(certificate),
        *(quoted(note, with_counts) for note in (record.data.notes() if record.data else ())),
    ]
    return list(dict.fromkeys(found))


def _on_missing_labels(certificate: Certificate) -> list[str]:
    """Labelling mostly the flagged rows can leave the error as it is, and move every rate."""
    record = certificate.record
    has_left_out = record.skipped or (record.counts and record.counts.unlabelled)
    if not has_left_out or not any(METRICS[c.metric].needs_positive for c in certificate.singles):
        return []
    return [
        "Claims about the positive label also need a label's absence to be unrelated to that "
        "label, and to the model's answer or score."
    ]


def assumption(certificate: Certificate) -> str:
    """The assumption that every bound on new rows rests on."""
    noun, which = unit(certificate), ""
    if certificate.record.terms.prevalence:
        which = " that have each class" if noun == "group" else " of each class"
    sentence = (
        f"This assumes that the {noun}s{which} are independent draws from the same source as "
        "future ones."
    )
    if certificate.record.period:
        sentence = f"This assumes that the {noun}s are independent, given their times."
    if noun == "group" and not counts_one_row_of_each_group(certificate):
        return f"{sentence} Each group counts once, whatever its size."
    return sentence


def attempts(certificate: Certificate) -> str:
    """How many runs the bound pays for."""
    if certificate.attempts > 1:
        return f"The bound pays for {certificate.attempts} runs, so you may keep the best of them."
    return "Keeping the best of several runs voids the bound; --attempts K pays for K runs."
