"""lm-evaluation-harness: a ``samples_*.jsonl`` for each task, beside a ``results_*.json``."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import msgspec

from riskcert.auditing.logs.log import Item, Log, Score, fields_of, limited, unlike_reported

_TIME = r"\d{4}-\d\d-\d\dT[-\d.]+"
_SAMPLES = re.compile(rf"samples_(.+?)(?:_({_TIME}))?\.jsonl")
_RESULTS = re.compile(rf"results_({_TIME})\.json")
_NOT_SCORES = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}
_NOT_A_MEAN = "it is computed from all items together, and is no mean of their scores"

Sample = tuple[Item, dict[str, float | None]]


class _Results(msgspec.Struct, rename={"sizes": "n-samples"}):
    """What is read of a results file. The tables have an entry for each task."""

    model_name: str | None = None
    model_source: str | None = None
    results: dict[str, dict[str, Any]] = {}
    sizes: dict[str, dict[str, int | None]] = {}
    higher_is_better: dict[str, dict[str, Any]] = {}


class _Sample(msgspec.Struct):
    """The fields of a sample that are no scores, for their types."""

    doc_id: int | str
    doc: dict[str, Any] | None = None
    doc_hash: str | None = None
    filter: str | None = None
    metrics: list[str] | None = None


def is_samples(file: Path) -> bool:
    if not (named := _SAMPLES.fullmatch(file.name)):
        return False
    with file.open("rb") as lines:
        return bool(named[2]) or b'"filtered_resps"' in lines.readline()


def is_results(file: Path) -> bool:
    return _RESULTS.fullmatch(file.name) is not None


def results_beside(samples: Path) -> Path | None:
    """A run's files share the time in their names. The user may choose the rest of this one's."""
    time = _task_and_time(samples)[1]
    return min(samples.parent.glob(f"*_{time}.json"), default=None) if time else None


def samples_beside(results: Path) -> list[Path]:
    time = results.stem.rpartition("_")[2]
    return sorted(results.parent.glob(f"samples_*_{time}.jsonl"))


def tasks_of(results: Path) -> set[str]:
    return set(_read_results(results).sizes)


def read_harness(file: Path, wanted: Collection[str]) -> Iterator[Log]:
    """Yield a log for each filter."""
    task, beside = _task_and_time(file)[0], results_beside(file)
    results = _read_results(beside) if beside else _Results()
    model = results.model_name or results.model_source or file.resolve().parent.name
    reported: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, figure in results.results.get(task, {}).items():
        metric, comma, kind = key.partition(",")
        if comma and not metric.endswith("_stderr"):
            reported[kind][metric] = figure
    sizes, directions = results.sizes.get(task, {}), results.higher_is_better.get(task, {})
    by_filter = _read_samples(file, wanted, list(reported))
    for kind in dict.fromkeys([*reported, *by_filter]) or ["none"]:
        samples = by_filter[kind]
        warnings = limited(model, task, len(samples), sizes.get("original"))
        if not reported:
            warnings.append(
                f"{file.name} has no results file for it, so nothing shows that it is complete, "
                "or that the harness reports the mean of its scores."
            )
        metrics = dict.fromkeys(name for _, values in samples for name in values)
        yield Log(
            file=file,
            model=model,
            task=task,
            filter=kind,
            items=[item for item, _ in samples],
            scores={
                name: _score(name, samples, reported[kind].get(name), directions.get(name))
                for name in metrics
            },
            fault=_fault(samples, sizes.get("effective")),
            warnings=warnings,
        )


def _task_and_time(samples: Path) -> tuple[str, str | None]:
    named = _SAMPLES.fullmatch(samples.name)
    assert named is not None
    return named[1], named[2]


def _read_results(file: Path) -> _Results:
    try:
        # The harness writes NaN, which only the standard library's reader takes.
        return msgspec.convert(json.loads(file.read_bytes()), _Results)
    except (ValueError, msgspec.ValidationError) as error:
        raise ValueError(f"{file.name} is damaged ({error}). Copy it again.") from None


def _read_samples(
    file: Path, wanted: Collection[str], filters: list[str]
) -> dict[str, list[Sample]]:
    by_filter: dict[str, list[Sample]] = defaultdict(list)
    seen = Counter[str]()
    with file.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                sample = json.loads(line)
                name = str(msgspec.convert(sample, _Sample).doc_id)
            except (ValueError, msgspec.ValidationError):
                raise ValueError(
                    f"Line {number} of {file.name} is not one whole sample, so the log is "
                    "unfinished or damaged. Copy it again, or run the task again."
                ) from None
            # Older releases name neither filter nor metrics, and write one filter after another.
            kind = sample.get("filter") or (filters or ["none"])[seen[name] % (len(filters) or 1)]
            metrics = sample.get("metrics") or [
                key for key in sample if key not in _NOT_SCORES and not key.endswith("_hash")
            ]
            seen[name] += 1
            item = Item(name, sample.get("doc_hash", ""), fields_of(sample, wanted, "doc"))
            by_filter[kind].append((item, {key: _number(sample.get(key)) for key in metrics}))
    return by_filter


def _number(value: Any) -> float | None:
    """NaN for no value, and None for a part of some figure such as BLEU."""
    if value is None:
        return math.nan
    # The harness writes NumPy's truth values and short floats as text.
    try:
        return float({"True": 1, "False": 0}.get(value, value))
    except (TypeError, ValueError):
        return None


def _score(name: str, samples: list[Sample], figure: Any, higher: bool | None) -> Score:
    numbers = [values.get(name, math.nan) for _, values in samples]
    values = [[number] for number in numbers if number is not None]
    if name == "perplexity" or len(values) < len(numbers):
        return Score(values=[], refusal=_NOT_A_MEAN)
    refusal = unlike_reported(values, [figure] if isinstance(figure, int | float) else [])
    return Score(values=values, higher_is_better=higher, refusal=refusal)


def _fault(samples: list[Sample], expected: int | None) -> str | None:
    if not samples:
        return "holds no samples for a filter of its task. Run the task again"
    if expected not in (None, len(samples)):
        return (
            f"holds {len(samples):,} samples of a filter, but its results file counts "
            f"{expected:,}. Copy it again, or run the task again"
        )
    if len({item.name for item, _ in samples}) < len(samples):
        return "repeats a doc_id within one filter. Give the files as the harness wrote them"
    return None
