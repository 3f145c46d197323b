"""Inspect: a log for each model and task, in which an item may be run for several epochs."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import msgspec

from riskcert.auditing.logs.inspect_files import DAMAGE, entries
from riskcert.auditing.logs.log import Item, Log, Score, fields_of, limited, unlike_reported
from riskcert.tabular.frames import listing

# As Inspect's value_to_float: correct, incorrect, partly correct, no answer; then any letter case.
_GRADES = {"C": 1.0, "I": 0.0, "P": 0.5, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_MEANS = ("accuracy", "mean")

# A scorer, and the key within its value if that is a dictionary.
Key = tuple[str, str | None]


def read_inspect(file: Path, wanted: Collection[str]) -> Iterator[Log]:
    run = _Run()
    try:
        for key, value in entries(file):
            run.add(key, value, wanted)
        log = run.log(file)
    except (*DAMAGE, KeyError, TypeError, AttributeError, msgspec.ValidationError) as error:
        raise ValueError(
            f"{file.name} is not a whole Inspect log ({error}). If the run has ended, copy the "
            "file again, or run the task again."
        ) from None
    yield log


class _Run:
    """The numbers in a log, gathered as its entries pass."""

    def __init__(self) -> None:
        self._header: dict[str, Any] = {}
        self._items: dict[str, Item] = {}
        self._epochs: dict[str, dict[int, dict[Key, float]]] = defaultdict(dict)
        self._scored_after_error: set[str] = set()
        self._reduced: dict[Key, dict[str, dict[str, float]]] = {}

    def add(self, key: str, value: Any, wanted: Collection[str]) -> None:
        if key == "samples":
            name = str(value["id"])
            if value["epoch"] == 1 or name not in self._items:
                fields = fields_of(value, wanted, "metadata")
                self._items[name] = Item(name, _content(value["input"]), fields)
            if value.get("error") and value.get("scores"):
                self._scored_after_error.add(name)
            self._epochs[name][value["epoch"]] = {
                key: number
                for scorer, score in (value.get("scores") or {}).items()
                for key, number in _numbers(scorer, score["value"])
            }
        elif key == "reductions":
            for sample in value["samples"]:
                for score, number in _numbers(value["scorer"], sample["value"]):
                    by_reducer = self._reduced.setdefault(score, {})
                    by_item = by_reducer.setdefault(value.get("reducer") or "mean", {})
                    by_item[str(sample["sample_id"])] = number
        else:
            self._header[key] = value

    def log(self, file: Path) -> Log:
        spec = self._header["eval"]
        model, task = msgspec.convert([spec["model"], spec["task"]], tuple[str, str])
        reported = (self._header.get("results") or {}).get("scores", [])
        clusters = {
            f"metadata.{column}"
            for score in reported
            for metric in score["metrics"].values()
            if (column := metric.get("params", {}).get("cluster"))
        }
        names = sorted(self._items)
        warnings = limited(model, task, len(names), spec["dataset"].get("samples"))
        if self._scored_after_error:
            warnings.append(
                f"Samples of {model!r} on task {task!r} ended in an error, and count with the "
                f"scores that the log gives them: {listing(sorted(self._scored_after_error))}."
            )
        return Log(
            file=file,
            model=model,
            task=task,
            items=[self._items[name] for name in names],
            scores=dict(self._scores(names, reported)),
            fault=self._fault(),
            warnings=warnings,
            clusters=sorted(clusters),
        )

    def _fault(self) -> str | None:
        if (status := self._header.get("status", "started")) != "success":
            return (
                f"is unfinished (its status is {status!r}), and the samples that it lacks may be "
                "the hard ones. Finish it with inspect eval-retry, and give the new log instead"
            )
        if self._header.get("invalidated"):
            return "has invalidated samples. Run them again with inspect eval-retry"
        if not self._items:
            return "holds no samples. Run the task again without --no-log-samples"
        held = sum(map(len, self._epochs.values()))
        if held < (planned := (self._header.get("results") or {}).get("total_samples", 0)):
            return (
                f"holds {held:,} of its {planned:,} samples, and those that it lacks may be the "
                "hard ones. Run the whole task, without early stopping"
            )
        return None

    def _scores(self, names: list[str], reported: list[Any]) -> Iterator[tuple[str, Score]]:
        runs = [list(self._epochs[name].values()) for name in names]
        found = dict.fromkeys(key for epochs in runs for epoch in epochs for key in epoch)
        # An unscored sample has a bare NaN where the others have a dictionary.
        with_keys = {scorer for scorer, inner in found if inner is not None}
        keys = [key for key in found if key[1] is not None or key[0] not in with_keys]
        uses = Counter(inner or scorer for scorer, inner in keys)
        for scorer, inner in keys:
            short = inner or scorer
            name = f"{scorer}.{inner}" if inner and uses[short] > 1 else short
            raw = [[epoch.get((scorer, inner), math.nan) for epoch in epochs] for epochs in runs]
            own = [each for each in reported if (each["scorer"], each["name"]) == (scorer, short)]
            # The log holds what each reducer made of the epochs, also a user's own reducer.
            reducers = self._reduced.get((scorer, inner), {})
            named = dict.fromkeys([*reducers, *filter(None, (e.get("reducer") for e in own))])
            for reducer in named or ["mean"]:
                reduced = raw
                if reducer != "mean" and reducer in reducers:
                    reduced = [[reducers[reducer].get(item, math.nan)] for item in names]
                refusal = unlike_reported(reduced, _figures(own, reducer))
                # A reducer passes over failed epochs, so an item that has one is not scored.
                values = [
                    [math.nan] if reducer != "mean" and math.isnan(sum(epochs)) else value
                    for epochs, value in zip(raw, reduced, strict=True)
                ]
                full = name if set(named) <= {"mean"} else f"{name}/{reducer}"
                yield full, Score(values=values, refusal=refusal)


def _figures(scores: list[Any], reducer: str) -> list[float]:
    """The figures that the log reports for a score: its means or, failing those, any."""
    metrics = [
        (metric["name"].rpartition("/")[2], metric["value"])
        for score in scores
        if (score.get("reducer") or "mean") == reducer
        for metric in score["metrics"].values()
        if not math.isnan(_number(metric["value"]))
    ]
    means = [value for name, value in metrics if name in _MEANS]
    return means or [value for name, value in metrics if "stderr" not in name]


def _numbers(scorer: str, value: Any) -> list[tuple[Key, float]]:
    if isinstance(value, dict):
        return [((scorer, key), _number(inner)) for key, inner in value.items()]
    return [((scorer, None), _number(value))]


def _number(value: Any) -> float:
    """NaN for what is no score. Inspect would count it as 0, which is a perfect loss."""
    if isinstance(value, str):
        value = _GRADES.get(value, _WORDS.get(value.lower(), value))
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


def _content(question: Any) -> str:
    """A hash of the input's text. Messages also have ids, which differ from run to run."""
    if not isinstance(question, str):
        contents = [m["content"] for m in question if m["role"] != "system"]
        question = [
            each if isinstance(each, str) else [part.get("text") for part in each]
            for each in contents
        ]
    return hashlib.sha256(ascii(question).encode()).hexdigest()
