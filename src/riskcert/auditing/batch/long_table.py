"""Long tables, with a row per model and item, turned into a row per item.

An item's rows may lie anywhere in the table, so this holds a few numbers for every row.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.auditing.batch.names import read_names, tidy_names
from riskcert.auditing.batch.question import Question
from riskcert.auditing.batch.rows import Batch
from riskcert.auditing.batch.slices import in_reading_order
from riskcert.auditing.matching import read_labels
from riskcert.auditing.totals import Coded
from riskcert.tabular.values import short_names

_ITEM_ROLES = ("truth", "slices", "group")


@dataclass(frozen=True, slots=True)
class Entries:
    """Rows of a long table in compact form. ``traits`` belong to the item: role, then column."""

    model: dict[str, Coded]
    item: dict[str, Coded]
    value: Coded | NDArray[np.float64]
    traits: dict[tuple[str, str], Coded | NDArray[np.float64]]
    of_numbers: Mapping[str, NDArray[np.float64]]


def entries(batch: Batch, question: Question) -> Entries:
    if question.has_scores:
        raise ValueError(
            "Scores are audited from a table with a column for each model, so leave out --item "
            "and --model-column. If an item has several rows, name it with --group."
        )
    if batch.models.shape[1] != 1:
        raise ValueError(
            f"A long table has one column of {question.given}, got {batch.models.shape[1]}. With "
            "a column for each model, name the items with --group (groups= in Python)."
        )
    value: Coded | NDArray[np.float64]
    if question.given == "predictions":
        value = Coded.of(*read_labels(batch.models.iloc[:, 0], question.exact))
    else:
        value = batch.scores(question.skip_unlabelled, question.limits)[0]
    traits = {
        (role, str(name)): _trait(column, role, question)
        for role in _ITEM_ROLES
        for name, column in batch.frames[role].items()
    }

    def names(frame: pd.DataFrame) -> dict[str, Coded]:
        return {name: read_names(batch, frame, place) for place, name in enumerate(frame)}

    only = Coded(np.zeros(len(batch), np.uint32), batch.models.columns.to_numpy(object))
    return Entries(
        names(batch.model) or {"": only}, names(batch.items), value, traits, batch.of_numbers
    )


def _trait(column: pd.Series, role: str, question: Question) -> Coded | NDArray[np.float64]:
    if role == "truth" and question.measures:
        # NaN would differ from itself, and no true number is infinite.
        return column.fillna(np.inf).to_numpy()
    return Coded.of(*read_labels(column, question.exact and role == "truth"))


def widen(parts: Iterable[Entries], question: Question) -> Batch:
    """Give each model a column. Repeated scores of one model on one item are averaged."""
    parts = list(parts)
    values: Sequence[Any] = [part.value for part in parts]
    if not sum(len(column.codes) for part in parts for column in part.model.values()):
        raise ValueError("There are no labelled rows to audit.")
    model = _named([part.model for part in parts], question)
    item = _named([part.item for part in parts], question)
    slot = model.codes.astype(np.int64) * len(item.levels) + item.codes
    index = pd.RangeIndex(len(item.levels))
    frames = {
        role: pd.DataFrame(index=index)
        for role in (*_ITEM_ROLES, "model", "items", "judge", "ranks_by")
    }
    for role, name in parts[0].traits:
        cells: Sequence[Any] = [part.traits[role, name] for part in parts]
        if isinstance(cells[0], Coded):
            trait = Coded.joined(cells)
            codes = _per_item(trait.codes, item, name)
            frames[role][name] = pd.Categorical.from_codes(codes, trait.levels)
        else:
            _per_item(np.concatenate(cells), item, name)
    _check_complete(slot, model, item)
    if isinstance(values[0], Coded):
        columns = _predictions(Coded.joined(values), slot, model, item)
    else:
        scores = np.concatenate(values)
        _check_blanks(np.isnan(scores), slot, model, item)
        columns = list(_means(scores, slot).clip(*question.limits).reshape(len(model.levels), -1))
    lines = {name: line for line, name in enumerate(short_names(list(map(str, model.levels))))}
    lines = {name: lines[name] for name in in_reading_order(list(lines))}

    def averaged(claim: str) -> NDArray[np.float64]:
        means = _means(np.concatenate([part.of_numbers[claim][0] for part in parts]), slot)
        return means.clip(0, 1).reshape(len(lines), -1)[list(lines.values())]

    return Batch(
        models=pd.DataFrame({name: columns[line] for name, line in lines.items()}),
        of_numbers={claim: averaged(claim) for claim in parts[0].of_numbers},
        where=lambda position: f"item {str(item.levels[position])!r}",
        **frames,
    )


def _named(parts: Sequence[Mapping[str, Coded]], question: Question) -> Coded:
    """One name for each row, from one column or from several together."""
    columns = [
        tidy_names(Coded.joined([part[name] for part in parts]), name, question.accept)
        for name in parts[0]
    ]
    if len(columns) == 1:
        return columns[0]
    codes = np.zeros(len(columns[0].codes), dtype=np.int64)
    for column in columns:
        codes = pd.factorize(codes * len(column.levels) + column.codes)[0]
    rows = np.unique(codes, return_index=True)[1]
    pieces = (map(str, column.levels[column.codes[rows]]) for column in columns)
    return Coded(codes.astype(np.uint32), np.array(list(map(", ".join, zip(*pieces, strict=True)))))


def _subject(slot: Any, model: Coded, item: Coded) -> tuple[str, str]:
    line, position = divmod(int(slot), len(item.levels))
    return str(model.levels[line]), str(item.levels[position])


def _check_complete(slot: NDArray[np.int64], model: Coded, item: Coded) -> None:
    # With more slots than rows, one of the first few is sure to be empty.
    filled = np.zeros(min(len(model.levels) * len(item.levels), len(slot) + 1), dtype=bool)
    filled[slot[slot < len(filled)]] = True
    if not filled.all():
        name, absent = _subject(np.argmin(filled), model, item)
        raise ValueError(
            f"Model {name!r} has no row for item {absent!r}. Every model needs every item, as "
            "leaving out the items that a model failed on would flatter it. Add such rows as "
            "wrong answers, or audit that model on its own."
        )


def _check_blanks(
    blank: NDArray[np.bool_], slot: NDArray[np.int64], model: Coded, item: Coded
) -> None:
    if blank.any() and (failed := blank & np.isin(item.codes, item.codes[~blank])).any():
        name, scored = _subject(slot[np.argmax(failed)], model, item)
        raise ValueError(
            f"Model {name!r} has no value (blank or NaN) on a row of item {scored!r}, which has "
            "one on another row. Score a failed answer as wrong, as leaving it out would flatter "
            "the model. --skip-unlabelled leaves out only items that were never scored."
        )


def _predictions(value: Coded, slot: NDArray[np.int64], model: Coded, item: Coded) -> list[Any]:
    if len(slot) > len(model.levels) * len(item.levels):
        name, repeated = _subject(np.argmax(np.bincount(slot)), model, item)
        raise ValueError(
            f"Model {name!r} has more than one prediction for item {repeated!r}. Keep one, or "
            "give a column of right and wrong marks, which are averaged over the repeats. If "
            "another column tells them apart, add it to --item, or choose with --where."
        )
    codes = np.empty_like(value.codes)
    codes[slot] = value.codes
    kind = pd.CategoricalDtype(value.levels)
    lines = codes.reshape(len(model.levels), -1)
    return [pd.Categorical.from_codes(line, dtype=kind) for line in lines]


def _means(scores: NDArray[np.float64], slot: NDArray[np.int64]) -> NDArray[np.float64]:
    repeats = np.bincount(slot)
    if len(slot) > len(repeats):
        # Adding in order of size makes the sums independent of the order of the rows.
        order = np.argsort(scores)
        scores, slot = scores[order], slot[order]
    return np.bincount(slot, weights=scores) / repeats


def _per_item(cells: NDArray[Any], item: Coded, column: str) -> NDArray[Any]:
    """The one value that all the rows of each item have."""
    row = np.empty(len(item.levels), dtype=np.intp)
    row[item.codes] = np.arange(len(item.codes))
    if (differs := cells != cells[row][item.codes]).any():
        raise ValueError(
            f"Column {column!r} differs between the rows of item "
            f"{str(item.levels[item.codes[np.argmax(differs)]])!r}. In a long table the truth, the "
            "slices and the group belong to the item, so its rows must agree on them. If these "
            f"are different items, add {column!r} to --item (items= takes a frame in Python)."
        )
    return cells[row]
