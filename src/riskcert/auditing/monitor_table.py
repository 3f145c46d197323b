"""Run a monitor over a log file, a folder of Parquet files or a pipe."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskcert._util.progress import track
from riskcert.auditing.monitor import Monitor
from riskcert.auditing.monitor_queue import Queue
from riskcert.auditing.monitor_resume import ReplacedLogError, StateFile
from riskcert.auditing.monitor_rows import LossReader, columns_by_role
from riskcert.certificate import Certificate
from riskcert.tabular.options import ReadOptions
from riskcert.tabular.reading import open_table
from riskcert.tabular.source import reading_notes

# The first few rows of a pipe may all be wrong by chance, and so share no label with the truth.
_ROWS_TO_JUDGE_LABELS = 50


def monitor_table(
    path: str | PathLike[str],
    request: Mapping[str, Any],
    options: ReadOptions | None = None,
    *,
    state: Path | None = None,
    new_rows: bool = False,
    on_rows: Callable[[Certificate], bool] | None = None,
) -> Certificate:
    """Count the rows of a log, and certify its average and recent error.

    Parameters
    ----------
    request
        The columns (``truth`` and ``prediction``, ``loss`` or ``correct``) and optionally
        ``delta``, ``limit`` and ``exact``. ``in_order``, ``skip_unlabelled`` and ``skipped`` are
        as in `Queue`; a state implies the first and supplies the last.
    state
        The file to resume from, and to save in after every batch.
    new_rows
        If the log is not the one that was counted, its rows follow those.
    on_rows
        For a pipe: called with the certificate so far, after every batch, and says whether to
        read on.
    """
    if request.get("earlier_rows"):
        raise ValueError("This monitor also counted earlier logs, so one table cannot replay it.")
    if state is None:
        return _count(path, request, options, None, on_rows)
    piped = on_rows is not None
    scoring = columns_by_role(request) | ({"exact": True} if request.get("exact") else {})
    name = "standard input" if fspath(path) == "-" else Path(path).name

    def resume(afresh: bool) -> Certificate:
        saved = StateFile(state, scoring, name, new_rows=new_rows, afresh=afresh)
        return _count(path, request, options, saved, on_rows)

    # A file is tried as the counted log first, so that repeating a command never counts twice.
    try:
        return resume(afresh=new_rows and piped)
    except ReplacedLogError:
        if not new_rows:
            raise
    return resume(afresh=True)


def _count(
    path: str | PathLike[str],
    request: Mapping[str, Any],
    options: ReadOptions | None,
    saved: StateFile | None,
    on_rows: Callable[[Certificate], bool] | None,
) -> Certificate:
    delta, limit = request.get("delta"), request.get("limit")
    monitor = Monitor(0.05 if delta is None else delta, limit)
    columns, live = columns_by_role(request), on_rows is not None
    queue = Queue(
        in_order=bool(saved or request.get("in_order")),
        skip=bool(request.get("skip_unlabelled")),
        skipped=list(request.get("skipped", ())),
    )
    if saved:
        saved.restore(monitor, queue, delta, limit)
    with open_table(path, options, growing=queue.in_order or live) as table:
        names = table.find(list(columns.values()))
        columns = dict(zip(columns, names, strict=True))
        reader = LossReader(columns, bool(request.get("exact")), table.where)
        feed = _Feed(reader, monitor, queue, saved, table.where, live=live)
        batches = table.batches(None if saved else names)
        for frame in batches if live else track(batches, f"Reading {table.name}"):
            if feed.add(frame) and on_rows and not on_rows(feed.certificate()):
                break
        feed.finish()
        data = table.source.to_dict()
    settled = {
        "delta": monitor.delta,
        "limit": monitor.limit,
        "in_order": queue.in_order,
        "skipped": queue.skipped,
        "earlier_rows": saved.earlier_rows(monitor) if saved else 0,
    }
    notes = [*reading_notes(data), *reader.notes(), *(saved.notes() if saved else ())]
    return feed.certificate().with_provenance(
        data=data, request={**request, **settled}, notes=notes
    )


@dataclass
class _Feed:
    """Hands a table's batches to a monitor, and saves its state after each."""

    reader: LossReader
    monitor: Monitor
    queue: Queue
    saved: StateFile | None
    where: Callable[[int], str]
    live: bool

    def add(self, frame: pd.DataFrame) -> bool:
        """Count a batch, and tell whether the result is now fit to be shown."""
        losses = self.reader.losses(frame)
        counted = self.queue.admit(~np.isnan(losses))
        if not self.live or frame.index.stop >= _ROWS_TO_JUDGE_LABELS:
            self.reader.check_vocabulary()
        if self.saved is None:
            self.monitor.update(losses[counted])
            return True
        signatures = self.reader.signatures(frame, losses)[counted]
        old = self.saved.pass_over(frame.iloc[counted.argmax()], signatures)
        if self.queue.waiting:
            self.saved.require_caught_up()
        if len(new := losses[counted][old:]) or self.queue.waiting:
            self.saved.save(self.monitor.update(new), self.queue)
        return self.saved.caught_up

    def finish(self) -> None:
        self.reader.check_vocabulary()
        if self.saved:
            self.saved.require_caught_up()
            self.saved.save(self.monitor, self.queue)

    def certificate(self) -> Certificate:
        certificate, queue = self.monitor.certificate, self.queue
        return certificate.with_provenance(
            monitor=certificate.provenance["monitor"] | queue.left_out(),
            stopped_at=self.where(queue.settled) if queue.waiting else None,
        )
