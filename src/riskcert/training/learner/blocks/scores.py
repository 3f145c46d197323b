"""What a row's text, vectors and sparse entries say of its target, as a few ordinary features."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from riskcert._util.progress import track
from riskcert.tabular.columns.blocks import Blocks
from riskcert.tabular.frames import select_columns
from riskcert.training.encoder.frozen import Encoder
from riskcert.training.learner._numeric import batches, best_factor, log_softmax
from riskcert.training.learner.blend import vote
from riskcert.training.learner.blocks import lines
from riskcert.training.learner.blocks.lines import Line
from riskcert.training.learner.blocks.ngrams import NGrams
from riskcert.training.learner.blocks.readers import Reader, SparseRows, Vectors
from riskcert.training.learner.task import FOLDS

Fit = Callable[[Any, np.ndarray, float], Line]

_FITS: dict[str, list[Fit]] = {
    "counts": [lines.weighted_machine, lines.naive_bayes],
    "sparse": [lines.weighted_machine, lines.naive_bayes, lines.plain_machine],
    "dense": [lines.plain_machine],
}
_RIDGES: dict[Fit, list[float]] = {
    lines.weighted_machine: [0.3, 1.5],
    lines.plain_machine: [0.05, 0.4, 3.0],
}
_TUNING_ROWS, _WEIGHING_ROWS = 2_000, 10_000
_WIDEST_DISCRIMINANT = 2_100
# These bound time and memory: the filled features of all rows, those times the targets, and the
# slopes of one model. Beyond them, a random subset of the units or the commonest features serve.
_MOST_FILLED, _MOST_WORK, _MOST_SLOPES = 50_000_000, 1_500_000_000, 5_000_000
_WIDEST = 300_000


@dataclass
class BlockScores:
    """Linear models of the readers' matrices, blended by their scores on held-out rows.

    There is one of ``lines`` for each matrix and each fit that suits it, with its ``ridges``. For
    classes, the result is log probabilities and each line has a factor; else it is a prediction.
    """

    readers: list[Reader]
    lines: list[Line] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    ridges: list[float] = field(default_factory=list)
    factors: np.ndarray | None = None
    weights: np.ndarray = field(init=False)
    offsets: np.ndarray = field(init=False)

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        """Give a column for each target, each row from that row alone."""
        result = np.empty((len(frame), len(self.offsets)))
        for batch in batches(len(frame)):
            cells = frame.iloc[batch]
            matrices = [m for reader in self.readers for m in reader(_column(cells, reader))]
            pairs = zip(self.lines, self.places, strict=True)
            result[batch] = self._blended([line.scores(matrices[place]) for line, place in pairs])
        return result

    @classmethod
    def of(cls, blocks: Blocks, encoder: Encoder | None) -> Self:
        readers: list[Reader] = [*map(NGrams, blocks.texts), *map(SparseRows, blocks.sparse)]
        readers += [Vectors(name, width) for name, width in blocks.vectors.items()]
        if encoder is not None:
            readers += [Vectors(name, encoder.width, encoder) for name in blocks.texts]
        return cls(readers)

    def fit(
        self, frame: pd.DataFrame, targets: np.ndarray, units: np.ndarray, scoring: bool = True
    ) -> np.ndarray:
        """Fit, and give each row's scores from models that did not learn its unit.

        ``targets`` has a 0/1 column for each class, or one of numbers. ``units`` numbers the
        independent units in random order. A later fit keeps the ridges and the weights, writes
        into no array, and gives zeros if ``scoring`` is not asked of it.
        """
        units = np.unique(units, return_inverse=True)[1] if np.ptp(units) else np.arange(len(units))
        sizes = sum(reader.sizes(_column(frame, reader)) for reader in self.readers)
        room = min(_MOST_FILLED, _MOST_WORK // targets.shape[1])
        used = units < max(FOLDS, np.searchsorted(np.bincount(units, sizes).cumsum(), room))
        settled, known, folds = self.ridges, targets[used], units[used] % FOLDS
        self.readers = list(map(copy.copy, self.readers))
        self.lines, self.places, self.ridges, held_out = [], [], [], []
        for number, (place, matrix, fit) in enumerate(self._to_fit(frame[used], known.shape[1])):
            ridges = settled[number : number + 1] or _RIDGES.get(fit, [0.0])
            if scoring:
                ridges, scores = _cross_fit(fit, ridges, matrix, known, folds)
                held_out.append(scores)
            self.lines.append(fit(matrix, known, ridges[0]))
            self.places.append(place)
            self.ridges.append(ridges[0])
        if not settled:
            some = np.argsort(units[used], kind="stable")[:_WEIGHING_ROWS]
            self._weigh([each[some] for each in held_out], known[some])
        scores = np.zeros(targets.shape)
        if scoring:
            scores[used], scores[~used] = self._blended(held_out), self(frame[~used])
        return scores

    def describe(self) -> str:
        names = dict.fromkeys(reader.name for reader in self.readers)
        return f"linear models of {' and of '.join(names)}"

    def _to_fit(self, frame: pd.DataFrame, targets: int) -> Iterator[tuple[int, Any, Fit]]:
        """Let the readers learn, and give each matrix with its place and each of its fits."""
        widest = min(_WIDEST, _MOST_SLOPES // targets)
        matrices = (
            (reader.kind, matrix)
            for reader in self.readers
            for matrix in reader.learn(_column(frame, reader), widest)
        )
        for place, (kind, matrix) in enumerate(matrices):
            fits = _FITS[kind]
            if kind == "dense" and targets > 1 and matrix.shape[1] <= _WIDEST_DISCRIMINANT:
                fits = [*fits, lines.discriminant]
            for fit in track(fits, "Fitting linear models", len(fits)):
                yield place, matrix, fit

    def _weigh(self, scores: list[np.ndarray], targets: np.ndarray) -> None:
        from scipy.optimize import nnls

        from riskcert.training.learner.weighing import stack

        if targets.shape[1] == 1:
            matrix, numbers = np.hstack(scores), targets[:, 0]
            centre = matrix.mean(axis=0)
            self.weights = nnls(matrix - centre, numbers - numbers.mean())[0]
            self.offsets = np.array([numbers.mean() - centre @ self.weights])
            return
        labels = targets.argmax(axis=1)
        self.factors = np.array([best_factor(each, labels)[1] for each in scores])
        self.weights, self.offsets = stack(np.array(list(map(vote, scores, self.factors))), labels)

    def _blended(self, scores: list[np.ndarray]) -> np.ndarray:
        if self.factors is not None:
            scores = list(map(vote, scores, self.factors))
        total = self.offsets + sum(w * each for w, each in zip(self.weights, scores, strict=True))
        return total if self.factors is None else log_softmax(total)


def _column(frame: pd.DataFrame, reader: Reader) -> pd.Series:
    return select_columns(frame, [reader.column])[reader.column]


def _cross_fit(
    fit: Fit, ridges: list[float], matrix: Any, targets: np.ndarray, folds: np.ndarray
) -> tuple[list[float], np.ndarray]:
    """Keep the ridge that is best on the first folds, and score every fold with it."""
    trials = {ridge: np.zeros(targets.shape, np.float32) for ridge in ridges}
    for fold in np.unique(folds):
        held, done = folds == fold, folds <= fold
        others, rows = matrix[~held], matrix[held]
        for ridge, scores in trials.items():
            scores[held] = fit(others, targets[~held], ridge).scores(rows)
        if len(trials) > 1 and (done.sum() >= _TUNING_ROWS or done.all()):
            best = min(trials, key=lambda ridge: _loss(trials[ridge][done], targets[done]))
            trials = {best: trials[best]}
    [(ridge, scores)] = trials.items()
    return [ridge], scores.astype(np.float64)


def _loss(scores: np.ndarray, targets: np.ndarray) -> float:
    if targets.shape[1] == 1:
        return float(np.square(scores - targets).mean())
    return best_factor(scores, targets.argmax(axis=1))[0]
