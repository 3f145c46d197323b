"""The one check that a table in memory passes before anything is claimed about it."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from riskcert._util.text import as_argument
from riskcert.tabular.cells import as_numbers, factorize
from riskcert.tabular.checks import leaks, numeric_leaks
from riskcert.tabular.checks.agreement import Codes
from riskcert.tabular.checks.coding import Coding
from riskcert.tabular.checks.findings import (
    AssumptionError,
    Excerpt,
    Screening,
    check_subjects,
    remedy_of_accepting,
)
from riskcert.tabular.checks.parts import parts_of
from riskcert.tabular.checks.watch import Watch
from riskcert.tabular.columns.vectors import with_digests
from riskcert.tabular.frames import as_frame, as_series, listing
from riskcert.tabular.targets import binned

# A table of up to this many cells is judged whole, and a larger one by excerpts.
_WHOLE_CELLS = 2_000_000
_ROWS_A_CLASS = 2_500
_ROWS_READ_INSIDE, _FEWEST_READ_INSIDE = 5_000, 50
_COMMON_CLASS = 20
_BINS = 4
# Keys that no column of a table can have.
_GROUP, _LABEL = "\0group", "\0label"


def screen(
    columns: pd.DataFrame,
    labels: Any,
    *,
    groups: Any = None,
    features: Collection[str] = (),
    accept: Collection[str] = (),
    stops_at_leaks: bool = True,
    numeric: bool = False,
    read_inside: Collection[str] = (),
) -> Screening:
    """Raise AssumptionError if rows are related, or if one of the features restates the label.

    ``columns`` is all that is known of the rows, whether or not a model reads it. A ``numeric``
    target shows related rows through the bin that it falls in. In the features that a model may
    ``read_inside``, single words and a vector's entries are checked too.
    """
    numbers = as_numbers(labels) if numeric else None
    labels = labels if numbers is None else binned(numbers, _BINS)
    found = check_subjects(_excerpts(with_digests(columns), labels, groups), accept)
    if len(features) and len(labels):
        codes, names = factorize(labels)
        # A lone feature cannot have slipped in unnoticed.
        stops = stops_at_leaks and len(features) > 1
        _check_features(found, columns[list(features)], codes, numbers, accept, stops, read_inside)
        found.warnings += [] if numeric else _odd_labels(codes, names)
    found.accept_the_rest(accept)
    return found


def named_index(values: Any, *others: pd.DataFrame | None) -> pd.DataFrame:
    """The named levels of a pandas index as columns, as they often hold ids, and other columns.

    ``values`` is an input, or a dict of all the inputs.
    """
    frames = [as_frame(frame) for frame in others if frame is not None]
    inputs = list(values.values()) if isinstance(values, dict) else [values]
    indexes = [each.index for each in inputs if isinstance(each, pd.Series | pd.DataFrame)]
    named = (index for index in indexes if any(index.names))
    index = next(named, pd.RangeIndex(len(frames[0] if frames else inputs[0])))
    taken = {name for frame in frames for name in frame.columns}
    levels = {
        name: index.get_level_values(name)
        for name in index.names
        if isinstance(name, str) and name not in taken
    }
    if levels or not frames:
        frames.append(pd.DataFrame(levels, index=pd.RangeIndex(len(index))))
    return frames[0] if len(frames) == 1 else pd.concat(frames, axis="columns")


def _excerpts(columns: pd.DataFrame, labels: Any, groups: Any) -> Iterator[Excerpt]:
    if columns.size <= _WHOLE_CELLS and len(columns) <= 50_000:
        return iter([Excerpt(columns, labels, groups)])
    given = {_LABEL: labels} | ({} if groups is None else {_GROUP: groups})
    frame = columns.assign(**{key: as_series(values).array for key, values in given.items()})
    watch = Watch(kept=given)
    watch.add(frame)
    return watch.judged_by(lambda rows: rows[_LABEL], lambda rows: rows.get(_GROUP))


def _check_features(
    found: Screening,
    frame: pd.DataFrame,
    labels: Codes,
    numbers: Any,
    accept: Collection[str],
    stops: bool,
    read_inside: Collection[str],
) -> None:
    rows = _some_of_each_class(labels, _ROWS_A_CLASS)
    if len(rows) < len(labels):
        frame, labels = frame.take(rows), labels[rows]
    target = labels if numbers is None else numbers[rows]
    judge: Any = leaks if numbers is None else numeric_leaks
    digested, telling = with_digests(frame), []
    for name in leaks.suspects(frame, labels) if labels.max() else ():
        column = Coding.of(digested[name])
        how = judge.restatement(column, target)
        is_telling = how or judge.is_telling(column, target)
        if not how and name in read_inside and frame[name].dtype.kind not in "biufM":
            how, has_telling_part = _leak_inside(frame[name], column, labels, target, judge)
            is_telling = is_telling or has_telling_part
        if name in accept:
            if column.kind == "date":
                found.accept(
                    name,
                    "a calendar date, as a feature, and vouches that future rows come from the "
                    "same period",
                )
            elif is_telling:
                found.accept(
                    name,
                    "which gives the label away, and vouches that it is known whenever a "
                    "prediction is needed",
                )
        elif how and stops and len(labels) >= leaks.FEWEST_ROWS:
            raise AssumptionError(
                f"Column {name!r} restates the label: it {how}. If it is not known when a "
                "prediction is needed, the bound would say nothing about real use: pass "
                f"--drop {as_argument(name)} (in Python, leave it out). If it is, pass "
                f"{remedy_of_accepting(name)}.",
                name,
            )
        elif is_telling:
            telling.append(name)
    if telling:
        found.warnings.append(
            f"Possible leak: {listing(telling)} alone gets nearly every label right. Check that "
            "it is known when a prediction is needed."
        )


def _leak_inside(
    cells: pd.Series, column: Coding, labels: Codes, target: Any, judge: Any
) -> tuple[str | None, bool]:
    """How a word or an entry restates the target, and whether one at least nearly does."""
    most = max(_FEWEST_READ_INSIDE, _ROWS_READ_INSIDE // (labels.max() + 1))
    rows, is_telling = _some_of_each_class(labels, most), False
    for called, part in parts_of(cells.take(rows), column.is_content, labels[rows]):
        if judge.restatement(part, target[rows]):
            return f"has {called} that gives it away in nearly every row", True
        is_telling = is_telling or judge.is_telling(part, target[rows])
    return None, is_telling


def _some_of_each_class(labels: Codes, most: int) -> Codes:
    if len(labels) <= most:
        return np.arange(len(labels))
    chances = most / np.bincount(labels)
    return np.flatnonzero(np.random.RandomState(0).random(len(labels)) < chances[labels])


def _odd_labels(codes: Codes, labels: list[str]) -> list[str]:
    """Labels that one or two rows have, among common ones."""
    counts = np.bincount(codes)
    stray = (counts <= 2) & (np.count_nonzero(counts >= _COMMON_CLASS) >= 2)
    odd = sorted(np.array(labels)[stray].tolist())
    sentence = (
        f"Each of these labels counts as a class of its own: {listing(odd)}. Correct them if "
        "they are misspelled, or blank them if they mean no label."
    )
    return [sentence] if odd else []
