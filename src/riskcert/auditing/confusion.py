"""Rows counted by their true class and by a model's answer, for the report."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate.records import Confusion
from riskcert.tabular.values import read_values, short_names

MOST_CLASSES = 20
MOST_MODELS = 20
_FEW_PAIRS, _MOST_PAIRS = 8, 2_000
_ROWS_A_CLASS = 5

# Rows by (true label, answer). None stands for too many kinds, in one batch or over all of them.
Pairs = Mapping[tuple[str, str], int] | None


def count_pairs(
    true: NDArray[Any], labels: Sequence[str], given: NDArray[Any], answers: Sequence[str]
) -> Pairs:
    """``true`` and ``given`` are positions in ``labels`` and ``answers``."""
    if len(labels) > MOST_CLASSES or len(set(answers)) > _MOST_PAIRS:
        return None
    kinds = len(labels) * len(answers)
    if kinds <= _FEW_PAIRS:
        # Comparing bytes is several times quicker than bincount.
        cells = given.astype(np.uint8) * np.uint8(len(labels)) + true.astype(np.uint8)
        counts = np.array([np.count_nonzero(cells == cell) for cell in range(kinds)])
    else:
        counts = np.bincount(given.astype(np.intp) * len(labels) + true)
    pairs = Counter[tuple[str, str]]()
    for cell in np.flatnonzero(counts).tolist():
        answer, label = divmod(cell, len(labels))
        pairs[labels[label], answers[answer]] += int(counts[cell])
    return merged_pairs([pairs])


def merged_pairs(parts: Sequence[Pairs]) -> Pairs:
    total = Counter[tuple[str, str]]()
    for part in parts:
        if part is None:
            return None
        total.update(part)
    return total if len(total) <= _MOST_PAIRS else None


def are_classes(labels: int, rows: int) -> bool:
    """Labels that hardly repeat are answers in free text, which a certificate must not quote."""
    return labels <= min(max(2, rows // _ROWS_A_CLASS), MOST_CLASSES)


def class_counts(labels: Any) -> dict[str, int]:
    return named_counts(*read_values(labels))


def named_counts(codes: NDArray[np.intp], values: Sequence[str]) -> dict[str, int]:
    if not are_classes(len(values), len(codes)):
        return {}
    return dict(sorted(zip(short_names(values), np.bincount(codes).tolist(), strict=True)))


def tabled(
    model: str | None, pairs: Pairs, names: Mapping[str, str], key: Callable[[str], str] = str
) -> list[Confusion]:
    """The table, if there is one. ``names`` has the name of each class by its ``key``."""
    if not pairs or not names or len(names) > MOST_CLASSES:
        return []
    cells = Counter[tuple[str, str | None]]()
    for (label, answer), count in pairs.items():
        cells[names[label], names.get(key(answer))] += count
    classes = sorted(names.values())
    answers = [*classes, *[None] * any(answer is None for _, answer in cells)]
    counts = {label: [cells[label, answer] for answer in answers] for label in classes}
    return [Confusion(model=model, answers=answers, counts=counts)]


def of_predictions(labels: Any, predicted: Any) -> list[Confusion]:
    """For a model that gives back the labels that it was trained on."""
    (true, values), (given, answers) = read_values(labels), read_values(predicted)
    known = sorted({*values, *answers})
    if not are_classes(len(known), len(true)):
        return []
    names = dict(zip(known, short_names(known), strict=True))
    return tabled(None, count_pairs(true, values, given, answers), names)


def at_cut_off(
    model: str | None, positive: str, is_positive: NDArray[np.bool_], flagged: NDArray[np.bool_]
) -> Confusion:
    """A cut-off only tells the positive label from the rest."""
    counts = np.bincount(2 * ~is_positive + ~flagged, minlength=4).reshape(2, 2).tolist()
    return two_by_two(model, positive, counts)


def two_by_two(model: str | None, positive: str, counts: Sequence[Sequence[int]]) -> Confusion:
    classes = [positive, f"not {positive}"]
    return Confusion(model=model, answers=classes, counts=dict(zip(classes, counts, strict=True)))
