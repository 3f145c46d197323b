"""A cost matrix, from any of the shapes in which people have one."""

import json
import math
import os
from collections.abc import Callable, Iterable, Mapping
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskcert.tabular.cells import as_numbers, spell
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.frames import as_frame, fold_name, listing
from riskcert.tabular.labels import all_numbers
from riskcert.tabular.reading import read_table
from riskcert.tabular.values import as_number, likeness, read_values, refuse_lookalikes, value_of

Entries = list[tuple[Any, Any, Any]]

_LAYOUT = (
    "Give a row for each true label and a column for each predicted one, with the labels in the "
    "first column and in the header, or three columns named true, predicted and cost."
)
_MOST_ENTRIES, _HIGHEST = 1_000_000, 1e15


def read_costs(given: Any, true_labels: Any = None) -> dict[str, dict[str, float]] | None:
    """For each true label, the cost of each predicted one. A right answer is free unless stated.

    A matrix that names no labels is in the order of the sorted ``true_labels``.
    """
    if given is None:
        return None
    stated: dict[tuple[str, str], float] = {}
    entries = _entries(given, true_labels)
    numbers = as_numbers(np.array([spell(cost) for *_, cost in entries], object))
    for (true, answer, cell), cost in zip(entries, numbers.tolist(), strict=True):
        pair = value_of(true), value_of(answer)
        what = f"The cost of predicting {pair[1]!r} for a true {pair[0]!r}"
        if not all(pair):
            raise ValueError(f"A label of the cost matrix is blank. {_LAYOUT}")
        if pair in stated:
            raise ValueError(f"{what} is given twice.")
        if value_of(cell) and not 0 <= cost <= _HIGHEST:
            raise ValueError(
                f"{what} must be a plain number from 0 to {_HIGHEST:g}, got {spell(cell)!r}."
                + " For a gain, add one constant to every cost." * (cost < 0)
            )
        if value_of(cell):
            stated[pair] = cost
    if max(stated.values(), default=0) < 1 / _HIGHEST:
        raise ValueError(f"The cost matrix has no cost above 0. {_LAYOUT}")
    return _completed(stated)


def _completed(stated: Mapping[tuple[str, str], float]) -> dict[str, dict[str, float]]:
    rows, columns = (dict.fromkeys(labels) for labels in zip(*stated, strict=True))
    for labels in (rows, columns):
        refuse_lookalikes(labels, likeness, "cost", "The cost matrix names each label once.")
    answers = {likeness(label): label for label in [*rows, *columns]}
    if len(rows) * len(answers) > _MOST_ENTRIES:
        raise ValueError(f"A cost matrix has at most {_MOST_ENTRIES:,} entries.")
    matrix: dict[str, dict[str, float]] = {true: {} for true in rows}
    for true, row in matrix.items():
        for key, answer in answers.items():
            row[answer] = stated.get((true, answer), 0.0 if key == likeness(true) else math.nan)
            if math.isnan(row[answer]):
                raise ValueError(
                    f"The cost matrix lacks the cost of predicting {answer!r} for a true {true!r}. "
                    + _LAYOUT
                )
    return matrix


def _entries(given: Any, true_labels: Any) -> Entries:
    if isinstance(given, str | os.PathLike):
        return _in_file(Path(given), true_labels)
    if isinstance(given, Mapping):
        if all(isinstance(key, tuple) and len(key) == 2 for key in given):
            return [(true, answer, cost) for (true, answer), cost in given.items()]
        if all(hasattr(row, "items") for row in given.values()):
            return [(true, *each) for true, row in given.items() for each in row.items()]
        raise ValueError("As a mapping, the costs are {true label: {predicted label: cost}}.")
    if hasattr(given, "columns"):
        frame = given if isinstance(given, pd.DataFrame) else as_frame(given)
        if not isinstance(frame.index, pd.RangeIndex):
            return _in_grid(frame)
        if not isinstance(frame.columns, pd.RangeIndex):
            is_numbered = set(map(likeness, frame.columns)) == set(map(likeness, frame.index))
            return _in_grid(frame) if is_numbered else _in_table(frame)
    return _in_array(np.array(given, dtype=object), true_labels)


