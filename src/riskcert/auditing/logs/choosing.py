"""Which score of each log is audited, and whether the logs make one fair table."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from riskcert._util.text import as_argument
from riskcert.auditing.logs.log import Log
from riskcert.certificate.requests import AuditRequest
from riskcert.tabular.frames import listing

# Large benchmarks hold a few questions twice. More than this is one task run in two ways.
_MOST_SHARED = 0.1


def check_whole(logs: Sequence[Log]) -> None:
    """Stop at an unfinished log, and at a task with several filters."""
    if faulty := [log for log in logs if log.fault]:
        others = sorted({log.file.name for log in faulty} - {faulty[0].file.name})
        also = f" Also at fault: {listing(others)}." if others else ""
        raise ValueError(f"{faulty[0].file.name} {faulty[0].fault}.{also}")
    for task, filters in _grouped((log.task, log.filter) for log in logs).items():
        if len(filters) > 1:
            raise ValueError(
                f"Task {task!r} was scored under the filters {listing(filters)}, which are never "
                f"blended. Choose one, as in --where {as_argument('filter=' + filters[0])}, and "
                "repeat --where for the filters of other tasks."
            )


def choose_scores(logs: Sequence[Log], request: AuditRequest) -> tuple[list[str], str]:
    """Each log's score, and whether the scores are "correct" or "losses"."""
    if request.losses and request.correct:
        raise ValueError("Give --correct or --loss, not both.")
    asked = [*request.correct, *request.losses]
    names = [_score_of(log, asked) for log in logs]
    if unused := [name for name in asked if name not in names]:
        raise ValueError(f"No log has the score {listing(unused)}. {_choices(logs[0])}")
    for task, used in _grouped(zip((log.task for log in logs), names, strict=True)).items():
        if len(used) > 1:
            raise ValueError(
                f"The logs of task {task!r} have different scores, {listing(used)}, which cannot "
                "be compared. Score them alike, or audit them apart."
            )
    stated = [log.scores[name].higher_is_better for log, name in zip(logs, names, strict=True)]
    higher = bool(request.correct) if asked else stated[0] is not False
    for log, name, direction in zip(logs, names, stated, strict=True):
        if direction is (not higher) or (direction is None and not asked and not higher):
            side, option = ("lower", "--loss") if higher else ("higher", "--correct")
            raise ValueError(
                f"In {log.file.name}, a {side} {name!r} is better. Audit it with {option} "
                f"{as_argument(name)}, apart from scores that run the other way."
            )
    return names, "correct" if higher else "losses"


def item_scores(log: Log, name: str, request: AuditRequest) -> list[float]:
    """The mean of each item's repeats."""
    values = log.scores[name].values
    failed = [item.name for item, v in zip(log.items, values, strict=True) if math.isnan(sum(v))]
    if failed and not request.failed_as_wrong:
        raise ValueError(
            f"In {log.file.name}, {len(failed):,} of the {len(values):,} items failed or have no "
            f"number for {name!r}: {listing(failed)}. Leaving them out could flatter "
            f"{log.model!r}. Run or score them again, or pass --failed-as-wrong."
        )
    low, high = request.range or (0.0, 1.0)
    worst = high if request.losses else low
    filled = [[worst if math.isnan(v) else v for v in each] for each in values]
    # A mean could hide a value outside the range.
    for item, each in zip(log.items, filled, strict=True):
        if outside := [value for value in each if not low <= value <= high]:
            raise ValueError(
                f"In {log.file.name}, item {item.name!r} has {outside[0]:g} for {name!r}, which is "
                f"not from {low:g} to {high:g}. Give the least and greatest possible values, never "
                "those seen, with --range LOW,HIGH."
            )
    return [statistics.mean(each) if each[1:] else each[0] for each in filled]


def check_same_items(logs: Sequence[Log], models: Sequence[str], request: AuditRequest) -> None:
    """Every model must have met the same questions, each in one run and under one task."""
    runs: dict[str, dict[str, Log]] = defaultdict(dict)
    for log, model in zip(logs, models, strict=True):
        other = runs[log.task].setdefault(model, log)
        if other is not log and "file" not in request.accept:
            raise ValueError(
                f"{other.file.name} and {log.file.name} are both runs of {model!r} on task "
                f"{log.task!r}. Name only the files that you mean. To compare the runs, pass "
                "--model-column folder or --model-column file; to average them as repeats, "
                "--accept file."
            )
        _check_alike(next(iter(runs[log.task].values())), log, "content" in request.accept)
        if log.clusters and request.group is None and not set(log.clusters) <= set(request.accept):
            column = as_argument(next(iter(log.clusters)))
            raise ValueError(
                f"{log.file.name} clusters its standard error by {column}, so its items are not "
                f"independent. Pass --group {column}."
            )
    for task, by_model in runs.items():
        if absent := sorted(set(models) - set(by_model)):
            raise ValueError(
                f"Task {task!r} has no log for {listing(absent)}. Every model needs every item. "
                "Add the log, or choose the tasks with --where task=NAME."
            )
    if request.group is None and "content" not in request.accept:
        _check_distinct({task: next(iter(by_model.values())) for task, by_model in runs.items()})


def _score_of(log: Log, asked: Sequence[str]) -> str:
    found = [name for name in log.scores if name in asked or not asked]
    if len(found) != 1:
        how = (
            f"has no score {listing(asked)}" if asked and not found else f"has {len(found)} scores"
        )
        raise ValueError(
            f"{log.file.name} {how}. {_choices(log)} Name one for each task with --correct NAME, "
            "or with --loss NAME if lower is better."
        )
    if refusal := log.scores[found[0]].refusal:
        raise ValueError(
            f"The score {found[0]!r} of {log.file.name} cannot be audited: {refusal}. "
            f"{_choices(log)}"
        )
    return found[0]


def _choices(log: Log) -> str:
    usable = [name for name, score in log.scores.items() if not score.refusal]
    others = [name for name in log.scores if name not in usable]
    rest = f" (not {listing(others, 50)}, as an audit bounds a mean over items)" if others else ""
    return f"The choices for task {log.task!r}: {listing(usable, 50) or 'none'}{rest}."


def _check_alike(first: Log, second: Log, any_content: bool) -> None:
    one, two = ({item.name: item.content for item in log.items} for log in (first, second))
    both = f"{first.file.name} ({first.model}) and {second.file.name} ({second.model})"
    if alone := sorted(one.keys() ^ two.keys()):
        raise ValueError(
            f"{both} were run on different items of task {first.task!r}: only one has "
            f"{listing(alone)}. Run both on the same items, or audit each on its own."
        )
    changed = [name for name in one if one[name] and two[name] and one[name] != two[name]]
    if changed and not any_content:
        raise ValueError(
            f"{both} ask different questions under the same ids: {listing(changed)}. Run both on "
            "one version of the data. If only the wording differs, pass --accept content."
        )


def _check_distinct(tasks: Mapping[str, Log]) -> None:
    first_in: dict[str, str] = {}
    for task, log in tasks.items():
        homes = [first_in.setdefault(item.content, task) for item in log.items if item.content]
        if len(shared := [home for home in homes if home != task]) > _MOST_SHARED * len(log.items):
            raise ValueError(
                f"Task {task!r} shares {len(shared):,} of its questions with {shared[0]!r}, so "
                "the items are not independent. Choose tasks with --where task=NAME, or pass "
                "--group content to count each question once."
            )


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = defaultdict(list)
    for key, value in dict.fromkeys(pairs):
        groups[key].append(value)
    return groups
