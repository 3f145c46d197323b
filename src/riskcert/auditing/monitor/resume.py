"""A monitor's state file: how far a log was counted, and proof that it is still that log."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert._util.atomic import write_file
from riskcert.auditing.matching import key_reader
from riskcert.auditing.monitor import hashes
from riskcert.auditing.monitor.ends import Ends, irregularity, side_columns
from riskcert.auditing.monitor.limits import as_option, requested_limits
from riskcert.auditing.monitor.overlap import Overlap
from riskcert.auditing.monitor.queue import Queue
from riskcert.auditing.monitor.state import Position, dump_state, load_state
from riskcert.auditing.monitor.stream import Monitor
from riskcert.certificate.monitoring import NO_LIMITS
from riskcert.certificate.requests import MonitorRequest
from riskcert.tabular.files.stream import TableStream

_LOGS_REMEMBERED = 5
# Outcomes this irregular identify a log as well as ids do.
_UNMISTAKABLE = 48


class ReplacedLogError(ValueError):
    """The log does not begin with the rows that were counted."""


@dataclass(frozen=True, kw_only=True)
class Log:
    """The log that a run is given, and what the user says of it.

    Attributes
    ----------
    scoring
        How rows are turned into losses; a stored state must agree.
    modified
        A file's time of change before it was read; None for a pipe.
    new_rows
        It may hold only rows that follow the counted ones. With ``all_new`` it does, unchecked.
    """

    name: str
    scoring: Mapping[str, Any]
    modified: int | None
    new_rows: bool
    all_new: bool

    @property
    def piped(self) -> bool:
        return self.modified is None


class StateFile:
    """Holds the counts and the position in one file, so that the two can never disagree.

    On resuming, the log is read from its start, and the rows already counted are passed over once
    their hash has matched. With ``afresh`` none is passed over, and none may be a counted row.
    """

    def __init__(self, path: Path, log: Log, *, afresh: bool) -> None:
        self._path, self._log, self._afresh = path, log, afresh
        self._stored = self._left = Position()
        self._earlier: list[Ends] = []
        self._ends, self._hash, self._read = Ends(), hashlib.sha256(), 0
        self._format_1_hash: Any = None
        self._overlap: Overlap | None = None
        self._labels: list[str] = []

    def restore(self, queue: Queue, request: MonitorRequest) -> Monitor | None:
        """The stored monitor, if any. A setting that is left out stays as stored."""
        if not self._path.exists():
            return None
        monitor = Monitor()
        try:
            monitor.state, source = load_state(self._path.read_bytes())
        except ValueError as error:
            raise ValueError(f"{self._path}: {error}") from error
        stored = source or Position()
        self._check_settings(monitor, request)
        if monitor.n and stored.scoring and stored.scoring != self._log.scoring:
            options = (f"--{key} {v}".removesuffix(" True") for key, v in stored.scoring.items())
            self._refuse_change(" ".join(options))
        self._earlier = stored.earlier
        # With no row counted there is no hash to know the log by, so it may well be a new one.
        if self._afresh or (self._log.new_rows and not stored.rows):
            self._leave_log(stored, queue.skip)
        elif monitor.n and not source:
            raise ReplacedLogError(
                f"{self._path} does not say which log it counted. Pass --new-rows if all rows of "
                f"{self._log.name} come after those."
            )
        else:
            self._stored, queue.skipped = stored, list(stored.skipped)
        if self._earlier and not self._stored.rows and not self._log.all_new:
            self._overlap = Overlap(self._earlier)
        return monitor

    def batches(
        self, table: TableStream, scored: Sequence[str]
    ) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """Read the `scored` columns, and apart from them those that may hold ids and times."""
        self._labels = list(scored) if "truth" in self._log.scoring else []
        side = side_columns(table.plain_columns, scored)
        if self._stored.rows and self._stored.ends is None:
            self._format_1_hash, scored = hashlib.sha256(), table.columns
        for frame, cells in table.batches_and_copies(scored, list(side.values())):
            yield frame, cells.set_axis(list(side), axis="columns")

    def pass_over(
        self,
        frame: pd.DataFrame,
        side: pd.DataFrame,
        losses: NDArray[np.float64],
        counted: NDArray[np.bool_],
    ) -> int:
        """Take note of a batch, and tell how many of its rows to count were counted before."""
        outcomes = hashes.outcomes(losses, [frame[name] for name in self._labels])
        # Rows that wait behind a blank label too, or a blank near the start would hide the rest.
        if self._overlap and (labelled := ~np.isnan(losses)).any():
            self._overlap.add(side[labelled], outcomes[labelled])
        if not counted.all():
            side, outcomes = side[counted], outcomes[counted]
        if old := min(max(self._stored.rows - self._read, 0), len(outcomes)):
            if self._format_1_hash is not None:
                first = frame.iloc[counted.argmax()]
                start = b"" if self._read else hashes.whole_row(first)
                self._format_1_hash.update(start + outcomes[:old].tobytes())
            self._take(side.iloc[:old], outcomes[:old])
            if self.caught_up and not self._matches():
                raise self._replaced()
        if old < len(outcomes):
            self._take(side.iloc[old:], outcomes[old:])
        return old

    @property
    def caught_up(self) -> bool:
        return self._read >= self._stored.rows

    def require_caught_up(self) -> None:
        if not self.caught_up:
            raise self._replaced()

    def earlier_rows(self, monitor: Monitor) -> int:
        """How many of the counted rows came from other logs."""
        return monitor.n - self._read

    def notes(self) -> Iterator[str]:
        if waiting := self._left.waiting:
            yield f"Labelled rows of the previous log that were never counted: {waiting:,}."
        if pending := self._left.pending:
            yield f"Rows of the previous log that never got a label: {pending:,}."
        if self._left.unfinished_line:
            yield "The previous log's last line had no line end, and was never counted."

    def save_progress(self, monitor: Monitor, queue: Queue) -> None:
        """Save after a batch, unless the rest of a file may still show that its rows are old."""
        if self._log.piped or not (self._log.new_rows or self._overlap):
            self._save(monitor, queue)

    def finish(self, monitor: Monitor, queue: Queue, *, unfinished_line: bool) -> None:
        """Save at the end of the log."""
        self.require_caught_up()
        sent_once = self._log.piped and self._log.new_rows
        self._save(monitor, queue, unfinished_line and not sent_once)
        if unfinished_line and sent_once:
            raise ValueError(
                f"The last line of {self._log.name} has no line end, so it may be cut off and was "
                "not counted. The rows before it were. Send that row again, with its line end."
            )

    def _save(self, monitor: Monitor, queue: Queue, unfinished_line: bool = False) -> None:
        """Put the new state in place whole, so that a kill leaves either it or the old one."""
        self._check_rows_are_new()
        position = Position(
            scoring=self._log.scoring,
            rows=self._read,
            sha256=self._hash.hexdigest(),
            waiting=queue.waiting,
            skipped=queue.skipped,
            ends=self._ends,
            earlier=self._earlier,
            pending=queue.pending,
            unfinished_line=unfinished_line,
            modified=self._log.modified,
        )
        write_file(self._path, dump_state(monitor.state, position).encode(), private=True)

    def _take(self, side: pd.DataFrame, outcomes: NDArray[np.float64]) -> None:
        self._hash.update(outcomes.data)
        self._read += len(outcomes)
        self._ends.extend(side, outcomes)

    def _matches(self) -> bool:
        if (self._format_1_hash or self._hash).hexdigest() != self._stored.sha256:
            return False
        return self._stored.ends is None or not self._stored.ends.contradicts(self._ends)

    def _check_rows_are_new(self) -> None:
        log, ends = self._log, self._ends
        if self._overlap:
            if sign := self._overlap.sign(doubts=log.new_rows and not log.piped):
                raise ValueError(
                    f"{log.name} seems to hold rows that {self._path} has counted: {sign}. Give "
                    "only the rows that come after those or, if a counted row was corrected, "
                    "start again with a new --state file. If every row is new, pass --all-new."
                )
            if self._read:
                self._overlap = None
        elif log.new_rows and self._stored.rows:
            untouched = log.modified == self._stored.modified
            known = irregularity(ends.outcomes.first[: self._stored.rows]) >= _UNMISTAKABLE
            if not (untouched or known or ends.has_ids()):
                raise ValueError(
                    f"{log.name} begins like the {self._stored.rows:,} rows that {self._path} has "
                    "counted, and has no id or time to show whether they are the same rows. If it "
                    "is the same log, leave out --new-rows. If every row is new, pass --all-new."
                )

    def _leave_log(self, stored: Position, skip: bool) -> None:
        if stored.waiting and not skip:
            raise ValueError(
                f"--new-rows would drop the labelled rows that wait behind a blank label in the "
                f"previous log: {stored.waiting:,}. To count them, run on that log once more "
                "without --new-rows, with the label filled in or with --skip-unlabelled. To drop "
                "them, add --skip-unlabelled here."
            )
        if stored.unfinished_line and not skip:
            raise ValueError(
                "--new-rows would drop the last line of the previous log, which had no line end. "
                "To count it, end that line and run on that log once more without --new-rows. To "
                "drop it, add --skip-unlabelled here."
            )
        self._left = stored
        if stored.ends and stored.rows:
            self._earlier = [*stored.earlier, stored.ends][-_LOGS_REMEMBERED:]

    def _check_settings(self, monitor: Monitor, request: MonitorRequest) -> None:
        if request.delta not in (None, monitor.delta):
            self._refuse_change(f"--delta {monitor.delta}")
        for name, limits in requested_limits(request).items():
            if name not in monitor.limits:
                self._refuse_change(f"no --claim {name}")
            if limits not in (NO_LIMITS, monitor.limits[name]):
                self._refuse_change(as_option(name, monitor.limits[name]))
        key, positive = key_reader(request.exact), monitor.positive
        if request.positive is not None and key(request.positive) != key(positive):
            self._refuse_change("no --positive" if positive is None else f"--positive {positive}")

    def _refuse_change(self, stored: str) -> None:
        raise ValueError(
            f"{self._path} was started with {stored}. Keep that, or name a new --state file."
        )

    def _replaced(self) -> ReplacedLogError:
        return ReplacedLogError(
            f"{self._log.name} does not begin with the {self._stored.rows:,} rows that "
            f"{self._path} has counted: it was replaced, edited or cut short. Name a new --state "
            "file to start again, or pass --new-rows if it holds only rows that come after those."
        )
