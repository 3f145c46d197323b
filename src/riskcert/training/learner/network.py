"""A small neural network, for tables so long that one fold is held out."""

from itertools import pairwise

import numpy as np

from riskcert.training.learner._numeric import Momentum, row_product, softmax
from riskcert.training.learner.task import LARGE, Task

_BATCH = 400
_WEIGHT_DECAY = 0.3
# A lasso penalty on each input's weights together, which shuts out columns of noise.
_INPUT_LASSO = 2.0


class Network:
    """Two hidden layers of rectifiers. A stored model may hold the mean of several networks."""

    name = "a neural network"

    def tune(self, task: Task) -> np.ndarray:
        [held], self.hidden = task.folds, [128, 128]
        self._train(task, ~held[None])
        scores = self.scores(task.features[held])
        if task.worth_refitting:
            self.fit(task)
        return scores

    def fit(self, task: Task) -> None:
        self._train(task, np.ones((min(2, len(self.weights[0])), task.rows), dtype=bool))

    def scores(self, features: np.ndarray) -> np.ndarray:
        count = len(self.weights[0])
        return np.sum([self._forward(features, number) for number in range(count)], axis=0) / count

    def _forward(self, signal: np.ndarray, number: int) -> np.ndarray:
        for depth, (weights, offsets) in enumerate(zip(self.weights, self.offsets, strict=True)):
            signal = np.maximum(signal, 0) if depth else signal
            signal = row_product(signal, weights[number]) + offsets[number]
        return signal

    def _train(self, task: Task, allowed: np.ndarray) -> None:
        """Train one network for each row of ``allowed``, on the rows that it marks."""
        rng = np.random.default_rng(task.seed)
        sizes = [task.width, *self.hidden, task.classes]
        spreads = [(task.features[:LARGE].var(axis=0).sum() + 1) ** -0.5]
        spreads += [*((2 / size) ** 0.5 for size in self.hidden[:-1]), 0.05]
        rate, steps = _schedule(task, sizes)
        weights, offsets = [], []
        for shape, spread in zip(pairwise(sizes), spreads, strict=True):
            start = rng.normal(0, spread, (len(allowed), *shape)).astype(np.float32)
            weights.append(Momentum(start, rate, pooling=1, memory=0.9))
            offsets.append(Momentum(start[:, :1].copy(), rate, pooling=1, memory=0.9))
        share, identity = min(1.0, _BATCH / task.rows), np.eye(task.classes, dtype=np.float32)
        for turn in range(steps):
            rows = rng.integers(task.rows, size=_BATCH) if share < 1 else np.arange(task.rows)
            signals = [task.features[rows].astype(np.float32)]
            for weight, offset in zip(weights, offsets, strict=True):
                scores = signals[-1] @ weight.value + offset.value
                signals.append(np.maximum(scores, 0))
            misses = (softmax(scores) - identity[task.labels[rows]]) * allowed[:, rows, None]
            damping = min(1.0, 2 * (1 - turn / steps))
            for depth in reversed(range(len(weights))):
                value = weights[depth].value
                slope = signals[depth].swapaxes(-1, -2) @ misses + share * _penalty(value, depth)
                offsets[depth].step(misses.sum(axis=1, keepdims=True), damping)
                if depth:
                    misses = (misses @ value.swapaxes(1, 2)) * (signals[depth] > 0)
                weights[depth].step(slope, damping)
        self.weights = [each.value.astype(float) for each in weights]
        self.offsets = [each.value.astype(float) for each in offsets]


def _schedule(task: Task, sizes: list[int]) -> tuple[float, int]:
    """The step size, and a number of steps that grows with the rows up to a fixed cost."""
    cost = sum(before * after for before, after in pairwise(sizes))
    steps = min(2 * task.rows, max(150, task.rows // 3), max(150, 130_000_000 // cost), 6000)
    return min(0.02, 0.1 / task.width**0.5) * (0.25 if len(sizes) > 3 else 1), steps


def _penalty(weights: np.ndarray, depth: int) -> np.ndarray:
    """The slope of a layer's penalty."""
    if depth:
        return _WEIGHT_DECAY * weights
    lengths = np.sqrt((weights * weights).sum(axis=2, keepdims=True) + 1e-3)
    return (_WEIGHT_DECAY + _INPUT_LASSO / lengths) * weights
