"""What is kept of an evaluation log, whichever program wrote it. It holds no prompt or answer."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from riskcert.tabular.cells import spell
from riskcert.tabular.names import is_subject_name


@dataclass(frozen=True, slots=True)
class Item:
    """``content`` is a hash of the question, and ``fields`` are further columns."""

    name: str
    content: str
    fields: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Score:
    """For each item, the values whose mean is its score. NaN marks one that is missing.

    ``refusal`` says why the score cannot be audited. ``higher_is_better`` is None if not stated.
    """

    values: list[list[float]]
    higher_is_better: bool | None = None
    refusal: str | None = None


@dataclass(frozen=True, kw_only=True)
class Log:
    """One model's run of one task, under one filter.

    ``fault`` says why the log cannot be audited. ``clusters`` are the columns by which the log
    itself says that its items are related.
    """

    file: Path
    model: str
    task: str
    filter: str = "none"
    items: list[Item]
    scores: dict[str, Score]
    fault: str | None
    warnings: list[str]
    clusters: Collection[str] = ()


def fields_of(sample: Mapping[str, Any], wanted: Collection[str], inner: str) -> dict[str, str]:
    """The ``wanted`` fields, named as ``outer.inner``, and ids that the checks should see."""
    ids = [key for key in sample.get(inner) or () if key.endswith("_id") and is_subject_name(key)]
    found = {}
    for name in (*wanted, *(f"{inner}.{key}" for key in ids)):
        value: Any = sample
        for key in name.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            found[name] = spell(value)
    return found


def unlike_reported(values: list[list[float]], reported: Collection[float]) -> str | None:
    """A refusal, unless the mean over the items is one of the figures that the log reports."""
    # Both programs pass over what is unscored, and Inspect counts what is no number as 0.
    scored = [[value for value in each if not math.isnan(value)] for each in values]
    if not reported or not any(scored):
        return None
    mean = _mean([_mean(each) for each in scored if each])
    with_zeros = _mean([sum(some) / len(each) for some, each in zip(scored, values, strict=True)])
    for ours, theirs in product((mean, with_zeros), reported):
        if math.isclose(ours, theirs, rel_tol=1e-6, abs_tol=1e-9):
            return None
    return f"the log reports {next(iter(reported)):.6g}, but the mean of its items is {mean:.6g}"


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)


def limited(model: str, task: str, run: int, whole: int | None) -> list[str]:
    """A warning if only some of a task's items were run."""
    sentence = (
        f"Model {model!r} was run on {run:,} of the {whole or 0:,} items of task {task!r}. The "
        "bounds speak for the whole task only if those were drawn at random."
    )
    return [sentence] if run < (whole or 0) else []
