"""``riskcert threshold``: the cut-off that guarantees a sensitivity or specificity."""

from riskcert.cli.destinations import check_destination
from riskcert.cli.gates import Gate
from riskcert.cli.options import (
    AS_FOUND,
    Accept,
    Attempts,
    Delta,
    Force,
    Json,
    Out,
    Positive,
    Reading,
    SkipUnlabelled,
    Table,
)
from riskcert.cli.output import deliver


def threshold(
    table: Table,
    /,
    *,
    truth: str,
    score: str,
    positive: Positive = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    group: str | None = None,
    accept: Accept = None,
    delta: Delta = 0.05,
    attempts: Attempts = 1,
    skip_unlabelled: SkipUnlabelled = False,
    out: Out = None,
    force: Force = False,
    json: Json = False,
    reading: Reading = AS_FOUND,
) -> int:
    """Find the cut-off that guarantees a sensitivity or specificity, and bound the other rate.

    Example: riskcert threshold log.csv --truth y --score p --positive 1 --sensitivity 0.9

    The status is 1 if the table has too few rows, or groups, to guarantee the target.

    Parameters
    ----------
    truth
        The column of true labels.
    score
        The column of scores, higher for rows that look positive.
    sensitivity
        The share of positives that must be found, such as 0.9.
    specificity
        The share of negatives that must be cleared, in place of --sensitivity.
    group
        The column that names each row's patient, user or document. Groups then count equally.
    """
    from riskcert.auditing.threshold.plan import Target
    from riskcert.auditing.threshold.table import threshold_table

    target = Target.of(sensitivity, specificity)
    check_destination(out, force, [table])
    request = {
        "truth": truth,
        "score": score,
        "positive": positive,
        target.rate: target.level,
        "group": group,
        "accept": accept or [],
        "delta": delta,
        "attempts": attempts,
        "skip_unlabelled": skip_unlabelled,
    }
    certificate = threshold_table(table, request, reading.options())
    gates = [Gate(target.rate, target.level)]
    return deliver(certificate, out=out, force=force, as_json=json, gates=gates)
