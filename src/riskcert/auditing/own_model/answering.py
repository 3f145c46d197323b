"""The labels and scores that an audit's claims need, from a model's outputs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert._util.row_by_row import check_row_by_row
from riskcert.auditing.matching import MOST_LABELS
from riskcert.auditing.own_model.outputs import Model, Outputs
from riskcert.certificate.metrics import METRICS, metric_of_claim
from riskcert.tabular.frames import listing
from riskcert.tabular.labels import find_positive
from riskcert.tabular.values import find_value, is_number, likeness, read_values

_ROWS_AT_ONCE = 8_192
_PROBED_OF_EACH_KIND = 8
_NAME_LABELS = (
    "Give the table's label for each of the model's classes, in the model's order, with "
    "--model-labels (model_labels= in Python)."
)


@dataclass
class Answering:
    """Runs a model in batches. ``labels`` are the table's names for the model's classes."""

    model: Model
    name: str
    claims: Iterable[str]
    positive: Any = None
    cutoff: float | None = None
    lower_is_positive: bool = False
    labels: Sequence[Any] = ()
    for_numbers: bool = False
    _batches: int = 0
    _gives_positions: bool | None = None
    _predicted: set[str] = field(default_factory=set)
    _winners: dict[int, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        metrics = (METRICS.get(metric_of_claim(claim)) for claim in self.claims)
        reads = {each.reads if each and each.needs_scores else "labels" for each in metrics}
        self._reads = reads or {"labels"}
        if len(set(map(likeness, self.labels))) < len(self.labels):
            raise ValueError(f"A label is given twice. {_NAME_LABELS}")

    @property
    def roles(self) -> list[str]:
        """Which of "predictions" and "scores" the audit is given."""
        has_cutoff = self.cutoff is not None
        wanted = {"predictions": "labels" in self._reads and not has_cutoff}
        wanted["scores"] = self._reads != {"labels"} or has_cutoff
        return [role for role, is_wanted in wanted.items() if is_wanted]

    def answer(self, X: Any, rows: int) -> dict[str, NDArray[Any]]:
        """A column for each of the roles."""
        starts = range(0, rows, _ROWS_AT_ONCE)
        parts = [self._batch(X, start, min(start + _ROWS_AT_ONCE, rows)) for start in starts]
        found = {role: np.concatenate([part[role] for part in parts]) for role in self.roles}
        if "predictions" in found and not self.for_numbers and len(self._predicted) <= MOST_LABELS:
            self._predicted.update(map(likeness, read_values(found["predictions"])[1]))
        return found

    def check_labels(self, labels: Iterable[str]) -> None:
        """Refuse a model that numbers its classes from 0, where the true ``labels`` do not."""
        true, predicted = set(map(likeness, labels)) - {""}, self._predicted
        if self.labels or len(true) < 2 or not predicted:
            return
        from_one = {str(number + 1) for number in range(len(true))}
        is_shifted = true == from_one and "0" in predicted and str(len(true)) not in predicted
        if predicted <= {"0", *from_one} and (is_shifted or not any(map(is_number, true))):
            raise ValueError(
                f"{self.name} predicts {listing(sorted(predicted))}, but the true labels are "
                f"{listing(sorted(true))}. {_NAME_LABELS}"
            )

    def _batch(self, X: Any, start: int, stop: int) -> dict[str, NDArray[Any]]:
        self._batches += 1
        # Probes are slow, so they thin out: the batches 1, 2, 4, 8 and so on get one.
        is_probed = self._batches.bit_count() == 1
        outputs = self.model(rows_between(X, start, stop), is_probed or "scores" in self.roles)
        self._check_shapes(outputs, stop - start)
        if is_probed:
            self._probe(X, start, outputs)
        outputs = self._renamed(outputs)
        read = {"predictions": self._predictions, "scores": self._scores}
        return {role: read[role](outputs) for role in self.roles}

    def _check_shapes(self, outputs: Outputs, rows: int) -> None:
        for found, axes in ((outputs.predictions, 1), (outputs.scores, 2)):
            if found is not None and (found.ndim != axes or len(found) != rows):
                raise ValueError(
                    f"For {rows:,} rows, {self.name} gives an array of shape {found.shape}, not "
                    "one answer for each. Turn it into predictions or scores yourself, and audit "
                    "those."
                )

    def _probe(self, X: Any, start: int, together: Outputs) -> None:
        """Compare what is about to be counted with the answers to some of its rows alone."""
        alone: dict[int, Outputs] = {}
        order = _probing_order(together)
        for kind, found in enumerate(together[:2]):

            def answers(rows: NDArray[np.intp], kind: int = kind, found: Any = found) -> Any:
                if len(rows) > 1:
                    return found[rows]
                if (row := start + int(rows[0])) not in alone:
                    alone[row] = self.model(rows_between(X, row, row + 1), True)
                return np.asarray(alone[row][kind]).reshape(1, *found.shape[1:])

            if found is not None:
                check_row_by_row(answers, order)

    def _renamed(self, outputs: Outputs) -> Outputs:
        if not (labels := list(self.labels)):
            return outputs
        predictions, scores, classes, _ = outputs
        count = len(classes) if classes else len(labels) if scores is None else scores.shape[1]
        if count != len(labels):
            raise ValueError(
                f"{self.name} has {count:,} classes, not {len(labels):,}. {_NAME_LABELS}"
            )
        own = list(map(likeness, classes or ()))
        if sorted(own) == sorted(given := list(map(likeness, labels))) and own != given:
            raise ValueError(f"The classes of {self.name} are {listing(own)}. {_NAME_LABELS}")
        if predictions is None:
            return outputs._replace(classes=labels)
        # A model that does not list its classes predicts the labels, or else their positions.
        if self._gives_positions is None:
            is_argmax = scores is not None and np.mean(predictions == scores.argmax(axis=1)) > 0.5
            are_words = not any(map(is_number, given))
            self._gives_positions = predictions.dtype.kind in "iu" and bool(is_argmax or are_words)
        known = classes or (list(range(count)) if self._gives_positions else labels)
        codes, found = pd.factorize(predictions, use_na_sentinel=False)
        if None in (matched := [find_value(each, known) for each in found]):
            raise ValueError(f"{self.name} predicts {listing(found)}. {_NAME_LABELS}")
        names = np.array([labels[known.index(each)] for each in matched], dtype=object)
        return outputs._replace(predictions=names[codes], classes=labels)

    def _predictions(self, outputs: Outputs) -> NDArray[Any]:
        if (found := outputs.predictions) is not None:
            may_be_numbers = found.dtype.kind == "f" and not outputs.classes
            if may_be_numbers and not self.for_numbers and (found[np.isfinite(found)] % 1).any():
                raise ValueError(
                    f"{self.name} gives numbers, not labels. If it predicts a number, pass "
                    "--tolerance or --cap. If it gives a score, pass --cutoff or --claim auc."
                )
            return found
        assert outputs.scores is not None
        likeliest = np.array(self._classes(outputs), dtype=object)[outputs.scores.argmax(axis=1)]
        return np.where(np.isnan(outputs.scores).any(axis=1), "", likeliest)

    def _scores(self, outputs: Outputs) -> NDArray[Any]:
        predictions, scores, classes, are_margins = outputs
        if scores is None:
            if classes or predictions is None or predictions.dtype.kind != "f":
                raise ValueError(f"{self.name} gives labels and no scores. Claim only its rates.")
            return predictions
        if self.lower_is_positive:
            raise ValueError(
                f"{self.name} scores the positive label itself; leave out --lower-is-positive."
            )
        # One class's logit does not rank the rows as its probability does.
        are_logits = predictions is None and not np.allclose(scores.sum(axis=1), 1, atol=1e-2)
        if are_logits or (are_margins and "probabilities" in self._reads):
            raise ValueError(
                f"The scores of {self.name} are no probabilities. Use a model that gives them, or "
                "work them out and audit that column with --score."
            )
        if not classes and predictions is not None:
            return scores[:, self._column_won_by_positive(predictions, scores)]
        classes = self._classes(outputs)
        if self.positive is not None and find_value(self.positive, classes) is None:
            raise ValueError(
                f"The positive label {self.positive!r} is none of the classes of {self.name}, "
                f"which are {listing(classes)}. {_NAME_LABELS}"
            )
        return scores[:, classes.index(find_positive(classes, self.positive))]

    def _classes(self, outputs: Outputs) -> list[Any]:
        assert outputs.scores is not None
        if not outputs.classes or len(outputs.classes) != outputs.scores.shape[1]:
            raise ValueError(
                f"{self.name} gives {outputs.scores.shape[1]:,} numbers for each row, and does not "
                f"say which class each is for. {_NAME_LABELS}"
            )
        return outputs.classes

    def _column_won_by_positive(self, predictions: NDArray[Any], scores: NDArray[Any]) -> int:
        """A model that predicts its likeliest class shows which label each column is for."""
        ranked = np.sort(scores, axis=1)
        is_clear = ranked[:, -1] > ranked[:, -2]
        winners, labels = scores.argmax(axis=1)[is_clear].tolist(), predictions[is_clear].tolist()
        pairs = {*zip(winners, labels, strict=True), *self._winners.items()}
        self._winners = dict(pairs)
        columns = {label: column for column, label in pairs}
        if self.positive is None:
            find_positive(sorted(columns), None)
        found = find_value(self.positive, list(columns))
        if found is None or not len(pairs) == len(columns) == len(self._winners):
            raise ValueError(
                f"{self.name} does not show which of its scores is for {self.positive!r}. "
                f"{_NAME_LABELS}"
            )
        return int(columns[found])


def rows_between(X: Any, start: int, stop: int) -> Any:
    if isinstance(X, dict):
        return {name: rows_between(column, start, stop) for name, column in X.items()}
    return getattr(X, "iloc", X)[start:stop]


def _probing_order(outputs: Outputs) -> NDArray[np.intp]:
    """Rows from all over the batch, and some of the rarest answers, which would else be missed."""
    found = outputs.predictions
    if found is None:
        found = np.asarray(outputs.scores).argmax(axis=1)
    codes, _ = pd.factorize(found, use_na_sentinel=False)
    rare = np.argsort(np.bincount(codes)[codes], kind="stable")[:_PROBED_OF_EACH_KIND]
    return np.union1d(np.linspace(0, len(found) - 1, _PROBED_OF_EACH_KIND).astype(np.intp), rare)
