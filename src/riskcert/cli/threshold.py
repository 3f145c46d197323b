"""``riskcert threshold``: the cut-off that guarantees a rate, or the error among the answers."""

from typing import Annotated

from riskcert.cli import options
from riskcert.cli.headings import COLUMNS, GOAL


def threshold(
    table: options.Table,
    /,
    *,
    score: Annotated[str, COLUMNS],
    truth: options.Truth = None,
    positive: Annotated[options.Positive, COLUMNS] = None,
    sensitivity: Annotated[float | None, GOAL] = None,
    specificity: Annotated[float | None, GOAL] = None,
    precision: Annotated[float | None, GOAL] = None,
    correct: Annotated[str | None, COLUMNS] = None,
    max_error: Annotated[float | None, GOAL] = None,
    lower_is_positive: Annotated[bool, COLUMNS] = False,
    group: Annotated[str | None, COLUMNS] = None,
    accept: options.Accept = None,
    delta: options.Delta = 0.05,
    attempts: options.Attempts = 1,
    skip_unlabelled: options.SkipUnlabelled = False,
    output: options.Output = options.PRINTED,
    reporting: options.Reporting = options.NO_COVER,
    reading: options.Reading = options.AS_FOUND,
) -> int:
    """Find the cut-off that guarantees a sensitivity, specificity, precision or largest error.

    Example: riskcert threshold log.csv --truth y --score p --positive 1 --sensitivity 0.9

    The status is 1 if the table has too few rows, or groups, to guarantee the target.

    Parameters
    ----------
    score
        The column of scores, higher for rows that look positive.
    sensitivity
        The share of positives that must be found, such as 0.9.
    specificity
        The share of negatives that must be cleared, in place of --sensitivity.
    precision
        The share of flagged rows that must be positive, in place of --sensitivity.
    correct
        For --max-error, in place of --truth: the column that says whether each answer was right.
    max_error
        The largest error among the rows that are answered. The score is then a confidence.
    lower_is_positive
        Lower scores look positive, as with a credit score or a bone density.
    group
        The column that names each row's patient, user or document. Groups then count equally.
    """
    from riskcert.auditing.threshold.table import threshold_table
    from riskcert.certificate.aims import is_out_of_reach
    from riskcert.certificate.requests import ThresholdRequest
    from riskcert.cli.destinations import check_destination
    from riskcert.cli.gate_options import target_gates
    from riskcert.cli.output import deliver

    check_destination(output, [table])
    request = options.request_from(ThresholdRequest, locals())
    certificate = threshold_table(table, request, reading)
    status = deliver(certificate, output, reporting, target_gates(sensitivity, specificity))
    return status or int(is_out_of_reach(certificate))
