"""A model's predictions for a table file, a batch at a time."""

import codecs
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from riskcert.certificate.coverage import why_unbounded
from riskcert.report.text.aims import missed_aim
from riskcert.tabular.cells import as_text
from riskcert.tabular.files.options import ReadOptions
from riskcert.tabular.frames import check_distinct, listing
from riskcert.tabular.reading import TableStream

# A few odd cells are usual in any table.
_UNUSUAL_SHARE = 0.1


class Predictions:
    """Frames with a ``prediction`` for each row of the table. Columns are checked at once."""

    def __init__(
        self,
        model: Any,
        table: TableStream,
        keep: Sequence[str] = (),
        probabilities: bool = False,
        options: ReadOptions | None = None,
    ) -> None:
        predictor = getattr(model, "predictor_", model)
        if probabilities and not hasattr(predictor, "predict_proba"):
            given = "labels only" if hasattr(model, "classes_") else "numbers"
            raise ValueError(f"This model gives {given}; leave out --probabilities.")
        self._model, self._table, self._keep = model, table, list(keep)
        self._features = _features(model, table, table.find(keep))
        self._chances = [f"probability of {c}" for c in (model.classes_ if probabilities else ())]
        self._ends = ["lower", "upper"] if getattr(predictor, "has_intervals", False) else []
        self._abstains, self._has_sets = (hasattr(predictor, n) for n in ("answers", "predict_set"))
        marks = ["answered"] * self._abstains + ["set"] * self._has_sets
        self._unfamiliar: Counter[str] = Counter()
        self._rows = 0
        self._given = options or ReadOptions()
        self._trained = model.certificate_.record.data
        is_named = hasattr(model, "feature_names_in_")
        self._types = getattr(predictor, "columns_", None) if is_named else None
        check_distinct([*keep, "prediction", *self._ends, *marks, *self._chances], "The output")

    def __iter__(self) -> Iterator[pd.DataFrame]:
        levels = {} if self._types is None else self._types.levels
        levels = {name: known for name, known in levels.items() if any("," in k for k in known)}
        for X, copies in self._read([*self._keep, *levels]):
            if self._table.decimals:
                # A level such as 1,5 was no number in training, whatever this file's decimal mark.
                for name, known in levels.items():
                    X[name] = X[name].mask(np.isin(as_text(copies[name]), known), copies[name])
            result = copies[self._keep].copy()
            if self._ends:
                result[["prediction", *self._ends]] = self._model.predict_with_interval(X)
            else:
                result["prediction"] = self._model.predict(X)
            if self._abstains:
                result["answered"] = self._model.answers(X)
                # A type that allows blanks keeps whole numbers whole, and is that of every batch.
                labels = result["prediction"].convert_dtypes()
                result["prediction"] = labels.where(result["answered"])
            if self._has_sets:
                result["set"] = _as_lists(self._model.predict_set(X), self._model.classes_)
            if self._chances:
                result[self._chances] = self._model.predict_proba(X)
            if self._types is not None:
                self._unfamiliar.update(self._types.unfamiliar(X))
            self._rows += len(X)
            yield result

    def _read(self, copied: list[str]) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """Stop wherever a guess about this file goes against how the training file was read."""
        table, trained, given = self._table, self._trained, self._given
        code_page, mark = (
            (_code_page(trained.encoding), trained.decimal) if trained else (None, None)
        )
        found = code_page and not given.encoding and _code_page(table.source.encoding)
        if found and found != code_page:
            raise self._unlike(f"--encoding {code_page}", f"looks like {found}", "--encoding")
        decimals = None if given.decimal else table.decimals
        # The training file had commas within its cells, so a 1,5 may be a list or a code.
        had_points = (
            trained and mark == "." and trained.sep == "," and decimals and decimals.expect_point
        )
        if decimals and mark == ",":
            # In training, 1.234 was over a thousand.
            decimals.expect_point = False
        for batch in table.batches_and_copies(self._features, copied):
            if trained and trained.quote == "none" and table.has_quotes and not given.quote:
                raise self._unlike("--quote none", "has quotes", "--quote none or --quote double")
            if had_points and decimals and decimals.mark == ",":
                raise self._unlike("a decimal point", "has cells such as 1,5", "--decimal")
            yield batch

    def _unlike(self, before: str, now: str, option: str) -> ValueError:
        return ValueError(
            f"The training file was read with {before}, and {self._table.name} {now}. "
            f"Say how to read it, with {option}."
        )

    def notes(self) -> list[str]:
        """What was unusual in the table, once it has been read to the end."""
        notes = self._table.source.notes()
        odd = [name for name, n in self._unfamiliar.items() if n >= _UNUSUAL_SHARE * self._rows]
        if odd:
            notes.append(
                f"Many cells of {listing(odd)} are unlike the training rows: blank, unreadable, "
                "of a new level, or far out of range. The certificate may not hold for this table."
            )
        if self._chances and hasattr(self._model, "threshold_") and not self._abstains:
            notes.append("The predictions follow the certified threshold, not the likeliest class.")
        return (
            notes + why_unbounded(self._model.certificate_) + missed_aim(self._model.certificate_)
        )


def _as_lists(sets: Any, classes: Any) -> Any:
    """Each set as a JSON list, since a label may hold any separator."""
    distinct, which = np.unique(sets, axis=0, return_inverse=True)
    texts = [json.dumps(classes[held].tolist(), ensure_ascii=False) for held in distinct]
    return np.array(texts, dtype=object)[which.ravel()]


def _code_page(encoding: str | None) -> str | None:
    name = codecs.lookup(encoding or "utf-8").name
    return None if name.startswith("utf") else name


def _features(model: Any, table: TableStream, kept: list[str]) -> list[str]:
    if hasattr(model, "feature_names_in_"):
        table.find(names := model.feature_names_in_.tolist())
        return names
    names = [name for name in table.columns if name not in kept]
    if len(names) != model.n_features_in_:
        raise ValueError(
            f"The model was fitted on {model.n_features_in_} unnamed columns, and {table.name} "
            f"has {len(names)}. Give just those columns, in the same order."
        )
    return names
