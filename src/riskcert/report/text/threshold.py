"""A guaranteed operating point in plain sentences."""

import math

import numpy as np

from riskcert.certificate import Certificate, Claim
from riskcert.certificate.assumptions import counts_one_row_of_each_group
from riskcert.certificate.records import CutOff, ThresholdRecord
from riskcert.report.text.aims import aim_sentences, missed_aim
from riskcert.report.text.context import assumption, attempts, cautions, notes
from riskcert.report.text.numbers import as_given, counted, percent
from riskcert.report.text.phrases import guarantee, opening, statement, unit

_CLASS_OF_RATE = {"sensitivity": "positive", "specificity": "negative"}


def threshold_summary(certificate: Certificate) -> list[str]:
    """Summarise a certificate of the method "threshold"."""
    point = certificate.record_as(ThresholdRecord).operating_point
    noun, (rule, *doubts) = unit(certificate), rule_sentences(certificate)
    if point is None:
        observed, claims = [], [statement(certificate, claim) for claim in certificate.singles]
        claims.insert(0, f"{opening(certificate)}, both of these hold on new {noun}s:")
    else:
        target, other = _rates(certificate, point)
        observed = [_observed(claim, noun) for claim in (target, other) if claim.n]
        claims = [
            f"{opening(certificate)}, its {target.metric} is {guarantee(target)} and its "
            f"{other.metric} is {guarantee(other)}."
        ]
    joint = ", and on " if noun == "group" else " and "
    return [
        *missed_target(certificate),
        rule,
        *claims,
        *map(str, cautions(certificate)),
        *([f"On the test rows it was right on {joint.join(observed)}."] if observed else []),
        *doubts,
        *notes(certificate),
        assumption(certificate),
        f"These {noun}s must have had no part in building or choosing the score.",
        attempts(certificate),
    ]


def rule_sentences(certificate: Certificate, with_counts: bool = True) -> list[str]:
    """State the cut-off, if the certificate has one, and whether it beats guessing."""
    if (point := certificate.record.operating_point) is None:
        return aim_sentences(certificate, with_counts)
    target, other = _rates(certificate, point)
    threshold, rule = target.evidence["threshold"], f"Predict {point.positive!r} when the score is"
    is_lower = certificate.record.request.lower_is_positive
    sign, beyond, limit = ("<", "below", "at most") if is_lower else (">", "above", "at least")
    if point.rate == "specificity" and (score := _last_negative(threshold, is_lower)) is not None:
        rule += f" {sign} {score}, that is, strictly {beyond} {score}."
    else:
        rule += f" {limit} {threshold!r}. Do not round this threshold."
    return [rule, *_no_better_than_chance(target, other, is_lower)]


def missed_target(certificate: Certificate, with_counts: bool = True) -> list[str]:
    """If a target rate is not guaranteed, say so, and what it would take."""
    point = certificate.record.operating_point
    if point is None:
        return missed_aim(certificate, with_counts)
    if certificate.claim(point.rate).lower >= point.level:
        return []
    sentence = f"A {point.rate} of {as_given(point.level)} cannot be guaranteed"
    if with_counts and (short := point.shortfall):
        kind, more = f"{short.rows_of} {unit(certificate)}", short.more_rows
        present = counted(short.present, kind)
        if unit(certificate) == "group" and not counts_one_row_of_each_group(certificate):
            kind = "such group"
            present = f"{counted(short.present, 'group')} with a {short.rows_of} row"
        sentence += f" from {present}: it takes {counted(more, f'more {kind}')}"
        if (tested := certificate.record.rows.certifying) and (sample := certificate.record.sample):
            in_table = math.ceil(more * sample.rows / len(tested))
            sentence += (
                f" to test on, or about {in_table:,} more in the table, as some go to training"
            )
    return [f"{sentence}."]


def _rates(certificate: Certificate, point: CutOff) -> list[Claim]:
    """The claim on the target rate, then the one on the other rate."""
    return [certificate.claim(r) for r in sorted(_CLASS_OF_RATE, key=lambda r: r != point.rate)]


def _last_negative(threshold: float, is_lower: bool) -> str | None:
    """The score one step short of a cut-off, in the scores' own precision, if it is shorter."""
    with np.errstate(over="ignore"):
        exact = [kind(threshold) for kind in (np.float64, np.float32, np.float16)]
    away = np.inf if is_lower else -np.inf
    short = (np.nextafter(x, type(x)(away)) for x in exact if float(x) == threshold)
    shortest = min((repr(float(score) + 0.0) for score in short), key=len)
    return shortest.removesuffix(".0") if len(shortest) < len(repr(threshold)) else None


def _observed(claim: Claim, noun: str) -> str:
    kind, rate = _CLASS_OF_RATE[claim.metric], claim.observed or 0.0
    if "errors" not in claim.evidence:
        return f"{percent(rate)} of a group's {kind}s, averaged over {counted(claim.n, 'group')}"
    right = f"{round(rate * claim.n):,} of {counted(claim.n, kind)} ({percent(rate)})"
    return f"{right}, one drawn from each group that has one" if noun == "group" else right


def _no_better_than_chance(target: Claim, other: Claim, is_lower: bool) -> list[str]:
    if target.lower + other.lower > 1:
        return []
    sentence = "These guarantees are no better than guessing"
    if target.n and other.n and (target.observed or 0) + (other.observed or 0) < 1 - 1e-12:
        check = f"Check that {'lower' if is_lower else 'higher'} scores mean positive"
        hint = "" if is_lower else " If lower ones do, pass --lower-is-positive."
        return [f"{sentence}. {check}, and the positive label.{hint}"]
    return [f"{sentence}."]
