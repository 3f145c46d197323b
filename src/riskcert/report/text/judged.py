"""What a cheap judge added to a few true labels, in plain sentences."""

import numpy as np

from riskcert.certificate import Certificate
from riskcert.certificate.metrics import ERROR
from riskcert.certificate.records import JudgeRecord
from riskcert.certificate.theorems.judged import JUDGED, JUDGED_FOR_EACH_LABELLED
from riskcert.report.text.numbers import counted
from riskcert.report.text.phrases import unit
from riskcert.report.units import Units


def judge_sentences(certificate: Certificate) -> list[str]:
    """The judge's bias, whether it helped, and what that rests on. Nothing without a judge."""
    if (judge := certificate.record.judge) is None:
        return []
    units, noun = Units.of(certificate), unit(certificate)
    means = np.array([judge.judge_mean, judge.true_mean])
    its, true = units.convert_columns(ERROR.name, means, means, means)[1].tolist()
    return [
        f"On the {counted(judge.labelled, f'labelled {noun}')}, the judge {judge.column!r} puts "
        f"the {units.measure} at {units.number(its)} and the true labels at "
        f"{units.number(true)}: an observed bias of "
        f"{units.gap(its - true)}{units.points}. The bound holds whatever the bias.",
        _help(certificate, judge, noun),
        f"This assumes that the labelled {noun}s were drawn at random, and that the judge scored "
        "each row alone and was not tuned on these rows.",
    ]


def _help(certificate: Certificate, judge: JudgeRecord, noun: str) -> str:
    claim = certificate.claim()
    if claim.theorem != JUDGED.name:
        needed = counted(JUDGED_FOR_EACH_LABELLED * judge.labelled, noun)
        return (
            f"The judge did not help: it takes {needed} with no true label, and there are "
            f"{judge.judged:,}. The bound rests on the true labels alone."
        )
    margin = claim.upper - (claim.observed or 0)
    if 0 < margin < judge.margin_alone and round(ratio := margin / judge.margin_alone, 2) < 1:
        return (
            f"The judge helped: with its {counted(judge.judged, f'further {noun}')}, the margin "
            f"is {ratio:.2f} times that of the true labels alone."
        )
    return (
        "The judge did not help: the margin is no narrower than that of the true labels alone. "
        "Leave the judge out on the next sample; dropping it now would be a second attempt."
    )
