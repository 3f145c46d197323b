"""What a certificate on a later period is about, in words."""

from riskcert.certificate import Certificate
from riskcert.report.text.phrases import period_name


def period_sentences(certificate: Certificate, with_counts: bool) -> list[str]:
    record = certificate.record
    if (period := record.period) is None:
        return []
    earlier = " to ".join(dict.fromkeys([period.trained_from, period.trained_to]))
    column = "" if record.request.time is None else f", by {record.request.time!r}"
    sentences = [
        f"The model learned from earlier rows ({earlier}{column}). Each bound is on the average "
        f"over {period_name(period)}, and is not about the future, nor about any part of that "
        "period."
    ]
    if record.groups:
        sentences.append("It is about the groups that first appear in that period.")
    if period.left_out and with_counts:
        sentences.append(f"Left out, as later rows of earlier groups: {period.left_out:,}.")
    return sentences
