"""Evaluation logs as a long table, with a row for each model, task, filter and item."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import pyarrow as pa
from msgspec.structs import replace

from riskcert._util.progress import track
from riskcert.auditing.batch.selection import Selection
from riskcert.auditing.logs import choosing, harness
from riskcert.auditing.logs.finding import is_log, joint_facts, located, names_of
from riskcert.auditing.logs.inspect_ai import read_inspect
from riskcert.auditing.logs.inspect_files import is_inspect
from riskcert.auditing.logs.log import Log
from riskcert.certificate.requests import AuditRequest
from riskcert.tabular.files.source import Source, file_hash
from riskcert.tabular.files.stream import TableStream
from riskcert.tabular.frames import listing

ITEM_COLUMNS = ["task", "item"]
SCORE_COLUMN = "(score)"
_OF_A_LOG = ("model", "task", "filter", "file", "folder")


class LogTable(TableStream):
    """``request`` is the user's, completed from the logs. Completing it again changes nothing."""

    def __init__(self, files: Sequence[Path], request: AuditRequest) -> None:
        self._names = names_of(files)
        self.name = "The table made of the logs"
        wanted = _fields_named(request)
        self._logs = list(self._read_logs(wanted))
        self._starts = [0, *accumulate(len(log.items) for log in self._logs)]
        self.parts = [self._part(file) for file in self._names]
        fields = sorted({name for log in self._logs for name in _fields_shown(log, wanted)})
        own = [*_OF_A_LOG, "item", "content", SCORE_COLUMN]
        self._header_hint = "A sample's own fields are named as in doc.topic or metadata.topic."
        super().__init__(list(dict.fromkeys([*own, *fields])), own)

        model = request.model_column or "model"
        if model not in _OF_A_LOG:
            raise ValueError(f"For logs, --model-column is model, file or folder; got {model!r}.")
        selection = Selection(request.where, self)
        logs = [log for log in self._logs if selection.allows(self._labels(log))]
        if not logs:
            labels = [self._labels(log) for log in self._logs]
            held = [f"{key} {listing(sorted({x[key] for x in labels}))}" for key in _OF_A_LOG[:3]]
            raise ValueError(f"No log meets --where. They have: {'; '.join(held)}.")
        choosing.check_whole(logs)
        names, given = choosing.choose_scores(logs, request)
        choosing.check_same_items(logs, [self._labels(log)[model] for log in logs], request)

        by_task = len({log.task for log in logs}) > 1 and "task" not in request.slices
        completed: dict[str, Any] = {given: sorted(set(names))}
        slices = [*["task"] * by_task, *request.slices]
        self.request = replace(
            request, model_column=model, item=ITEM_COLUMNS, slices=slices, **completed
        )
        chosen = list(zip(logs, names, strict=True))
        self._scores = {
            id(log): choosing.item_scores(log, name, self.request) for log, name in chosen
        }
        self.notes = list(self._notes(chosen))
        self.warnings = list(dict.fromkeys(text for log in logs for text in log.warnings))

    def where(self, position: int) -> str:
        place = bisect_right(self._starts, position) - 1
        log = self._logs[place]
        return f"item {log.items[position - self._starts[place]].name!r} of {self._names[log.file]}"

    def _read(self, columns: list[str]) -> Iterator[pa.Table]:
        for log in self._logs:
            cells = {name: [label] * len(log.items) for name, label in self._labels(log).items()}
            cells["item"] = [item.name for item in log.items]
            cells["content"] = [item.content for item in log.items]
            cells[SCORE_COLUMN] = list(map(repr, self._scores.get(id(log), ())))
            texts = (
                cells.get(name) or [item.fields.get(name, "") for item in log.items]
                for name in columns
            )
            yield pa.table([pa.array(text, pa.large_string()) for text in texts], names=columns)

    def _facts(self) -> dict[str, Any]:
        return joint_facts(self.parts) | {"format": "logs"}

    def _read_logs(self, wanted: list[str]) -> Iterator[Log]:
        for file in track(list(filter(is_log, self._names)), "Reading"):
            yield from (read_inspect if is_inspect(file) else harness.read_harness)(file, wanted)

    def _part(self, file: Path) -> Source:
        return Source(
            name=self._names[file],
            sha256=file_hash(file),
            format="inspect" if is_inspect(file) else "lm-eval",
            rows=sum(len(log.items) for log in self._logs if log.file == file),
            columns=max((len(log.scores) for log in self._logs if log.file == file), default=0),
        )

    def _labels(self, log: Log) -> dict[str, str]:
        folder = located(log.file).parent.name
        labels = (log.model, log.task, log.filter, self._names[log.file], folder)
        return dict(zip(_OF_A_LOG, labels, strict=True))

    def _notes(self, chosen: list[tuple[Log, str]]) -> Iterator[str]:
        names = sorted({name for _, name in chosen})
        side = "lower" if self.request.losses else "higher"
        yield f"The score is {listing(names)} in the logs, and {side} is taken to be better."
        tasks = {log.task for log, _ in chosen}
        if len(tasks) > 1:
            yield (
                f"The overall claims pool {len(tasks):,} tasks, so a task weighs as much as it has "
                "items. A harness's mean of the tasks' means can differ."
            )
        run = {log.task for log in self._logs}
        run.update(*(harness.tasks_of(file) for file in self._names if not is_log(file)))
        if left_out := sorted(run - tasks):
            yield f"Tasks of these runs that are not audited: {listing(left_out)}."
        for log, name in chosen if self.request.failed_as_wrong else ():
            values = log.scores[name].values
            if failed := sum(math.isnan(value) for each in values for value in each):
                yield (
                    f"Failed or unscored samples of {log.model!r} on task {log.task!r}, each given "
                    f"the worst score: {failed:,}."
                )


def _fields_shown(log: Log, wanted: list[str]) -> Iterator[str]:
    """An id that never repeats within its task marks no subjects, though other tasks reuse it."""
    for name in {name for item in log.items for name in item.fields}:
        values = [item.fields[name] for item in log.items if name in item.fields]
        if name in wanted or len(set(values)) < len(values):
            yield name


def _fields_named(request: AuditRequest) -> list[str]:
    """What the options may mean as columns. Nothing else of a sample is kept."""
    names = [
        *request.slices,
        *(text.rpartition(":")[0] for text in request.slices),
        *(text.partition("=")[0] for text in request.where),
        *request.accept,
        request.group,
    ]
    return [name for name in names if name and name not in (*_OF_A_LOG, "item", "content")]
