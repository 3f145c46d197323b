"""``riskcert threshold``: the cut-off that guarantees a sensitivity or specificity."""

from riskcert.certificate.requests import ThresholdRequest
from riskcert.cli import options
from riskcert.cli.destinations import check_destination
from riskcert.cli.gates import Gate
from riskcert.cli.output import deliver


def threshold(
    table: options.Table,
    /,
    *,
    truth: str,
    score: str,
    positive: options.Positive = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    lower_is_positive: bool = False,
    group: str | None = None,
    accept: options.Accept = None,
    delta: options.Delta = 0.05,
    attempts: options.Attempts = 1,
    skip_unlabelled: options.SkipUnlabelled = False,
    out: options.Out = None,
    force: options.Force = False,
    json: options.Json = False,
    reading: options.Reading = options.AS_FOUND,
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
    lower_is_positive
        Lower scores look positive, as with a credit score or a bone density.
    group
        The column that names each row's patient, user or document. Groups then count equally.
    """
    from riskcert.auditing.threshold.plan import Target
    from riskcert.auditing.threshold.table import threshold_table

    target = Target.of(sensitivity, specificity)
    check_destination(out, force, [table])
    request = options.request_from(ThresholdRequest, locals())
    certificate = threshold_table(table, request, reading.options())
    gates = [Gate(target.rate, target.level)]
    return deliver(certificate, out=out, force=force, as_json=json, gates=gates)
