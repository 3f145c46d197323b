"""What a reader needs beside claims on scores: the rule, the bins, and the rows."""

from collections.abc import Iterator

from riskcert.certificate import Certificate
from riskcert.certificate.metrics import AUC, METRICS, POSITIVE_RATE
from riskcert.certificate.records import ScoreRecord
from riskcert.report.text.phrases import first_few, joined


def score_sentences(certificate: Certificate) -> list[str]:
    if (scores := certificate.record.scores) is None:
        return []
    if scores.positives is None:
        return [
            "The Brier score is half the sum of squared errors over the classes, from 0 to 1. It "
            "depends on the mix of classes, and holds for new rows that are mixed like these."
        ]
    return [*_rule(certificate, scores), *_bins(certificate), *_rows(certificate)]


def _rule(certificate: Certificate, scores: ScoreRecord) -> Iterator[str]:
    label, is_lower = certificate.record.positive_label, scores.lower_is_positive
    if scores.cutoff is not None:
        yield (
            f"A score of at {'most' if is_lower else 'least'} {_in_full(scores.cutoff)} predicts "
            f"{label!r}. That cut-off must have been chosen without these rows."
        )
    if is_lower:
        is_flipped = any(METRICS[c.metric].reads == "probabilities" for c in certificate.singles)
        yield f"Lower scores point to {label!r}" + (
            ", whose probability is taken to be 1 minus the score." if is_flipped else "."
        )
    ranked = [claim for claim in certificate.select(AUC.name, slice={}) if claim.n]
    if backwards := [repr(c.model) for c in ranked if c.model and (c.observed or 0) < 0.5]:
        yield (
            f"The observed AUC of {first_few(backwards)} is below 0.5. Check the positive label, "
            f"and whether to {'leave out' if is_lower else 'pass'} --lower-is-positive."
        )


def _in_full(number: float) -> str:
    """A cut-off may lie one step above tied scores, so every digit counts."""
    return repr(float(number)).removesuffix(".0")


def _bins(certificate: Certificate) -> Iterator[str]:
    for family in certificate.families_on(POSITIVE_RATE.name):
        edges = [_in_full(edge) for edge in family.evidence["low"][family.model == 0][1:]]
        yield (
            f"These bins divide the probabilities at {joined(edges)}. Within a bin, errors in "
            "opposite directions cancel, so the calibration error in finer bins can be larger."
        )


def _rows(certificate: Certificate) -> Iterator[str]:
    metrics = dict.fromkeys(METRICS[claim.metric] for claim in certificate.singles)
    drawn = [f"the {each.short_title or each.title}" for each in metrics if each.joint]
    if not all(claim.n for claim in certificate.select(AUC.name, slice={})):
        yield "An AUC compares rows of two classes, and here it has rows of at most one."
    if certificate.record.groups and drawn:
        yield (
            f"For {joined(drawn)}, one row was drawn at random from each group, whatever its "
            "label. The claim is about such rows of new groups."
        )
