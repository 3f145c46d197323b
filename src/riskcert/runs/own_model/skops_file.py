"""A skops file as a model of a table's rows."""

import io
import re
import zipfile
from importlib.metadata import version
from typing import Any

import pandas as pd

from riskcert._util.estimator_parts import reachable
from riskcert.auditing.own_model.fitted import routes, used_names
from riskcert.auditing.own_model.outputs import Outputs, estimator_outputs
from riskcert.runs.model_files import blaming_the_version, explaining
from riskcert.runs.models.damage import parsing
from riskcert.runs.models.estimators import Trust, load
from riskcert.runs.own_model.cells import Cells

_SAVED_UNDER = re.compile(rb'"_sklearn_version": \{[^{}]*"content": "\\"([\w.+]{1,30})\\""')


class SkopsFile:
    """An estimator with named columns has an input for each, and any other has one for all."""

    def __init__(self, name: str, content: bytes, trust: Trust) -> None:
        self._name, self.runtime = name, f"scikit-learn {version('scikit-learn')}"
        with explaining(name), parsing():
            saved = _SAVED_UNDER.search(zipfile.ZipFile(io.BytesIO(content)).read("schema.json"))
        other = (
            saved[1].decode() if saved and saved[1].decode() != version("scikit-learn") else None
        )
        self.saved_under = other and f"scikit-learn {other}"
        with blaming_the_version(other), explaining(name):
            self._estimator = estimator = load(content, [], trust)
        if not hasattr(estimator, "predict"):
            raise ValueError(
                f"{name} holds a {type(estimator).__name__}, which has no predict. Save the "
                "fitted estimator or pipeline itself."
            )
        named = used_names(estimator)
        self._is_named = bool(named)
        width = getattr(estimator, "n_features_in_", None)
        self._takes_one_text = width is None and any(map(_is_vectoriser, reachable(estimator)))
        self.names: list[str | None] = [*named] if named else [None]
        self.widths = [1] * len(self.names) if self._is_named or self._takes_one_text else [width]
        keys = list(estimator.feature_names_in_ if named else range(width or 0))
        self._categories = _text_columns(estimator, keys)

    def inputs(self, columns: list[list[pd.Series]], cells: Cells) -> Any:
        flat = [column for own in columns for column in own]
        if self._takes_one_text:
            return cells.texts(flat[0])
        if (width := self.widths[0]) and len(flat) < width:
            return cells.vectors(flat[0], width, float)
        keys = self.names if self._is_named else range(len(flat))
        frame = pd.DataFrame(
            {
                key: pd.Series(cells.texts(column, self._categories[key]), dtype=object)
                if key in self._categories
                else cells.numbers(column)
                for key, column in zip(keys, flat, strict=True)
            }
        )
        return frame if self._is_named else frame.to_numpy()

    def __call__(self, X: Any, with_scores: bool) -> Outputs:
        try:
            return estimator_outputs(self._estimator, X, with_scores)
        except Exception as error:  # Users' estimators raise all kinds.
            reason = str(error).strip().partition("\n")[0]
            raise ValueError(
                f"{self._name} fails on these rows: {reason} Predict in your own code, and give "
                "--prediction beside --model-file."
            ) from None


def _text_columns(estimator: Any, columns: list[Any]) -> dict[Any, list[Any]]:
    """The columns that reach an encoder of words, with its categories, or reach a vectoriser."""
    parts = reachable(estimator)
    splitters = [part for part in parts if hasattr(part, "transformers_")]
    found: dict[Any, list[Any]] = {}
    for splitter in splitters:
        for step, own in routes(splitter):
            # Other columns than the model's are an earlier step's output.
            found |= _text_columns(step, own) if set(own) <= set(columns) else {}
    for part in () if splitters else parts:
        if _is_vectoriser(part) and len(columns) == 1:
            found[columns[0]] = []
        elif len(lists := getattr(part, "categories_", ())) == len(columns):
            found |= {
                column: list(known)
                for column, known in zip(columns, lists, strict=True)
                if any(isinstance(each, str) for each in known)
            }
    return found


def _is_vectoriser(part: Any) -> bool:
    return hasattr(part, "build_analyzer")