def _in_file(path: Path, true_labels: Any) -> Entries:
    if path.suffix.casefold() != ".json":
        return _in_table(read_table(path, ReadOptions(header_line=1, keep_last_row=True)).frame)
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"The cost matrix {path.name} is not JSON: {error}.") from error
    return _entries(content if isinstance(content, dict | list) else [], true_labels)


def _in_table(frame: pd.DataFrame) -> Entries:
    names = list(map(fold_name, frame.columns))
    answers = [place for place, name in enumerate(names) if name.startswith("pred")]
    if len(names) == 3 and "cost" in names[1:] and len(answers) == 1:
        places = [*{0, 1, 2} - {answers[0], names.index("cost")}, answers[0], names.index("cost")]
        return list(frame.iloc[:, places].itertuples(index=False, name=None))
    if len(names) <= len(frame) or len(names) < 3:
        raise ValueError(f"The cost matrix needs labels on both axes. {_LAYOUT}")
    return _in_grid(frame.set_index(frame.columns[0]))


def _in_grid(frame: pd.DataFrame) -> Entries:
    if fold_name(frame.index.name).startswith("pred"):
        raise ValueError(
            f"The cost matrix is headed {frame.index.name!r}, so its rows may be the predicted "
            f"labels. {_LAYOUT} Head the first column 'true'."
        )
    return _paired(frame.index, frame.columns, frame.to_numpy(object))


def _in_array(cells: np.ndarray, true_labels: Any) -> Entries:
    if true_labels is None:
        raise ValueError(f"Here the cost matrix must name its labels. {_LAYOUT}")
    labels = list(filter(None, read_values(true_labels)[1]))
    are_numbers = all_numbers(labels)
    labels.sort(key=lambda label: float(as_number(label)) if are_numbers else label)
    if cells.shape != (len(labels), len(labels)):
        raise ValueError(
            f"A cost matrix without labels needs a row and a column for each of {listing(labels)}, "
            f"in that order, but has the shape {cells.shape}. Or name the labels, as in "
            "{true label: {predicted label: cost}}."
        )
    return _paired(labels, labels, cells)


def _paired(rows: Iterable[Any], columns: Iterable[Any], cells: np.ndarray) -> Entries:
    return [(*pair, cost) for pair, cost in zip(product(rows, columns), cells.flat, strict=True)]


def cost_table(
    costs: Mapping[str, Mapping[str, float]],
    true: Iterable[Any],
    answers: Iterable[Any],
    key: Callable[[Any], str] = likeness,
) -> np.ndarray:
    """The costs of these answers (columns) for these true labels. An unknown one costs the most."""
    by_key = {key(t): {key(a): cost for a, cost in row.items()} for t, row in costs.items()}
    rows, keys = [by_key.get(key(label), {}) for label in true], list(map(key, answers))
    highest = [max(row.values(), default=0.0) for row in rows]
    table = [[row.get(k, most) for k in keys] for row, most in zip(rows, highest, strict=True)]
    return np.array(table, np.float64).reshape(len(rows), len(keys))


def check_covered(
    costs: Mapping[str, Mapping[str, float]],
    true: Iterable[Any],
    answers: Iterable[Any] = (),
    key: Callable[[Any], str] = likeness,
) -> None:
    """Refuse labels that the matrix does not price."""
    axes = {
        "row for the true": (true, costs),
        "column for the predicted": (answers, next(iter(costs.values()))),
    }
    for axis, (labels, priced) in axes.items():
        known = set(map(key, priced))
        if lacking := sorted({value_of(each) for each in labels if key(each) not in known} - {""}):
            raise ValueError(
                f"The cost matrix has no {axis} label {listing(lacking)}; it has "
                f"{listing(priced)}. Add it, or spell the labels as the table does."
            )
