"""Made-up rows and a model's answers to them, which show when code that it names has changed.

A model file holds only the name of a user's function or class. The rows are drawn from the ranges,
levels and vocabulary that the model holds anyway, and none is taken from a table.
"""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from riskcert._util.estimator_parts import reachable
from riskcert.runs.models.estimators import UserCodeError
from riskcert.training.fitted import FittedModel
from riskcert.training.wrapping.own_estimator import Wrapping

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 200, 20, 200_000
# Rounding can tip a tie, and so change a few answers by any amount.
_TIES = 0.01
_ROUNDING = 1e-4
_ANY_WORDS = ("Not", "very", "GOOD!", "the", "42", "it's", "bad,", "Café", "<b>", "a@b.example")


def make_probes(model: FittedModel) -> dict[str, Any] | None:
    """Give rows and answers as plain arrays, or None if the model has no steady answers."""
    if (own := model.predictor_.wrapping) is None:
        return None
    names = model._names
    count = int(np.clip(_MOST_CELLS // len(names), _FEWEST_ROWS, _MOST_ROWS))
    generator = np.random.default_rng(0)
    vocabulary = [word for one in reachable(own) for word in getattr(one, "vocabulary_", ())]
    words = [*_ANY_WORDS, *generator.permutation(sorted(vocabulary))[:500].tolist()]
    columns = [_column(own, name, count, words, generator) for name in names]
    probes = {"names": np.array(names), "cells": np.array(columns, dtype=str)}
    probes["answers"] = _answers(own, probes)
    if probes["answers"].size and _agrees(own, probes):
        return probes
    warnings.warn(
        "This model gives no steady answers to made-up rows, so load will not notice a change in "
        "the code that it names. Load it with data=, which replays it on its table.",
        stacklevel=2,
    )
    return None


def check_probes(model: FittedModel, probes: dict[str, Any] | None) -> None:
    """Refuse a loaded model that answers its stored probes otherwise."""
    if probes and (own := model.predictor_.wrapping) is not None and not _agrees(own, probes):
        raise UserCodeError(
            "The model no longer answers as it did when it was saved, so its certificate does not "
            "apply. A function or class that it names has changed since: restore that code, or "
            "certify again."
        )


def _column(
    own: Wrapping, name: str, count: int, words: list[str], generator: np.random.Generator
) -> Any:
    types, view = own.columns_, own.view_
    if name in types.dates or name in types.hidden_dates:
        first, last = _range(types.infinities.get(name, [16_000.0, 22_000.0]))
        return (generator.uniform(first, last, count) * 1440).astype("datetime64[m]").astype(str)
    if name in types.infinities:
        numbers = _numbers(*_range(types.infinities[name]), count, generator)
        return [f"{number:.9g}{types.suffixes.get(name, '')}" for number in numbers]
    if levels := types.levels.get(name) or getattr(view, "levels", {}).get(name):
        return [str(levels[index]) for index in generator.integers(len(levels), size=count)]
    if name in getattr(view, "blanks", ()):
        picks = generator.integers([len(_ANY_WORDS), *[len(words)] * 4], size=(count, 5))
        return [" ".join(words[pick] for pick in row)[:100] for row in picks]
    return [""] * count


def _range(limits: list[float]) -> tuple[float, float]:
    """The stand-ins for the infinities lie one range beyond the training rows."""
    low, high = limits
    return (2 * low + high) / 3, (low + 2 * high) / 3


def _numbers(low: float, high: float, count: int, generator: np.random.Generator) -> Any:
    """Half spread evenly, and half near zero, where most of a skewed column lies."""
    even, centre = generator.uniform(low, high, count), np.clip(0, low, high)
    shrunk = centre + (even - centre) * 10 ** generator.uniform(-3, 0, count)
    numbers = np.where(np.arange(count) % 2, shrunk, even)
    # A function may know only the whole numbers that a column of codes holds.
    is_whole = np.allclose([low, high], np.round([low, high]), rtol=0)
    return np.where(is_whole & (np.arange(count) % 4 < 2), numbers.round(), numbers)


def _agrees(own: Wrapping, probes: dict[str, Any]) -> bool:
    saved, now = probes["answers"], _answers(own, probes)
    if saved.shape != now.shape:
        return False
    finite = np.where(np.isfinite(saved), np.abs(saved), 0)
    slack = _ROUNDING * np.median(finite, axis=0) + 1e-6
    same = np.isclose(now, saved, rtol=_ROUNDING, atol=slack, equal_nan=True).all(axis=1)
    return bool((~same).mean() <= _TIES)


def _answers(own: Wrapping, probes: dict[str, Any]) -> NDArray[np.float64]:
    """A row of numbers for each probe, or for those of the first few that the code takes."""
    rows = pd.DataFrame(probes["cells"].T, columns=probes["names"].tolist(), dtype=object)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        with suppress(Exception):
            return _outputs(own, rows)
        answered = {}
        for row in range(_FEWEST_ROWS):
            with suppress(Exception):
                answered[row] = _outputs(own, rows[row : row + 1])[0]
    return pd.DataFrame.from_dict(answered, "index").reindex(rows.index).to_numpy(dtype=np.float64)


def _outputs(own: Wrapping, rows: pd.DataFrame) -> NDArray[np.float64]:
    shown, estimator = own.view_(rows), getattr(own.estimator_, "best_estimator_", own.estimator_)
    outputs = [np.ravel(own.estimator_.predict(shown))]
    if hasattr(own, "classes_"):
        outputs = [pd.Index(own.classes_).get_indexer(outputs[0])]
    for method in ("predict_proba", "decision_function"):
        if hasattr(estimator, method):
            outputs.append(getattr(estimator, method)(shown))
    if isinstance(estimator, Pipeline):
        # A tree can give the same answers to changed inputs, so those are summed up too.
        with suppress(Exception):
            inputs = abs(estimator[:-1].transform(shown))
            outputs.append(np.asarray(inputs @ (2 + np.cos(np.arange(inputs.shape[1]))), float))
    return np.column_stack(outputs).astype(np.float64)
