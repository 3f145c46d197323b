"""Predict each block of rows, then learn from it.

What this certifies is a random draw among the models that were scored, never the last of them.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert import bounds
from riskcert._util.progress import track
from riskcert.certificate import Certificate, CertificateError, Claim
from riskcert.certificate.metrics import ERROR
from riskcert.training.goal import Goal
from riskcert.training.methods.holdout import recorded_rest
from riskcert.training.methods.outcome import Outcome
from riskcert.training.protocols import Classifier, Forwarding, Learner
from riskcert.training.scoring import differ, mean_of_each_group
from riskcert.training.split.sample import Sample

_BURN_IN = 0.3
# More blocks give fresher models, which is worth the fits while those are quick.
_BLOCKS, _BLOCKS_IF_SMALL, _SMALL = 6, 8, 2_000
# The bound mixes one rate for each of these errors, and is near its best at any in between.
_PLANNED_ERRORS = (0.005, 0.05, 0.25)
_DRAW_STREAM = 0xD4A3


class Randomised(Forwarding):
    """Answers each row with a model drawn afresh, in proportion to the size of its block."""

    def __init__(self, models: list[Classifier], sizes: list[int], seed: int) -> None:
        self.models, self.sizes = models, sizes
        self.classes_ = np.unique(np.concatenate([model.classes_ for model in models]))
        self._generator = np.random.default_rng([_DRAW_STREAM, seed])

    @property
    def model(self) -> Classifier:
        """The models of one run share their code, so the last stands for all."""
        return self.models[-1]

    def predict(self, X: pd.DataFrame) -> NDArray[Any]:
        chances = np.divide(self.sizes, sum(self.sizes))
        drawn = self._generator.choice(len(self.models), size=len(X), p=chances)
        predicted = np.empty(len(X), dtype=self.classes_.dtype)
        for index in np.unique(drawn):
            rows = np.flatnonzero(drawn == index)
            predicted[rows] = self.models[index].predict(X.take(rows))
        return predicted

    def predict_proba(self, X: pd.DataFrame) -> NDArray[np.float64]:
        """The chance that ``predict`` gives each label."""
        votes = [model.predict(X)[:, None] == self.classes_ for model in self.models]
        return np.average(votes, axis=0, weights=self.sizes)

    def describe(self) -> str:
        count, last = len(self.models), self.model.describe()
        return f"a fresh draw for every row among {count} models, the last of which is {last}"

    @cached_property
    def _generator(self) -> np.random.Generator:
        """A loaded model draws afresh. A stored generator would repeat its draws in every process,
        so a service that answers one row per process would use one model, which is not certified.
        """
        return np.random.default_rng()

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_generator"}


def train(learner: Learner, sample: Sample, goal: Goal) -> Outcome:
    goal.allow_only(lambda metric: metric is ERROR, "progressive")
    edges = _block_edges(sample.units)
    models = []
    for start in track(edges[:-1], "Training on each block", len(edges) - 1):
        rows = sample.rows(sample.positions(0, start))
        models.append(learner.train(*rows))
    learner.check(models[-1], rows.X)
    predictor = Randomised(models, _sizes(edges), sample.seed)
    claims = [_claim(predictor, sample, edges, goal)]
    training, certifying = sample.positions(0, edges[0]), sample.positions(edges[0])
    return Outcome(predictor, claims, training, certifying, blocks=edges)


def recount(
    predictor: Randomised, learner: Learner, sample: Sample, goal: Goal, certificate: Certificate
) -> list[Claim]:
    edges = model.blocks if (model := certificate.record.model) else ()
    scored = sample.units_in(recorded_rest(sample, certificate))
    ends = [sample.units - scored, sample.units]
    if _sizes(edges) != predictor.sizes or [edges[0], edges[-1]] != ends:
        raise CertificateError("The recorded blocks are not those of the model and the table.")
    return [_claim(predictor, sample, edges, goal)]


def _block_edges(units: int) -> list[int]:
    """Blocks that grow by a fixed factor, since a model changes less the more it has seen."""
    first = max(1, round(_BURN_IN * units))
    blocks = _BLOCKS_IF_SMALL if units <= _SMALL else _BLOCKS
    edges = np.unique(np.geomspace(first, units, blocks + 1).round()).astype(int).tolist()
    return edges if len(edges) > 1 else [units, units]


def _sizes(edges: Sequence[int]) -> list[int]:
    return [max(1, stop - start) for start, stop in pairwise(edges)]


def _claim(predictor: Randomised, sample: Sample, edges: Sequence[int], goal: Goal) -> Claim:
    total = 0.0
    for model, (start, stop) in zip(predictor.models, pairwise(edges), strict=True):
        if start < stop:
            rows = sample.rows(sample.positions(start, stop))
            lost = differ(rows.y, model.predict(rows.X))
            total += float(
                (lost if rows.groups is None else mean_of_each_group(lost, rows.groups)).sum()
            )
    n = edges[-1] - edges[0]
    evidence = {"total": total, "n": n, "etas": _rates(n, goal.delta)}
    return Claim.prove("error", "martingale-mixture/1", evidence, delta=goal.delta)


def _rates(n: int, delta: float) -> list[float]:
    """For each planned error, the rate that is best there. They depend on n and delta alone."""
    rates = []
    for error in _PLANNED_ERRORS:
        bound = min(bounds.chernoff_kl(error, n, delta), 0.99)
        rates.append(float(f"{math.log(bound * (1 - error) / (error * (1 - bound))):.3g}"))
    return rates
