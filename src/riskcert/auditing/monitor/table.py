"""Run a monitor over a log file, a folder of Parquet files or a pipe."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec.structs import replace

from riskcert._util.atomic import is_stream
from riskcert._util.progress import track
from riskcert._util.reserving import reservations, reserve
from riskcert.auditing.monitor.labels import ROWS_TO_JUDGE_LABELS, select
from riskcert.auditing.monitor.limits import as_argument, as_request, requested_limits
from riskcert.auditing.monitor.queue import Queue
from riskcert.auditing.monitor.resume import Log, ReplacedLogError, StateFile
from riskcert.auditing.monitor.rows import LossReader, columns_by_role
from riskcert.auditing.monitor.stream import Monitor, has_positive
from riskcert.certificate import Certificate
from riskcert.certificate.records import MonitorRecord
from riskcert.certificate.requests import MonitorRequest
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.reading import open_table


def monitor_table(
    path: str | PathLike[str],
    request: MonitorRequest,
    options: ReadOptions | None = None,
    *,
    state: Path | None = None,
    new_rows: bool = False,
    all_new: bool = False,
    on_rows: Callable[[Certificate], bool] | None = None,
) -> Certificate:
    """Count the rows of a log, and certify its average and recent error.

    Parameters
    ----------
    request
        ``in_order``, ``skip_unlabelled`` and ``skipped`` are as in `Queue`; a state implies the
        first and supplies the last.
    state
        The file to resume from, and to save in. No other monitor may use it meanwhile.
    new_rows
        If the log is not the one that was counted, its rows follow those.
    all_new
        They do, even if they look like counted rows.
    on_rows
        For a pipe: called with the certificate so far, after every batch, and says whether to
        read on.
    """
    if request.earlier_rows:
        raise ValueError("This monitor also counted earlier logs, so one table cannot replay it.")
    if state is None:
        return _count(path, request, options, None, on_rows)
    if is_stream(state) or state.is_dir():
        raise ValueError(f"--state needs a file that can be read again, not {state}.")
    log = Log(
        name="standard input" if fspath(path) == "-" else Path(path).name,
        scoring=columns_by_role(request) | ({"exact": True} if request.exact else {}),
        modified=None if on_rows or fspath(path) == "-" else Path(path).stat().st_mtime_ns,
        new_rows=new_rows or all_new,
        all_new=all_new,
    )

    def resume(afresh: bool) -> Certificate:
        return _count(path, request, options, StateFile(state, log, afresh=afresh), on_rows)

    with reservations():
        reserve(state)
        # A file is tried as the counted log first, so that repeating a command never counts twice.
        try:
            return resume(afresh=all_new or (new_rows and log.piped))
        except ReplacedLogError:
            if not new_rows:
                raise
        return resume(afresh=True)


def _count(
    path: str | PathLike[str],
    request: MonitorRequest,
    options: ReadOptions | None,
    saved: StateFile | None,
    on_rows: Callable[[Certificate], bool] | None,
) -> Certificate:
    columns, live = columns_by_role(request), on_rows is not None
    queue = Queue(
        in_order=bool(saved or request.in_order),
        skip=request.skip_unlabelled,
        skipped=list(request.skipped),
    )
    monitor = (saved.restore(queue, request) if saved else None) or Monitor(
        0.05 if request.delta is None else request.delta,
        as_argument(requested_limits(request)),
        positive=request.positive,
    )
    with open_table(path, options, growing=queue.in_order, may_be_empty=live) as table:
        names = table.find(list(columns.values()))
        roles = dict(zip(columns, names, strict=True))
        reader = LossReader(roles, request, monitor.positive, table.where)
        feed = _Feed(reader, monitor, queue, saved, table.where, live=live)
        batches = saved.batches(table, names) if saved else table.batches_and_copies(names, [])
        ended = True
        for frame, side in batches if live else track(batches, f"Reading {table.name}"):
            if feed.add(frame, side) and on_rows and not on_rows(feed.certificate()):
                ended = False
                break
        data = table.source
        reader.check_vocabulary()
        if feed.lacks_positive:
            reader.refuse_unmet_positive()
        if saved:
            saved.finish(monitor, queue, unfinished_line=ended and bool(data.unfinished_line))
    settled = replace(
        request,
        delta=monitor.delta,
        positive=monitor.positive,
        **as_request(monitor.limits),
        in_order=queue.in_order,
        skipped=queue.skipped,
        earlier_rows=saved.earlier_rows(monitor) if saved else 0,
    )
    notes = [*data.notes(), *reader.notes(), *(saved.notes() if saved else ())]
    return feed.certificate().with_record(data=data, request=settled, notes=notes)


@dataclass
class _Feed:
    """Hands a table's batches to a monitor, and saves its state after each."""

    reader: LossReader
    monitor: Monitor
    queue: Queue
    saved: StateFile | None
    where: Callable[[int], str]
    live: bool
    # What the monitor would be if it had also counted the waiting rows.
    _ahead: Monitor | None = None
    _positive_read: bool = False

    @property
    def lacks_positive(self) -> bool:
        state = self.monitor.state
        return state.positive is not None and not (state.positive_met or self._positive_read)

    def add(self, frame: pd.DataFrame, side: pd.DataFrame) -> bool:
        """Count a batch, and tell whether the result is now fit to be shown."""
        answers = self.reader.answers(frame)
        losses = answers.wrong
        counted = self.queue.admit(~np.isnan(losses))
        if not self.live or frame.index.stop >= ROWS_TO_JUDGE_LABELS:
            self.reader.check_vocabulary()
        old = self.saved.pass_over(frame, side, losses, counted) if self.saved else 0
        new = select(select(answers, counted), slice(old, None))
        self.monitor.absorb(new)
        if self.lacks_positive:
            # A row that waits behind a blank label shows as well that the spelling is right.
            self._positive_read = has_positive(answers)
        if self.lacks_positive and self.live and frame.index.stop >= ROWS_TO_JUDGE_LABELS:
            self.reader.refuse_unmet_positive()
        if self.queue.waiting and any(map(any, self.monitor.limits.values())):
            self._ahead = self._ahead or copy(self.monitor)
            behind = frame.index >= self.queue.settled
            self._ahead.absorb(select(answers, behind & ~np.isnan(losses)))
        if self.saved is None:
            return True
        if self.queue.waiting:
            self.saved.require_caught_up()
        # A file may yet be refused for its positive label, which a state would then hold for good.
        if (len(new.wrong) or self.queue.waiting) and (self.live or not self.lacks_positive):
            self.saved.save_progress(self.monitor, self.queue)
        return self.saved.caught_up

    def certificate(self) -> Certificate:
        certificate, queue = self.monitor.certificate, self.queue
        left_out = {"pending": queue.pending, "waiting": queue.waiting, "skipped": queue.given_up}
        alarm_waits = self._ahead and self._ahead.alarm and not self.monitor.alarm
        return certificate.with_record(
            monitor=replace(certificate.record_as(MonitorRecord).monitor, **left_out),
            stopped_at=self.where(queue.settled) if queue.waiting else None,
            **({"alarm_waits": True} if alarm_waits else {}),
        )
