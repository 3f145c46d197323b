"""A monitor's state file: how far a log was counted, and proof that it is still that log."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.auditing.monitor import Monitor
from riskcert.auditing.monitor_queue import Queue
from riskcert.auditing.monitor_state import dump_state, load_state
from riskcert.tabular.labels import label_key


class ReplacedLogError(ValueError):
    """The log does not begin with the rows that were counted."""


class StateFile:
    """Holds the counts and the position in one file, so that the two can never disagree.

    On resuming, the log is read from its start. The rows already counted are passed over once
    their hash has matched.

    Parameters
    ----------
    scoring
        How rows are turned into losses; a stored state must agree.
    new_rows
        The log may hold only rows that follow the counted ones. With ``afresh`` it does, so none
        is passed over.
    """

    def __init__(
        self, path: Path, scoring: Mapping[str, Any], log_name: str, *, new_rows: bool, afresh: bool
    ) -> None:
        self._path, self._scoring, self._log_name = path, dict(scoring), log_name
        self._new_rows, self._afresh, self._abandoned = new_rows, afresh, 0
        self._hash, self._read = hashlib.sha256(), 0
        self._counted, self._counted_hash = 0, ""

    def restore(
        self, monitor: Monitor, queue: Queue, delta: float | None, limit: float | None
    ) -> None:
        """Give a monitor the stored state, if any. A setting that is None stays as stored."""
        if not self._path.exists():
            return
        try:
            monitor.state, source = load_state(self._path.read_bytes())
        except ValueError as error:
            raise ValueError(f"{self._path}: {error}") from error
        for name, asked in (("delta", delta), ("limit", limit)):
            if asked not in (None, stored := getattr(monitor, name)):
                self._refuse_change(f"no --{name}" if stored is None else f"--{name} {stored}")
        # With no row counted there is no hash to know the log by, so it may well be a new one.
        if self._afresh or (self._new_rows and not _recorded(source, "rows")):
            self._leave_log(_recorded(source, "waiting"), queue.skip)
        elif monitor.n:
            queue.skipped = self._find_place(source)

    def pass_over(self, first_row: pd.Series, signatures: NDArray[np.float64]) -> int:
        """Take note of the next rows to count, and tell how many of them were counted before."""
        if self._read == 0 and len(signatures):
            self._hash.update(_whole_row(first_row))
        old = min(max(self._counted - self._read, 0), len(signatures))
        self._hash.update(signatures[:old].tobytes())
        self._read += len(signatures)
        if old and self._read >= self._counted and self._hash.hexdigest() != self._counted_hash:
            raise self._replaced()
        self._hash.update(signatures[old:].tobytes())
        return old

    @property
    def caught_up(self) -> bool:
        return self._read >= self._counted

    def require_caught_up(self) -> None:
        if not self.caught_up:
            raise self._replaced()

    def earlier_rows(self, monitor: Monitor) -> int:
        """How many of the counted rows came from other logs."""
        return monitor.n - self._read

    def notes(self) -> Iterator[str]:
        if self._abandoned:
            yield f"Labelled rows of the previous log that were never counted: {self._abandoned:,}."

    def save(self, monitor: Monitor, queue: Queue) -> None:
        """Put the new state in place whole, so that a kill leaves either it or the old one."""
        source = {"scoring": self._scoring, "rows": self._read, "sha256": self._hash.hexdigest()}
        source |= {"waiting": queue.waiting, "skipped": queue.skipped}
        path = self._path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
            draft.write(dump_state(monitor.state, source).encode())
            draft.flush()
            os.fsync(draft.fileno())
        Path(draft.name).replace(path)

    def _leave_log(self, waiting: int, skip: bool) -> None:
        if waiting and not skip:
            raise ValueError(
                f"--new-rows would drop the labelled rows that wait behind a blank label in the "
                f"previous log: {waiting:,}. To count them, run on that log once more without "
                "--new-rows, with the label filled in or with --skip-unlabelled. To drop them, add "
                "--skip-unlabelled here."
            )
        self._abandoned = waiting

    def _find_place(self, source: Any) -> list[int]:
        """Take over how far the log was counted, and give the positions that were skipped."""
        match source:
            case {
                "scoring": dict(scoring),
                "rows": int(rows),
                "sha256": str(digest),
                "skipped": list(skipped),
            } if rows >= 0 and all(type(position) is int for position in skipped):
                self._counted, self._counted_hash = rows, digest
            case _:
                raise ReplacedLogError(
                    f"{self._path} does not say which log it counted. Pass --new-rows if all "
                    f"rows of {self._log_name} come after those."
                )
        if scoring != self._scoring:
            options = (f"--{key} {value}".removesuffix(" True") for key, value in scoring.items())
            self._refuse_change(" ".join(options))
        return skipped

    def _refuse_change(self, stored: str) -> None:
        raise ValueError(
            f"{self._path} was started with {stored}. Keep that, or name a new --state file."
        )

    def _replaced(self) -> ReplacedLogError:
        return ReplacedLogError(
            f"{self._log_name} does not begin with the {self._counted:,} rows that {self._path} "
            "has counted: it was replaced, edited or cut short. Name a new --state file to start "
            "again, or pass --new-rows if it holds only rows that come after those."
        )


def _recorded(source: Any, key: str) -> int:
    """A count from a state's ``source``. A state written in Python has none."""
    count = source.get(key) if isinstance(source, dict) else 0
    return count if isinstance(count, int) else 0


def _whole_row(row: pd.Series) -> bytes:
    """Ids and times in the first row tell two logs apart even when their losses agree."""
    cells = {str(name): key for name, cell in row.items() if (key := label_key(cell))}
    return json.dumps(cells, sort_keys=True).encode()
