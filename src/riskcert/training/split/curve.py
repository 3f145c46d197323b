"""Measure, on the rows read so far, how fast a learner's errors fall with more rows."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert.training.protocols import LearnerOf, Model, Trainer
from riskcert.training.scoring import differ, mean_of_each_group
from riskcert.training.split.sample import Rows

# Each fold is once left out of a fit, and once makes a fit of its own, three times smaller.
_FOLDS = 4
# About this many rows are scored, so a larger sample needs fewer than all its folds.
_SCORED_ROWS = 1000
# How far tables stray from the usual exponent, and the range of exponents that is believed.
_SPREAD = 0.15
_FLATTEST, _STEEPEST = 0.02, 1.2
# A curve flatter than this power is taken to be nearing its floor.
_POWER = 0.6


@dataclass(frozen=True)
class Curve:
    """Errors that fall with the number of training units, by ``exponent`` on log-log axes.

    ``truth`` and ``guesses`` are for held-out rows, after training on ``units`` units, and
    ``unit_of_row`` numbers their units. The curve only steers the split: no claim rests on it.
    """

    truth: NDArray[Any]
    guesses: NDArray[Any]
    units: float
    unit_of_row: NDArray[np.intp]
    exponent: float

    def decay(self, units: NDArray[Any]) -> NDArray[np.float64]:
        """The errors expected after training on ``units``, as a multiple of those seen."""
        return self._level(units) / self._level(self.units)

    def units_with(self, rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """For each held-out unit, whether it has one of these rows."""
        return mean_of_each_group(rows, self.unit_of_row) > 0

    def _level(self, units: Any) -> Any:
        """A floor of noise, plus a power law that has the measured slope where it was measured."""
        power, measured_at = max(self.exponent, _POWER), self.units / np.sqrt(_FOLDS - 1)
        falling = self.exponent / power
        return 1 - falling + falling * (units / measured_at) ** -power


def measure_curve(learner: LearnerOf[Model], rows: Rows, random_state: int) -> Curve | None:
    """Compare fits on a quarter and on three quarters of the rows; None if the larger fail."""
    units = rows.units
    count = int(units.max()) + 1
    fold = np.random.default_rng(random_state).permutation(count)[units] % _FOLDS
    used = range(int(np.clip(_FOLDS * _SCORED_ROWS // count, 1, _FOLDS)))
    scored = np.isin(fold, used)
    pilot, X = learner.pilot(*rows)
    rows = rows._replace(X=X)

    guesses, larger = np.empty(len(fold), dtype=object), np.zeros(len(fold))
    for number in used:
        held = fold == number
        if (trial := _trial(pilot, rows, ~held, held)) is None:
            return None
        guesses[held], larger[held] = trial
    truth, guesses = rows.y[scored], guesses[scored]
    exponent = _usual_exponent((differ(truth, guesses).sum() + 0.5) / (len(truth) + 1))

    smaller, times = np.zeros(len(fold)), np.zeros(len(fold))
    for number in used:
        own = fold == (number + 1) % _FOLDS
        if (trial := _trial(pilot, rows, own, scored & ~own)) is not None:
            smaller[scored & ~own] += trial[1]
            times[scored & ~own] += 1
    if (paired := times > 0).any():
        before = mean_of_each_group(smaller[paired] / times[paired], units[paired])
        exponent = _update(exponent, before, mean_of_each_group(larger[paired], units[paired]))
    exponent = max(exponent, getattr(pilot, "least_exponent", 0.0))
    return Curve(truth, guesses, count * (1 - 1 / _FOLDS), units[scored], exponent)


def _usual_exponent(error: float) -> float:
    """A guess from the error alone: a high error is mostly noise, which no rows will remove."""
    return float(np.clip(0.2 * np.log(0.4 / error), 0.1, 0.9))


def _update(usual: float, before: NDArray[np.float64], after: NDArray[np.float64]) -> float:
    """Weigh the exponent that paired losses show against the usual one, by their precisions."""
    floor = 0.5 / len(after)
    high, low = before.mean() + floor, after.mean() + floor
    growth = np.log(_FOLDS - 1)
    seen = np.log(high / low) / growth
    noise = (np.var(before / high - after / low) / len(after) + (floor / low) ** 2) / growth**2
    weight = _SPREAD**2 / (_SPREAD**2 + noise)
    return float(np.clip(usual + weight * (seen - usual), _FLATTEST, _STEEPEST))


def _trial(
    pilot: Trainer[Model], rows: Rows, training: NDArray[np.bool_], held: NDArray[np.bool_]
) -> tuple[NDArray[Any], NDArray[np.float64]] | None:
    """Give predictions and losses on the held rows, or None if the rows were too few to fit."""
    try:
        with warnings.catch_warnings(action="ignore"):
            model = pilot.train(*rows.where(training))
            guesses = model.predict(rows.X[held])
    except ValueError:
        return None
    return None if model.failure_ else (guesses, differ(rows.y[held], guesses).astype(float))
