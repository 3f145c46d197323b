"""``riskcert monitor``: bound a deployed model's error as labels arrive."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from riskcert.cli import options
from riskcert.cli.headings import CLAIMS, COLUMNS, CONFIDENCE, GATES, ROWS, STATE
from riskcert.cli.terminal import say


def monitor(
    table: options.Table,
    /,
    *,
    truth: Annotated[str | None, COLUMNS] = None,
    prediction: Annotated[str | None, COLUMNS] = None,
    loss: Annotated[str | None, COLUMNS] = None,
    correct: Annotated[str | None, COLUMNS] = None,
    claims: Annotated[list[str] | None, Parameter(name="--claim"), CLAIMS] = None,
    positive: options.Positive = None,
    limit: Annotated[list[str] | None, GATES] = None,
    delta: Annotated[float | None, CONFIDENCE] = None,
    state: Annotated[Path | None, STATE] = None,
    new_rows: Annotated[bool, STATE] = False,
    all_new: Annotated[bool, STATE] = False,
    skip_unlabelled: Annotated[bool, ROWS] = False,
    stop_on_alarm: Annotated[bool, GATES] = False,
    exact: options.Exact = False,
    accept: Annotated[list[str] | None, ROWS] = None,
    output: options.Output = options.PRINTED,
    reading: options.Reading = options.AS_FOUND,
) -> int:
    """Bound a deployed model's error and rates, however often you look.

    The rows are taken in the order given. The status is 1 if the alarm was raised.

    Example: riskcert monitor log.csv --truth y --prediction p --limit 0.1 --state state.json

    Parameters
    ----------
    truth
        The column of true labels, blank while a label is pending.
    prediction
        The column of predicted labels.
    loss
        A column of losses from 0 (right) to 1 (wrong), in place of the two above.
    correct
        A column of scores from 0 (wrong) to 1 (right), in place of the two above.
    claims
        A rate to watch beside the error: sensitivity, specificity, precision, npv or
        selection_rate. Repeat it for several.
    limit
        Raise the alarm once this is provably broken, on average or of late: 0.1 for the error (or
        for the only --claim), sensitivity=0.8, or selection_rate=0.05,0.3. Repeat it for several.
    delta
        The chance that any interval may ever fail: 0.05, or what the state was started with.
    state
        A file to resume from and save in. The table must only grow at its end.
    new_rows
        If the table is not the log that the state counted, its rows follow those: a rotated log.
    all_new
        Like --new-rows, but count every row even if it looks like one that was counted.
    skip_unlabelled
        Read NA as no label and, with --state, give up the blank rows that hold up labelled ones.
    stop_on_alarm
        Stop reading a pipe once the alarm is raised.
    accept
        The truth column, if its values mean what they spell: NA is a label, and 7 is not 7.0.
    """
    from riskcert.auditing.monitor.limits import as_request, parse_limits
    from riskcert.auditing.monitor.table import monitor_table
    from riskcert.certificate.records import MonitorRecord
    from riskcert.certificate.requests import MonitorRequest
    from riskcert.cli._running_log import RunningLog
    from riskcert.cli.destinations import check_destination, check_new_file
    from riskcert.cli.output import deliver
    from riskcert.report.text.monitor import stopped_sentence

    if (new_rows or all_new) and state is None:
        raise ValueError("--new-rows and --all-new continue a monitor; name it with --state.")
    limits = parse_limits(claims or [], limit or [])
    check_destination(output, [table, state])
    check_new_file(state, True, [table])
    piped = table == "-" or Path(table).is_fifo()
    stream = sys.stderr if output.json else sys.stdout
    certificate = monitor_table(
        table,
        options.request_from(MonitorRequest, locals() | as_request(limits)),
        reading,
        state=state,
        new_rows=new_rows,
        all_new=all_new,
        on_rows=RunningLog(stream, stop_on_alarm) if piped else None,
    )
    if stopped := stopped_sentence(certificate):
        say(stopped, file=stream)
    deliver(certificate, output)
    record = certificate.record_as(MonitorRecord)
    if record.alarm_waits:
        raise ValueError(
            f"The rows that wait behind {record.stopped_at} would raise the "
            "alarm. Fill in that label, or pass --skip-unlabelled."
        )
    return int(record.monitor.alarm)
