"""Rademacher complexity: how well the losses of a class can correlate with random signs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcert import bounds
from riskcert._util.arguments import whole_number
from riskcert._util.streams import own_generator
from riskcert.classes.complexity.balls import NormBall
from riskcert.classes.complexity.dispatch import as_class, is_learner, losses_on
from riskcert.classes.complexity.losses import Losses
from riskcert.classes.complexity.optimisers import FittedLosses
from riskcert.classes.complexity.signs import Draws, Signs, in_parallel
from riskcert.classes.hypotheses.points import PointIndex

Sampler = Callable[[int, np.random.Generator], Any]

_SAMPLE_STREAM = 0x526F_7773


@dataclass(frozen=True, kw_only=True)
class _Average:
    estimate: float
    standard_error: float
    n: int
    draws: int


@dataclass(frozen=True, kw_only=True)
class RandomLabelEstimate(_Average):
    """How well a learner fitted random labels: 0 is chance and 1/2 is perfectly.

    A learner may miss the best member of its class, so this can be far **below** the complexity.
    It has no upper bound, and nothing turns it into a certificate.
    """


@dataclass(frozen=True, kw_only=True)
class RademacherAverage(_Average):
    """The mean of exact suprema over ``draws`` sign vectors on ``n`` points.

    Attributes
    ----------
    estimate
        Unbiased for the complexity, and equal to it if ``exhaustive``.
    standard_error
        Of the estimate; NaN after a single draw.
    exhaustive
        Whether every sign vector was visited.
    width
        The root mean square, over the points, of the range of a value: 1 for losses.
    ceiling
        A bound on the complexity that needs no draws.
    """

    exhaustive: bool
    width: float
    ceiling: float

    def upper(self, delta: float) -> float:
        """A bound on the complexity that fails with probability at most ``delta`` over the draws.

        Changing one point's sign in one draw moves the estimate by at most its range over
        ``n * draws``, so McDiarmid's inequality applies.
        """
        terms = self.n * self.draws
        deviation = self.width * bounds.mcdiarmid(1 / terms, terms, delta)
        rounding = self.width * self.n * 2.0**-48
        bound = self.estimate + rounding + (0.0 if self.exhaustive else deviation)
        return max(0.0, min(bound, self.ceiling * (1 + 1e-12)))


def rademacher(
    hypotheses: Any,
    X: Any = None,
    y: Any = None,
    *,
    draws: Draws = 128,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Any:
    """The empirical Rademacher complexity ``E sup_h mean(signs * loss(h))`` on a sample.

    There is no absolute value and no factor 2, and it is the complexity of the **losses**: that of
    -1/+1 predictions is twice as large.

    Parameters
    ----------
    hypotheses
        A ``FiniteClass``; a matrix of losses between 0 and 1, one row for each member; a list or
        mapping of fixed predictors; ``RealThresholds``, ``RealIntervals`` or ``Stumps``; a
        ``NormBall``; an ``ExactOptimiser``; or a scikit-learn learner.
    X
        The sample's rows. For a finite class or a matrix, its points; by default all.
    y
        Labels. With two classes they do not change the complexity, only which draws are seen.
    draws
        The number of random sign vectors, or ``"all"`` to enumerate them on up to 20 points.
    n_jobs
        joblib's workers. The result is the same for any number.

    Returns
    -------
    RademacherAverage or RandomLabelEstimate
        The second for a scikit-learn learner.

    Examples
    --------
    >>> rademacher([[0, 0], [0, 1], [1, 0], [1, 1]], draws="all").estimate
    0.5
    """
    losses = _losses_of(hypotheses, random_state)(X, y)
    if not losses.n:
        raise ValueError("The sample has no points, so it has no complexity.")
    signs = Signs.plan(losses.n, draws, random_state)
    average = _average(signs.evaluate(losses.suprema, n_jobs), signs)
    if is_learner(hypotheses):
        return RandomLabelEstimate(**average)
    return RademacherAverage(
        **average, exhaustive=signs.seed is None, width=losses.width, ceiling=losses.ceiling
    )


def expected_rademacher(
    hypotheses: Any,
    sampler: Sampler,
    n: int,
    *,
    draws: int = 128,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Any:
    """The expected Rademacher complexity on ``n`` rows: each draw takes a fresh sample.

    A row and its sign together still move one supremum by at most ``1 / n``, so ``upper`` bounds
    the expected complexity. For a ``NormBall`` it is infinite, since nothing limits the rows that
    a sampler has yet to give. The result and the other arguments are as for `rademacher`.

    Parameters
    ----------
    sampler
        ``sampler(n, generator)`` returns ``n`` independent rows, as ``X`` or a tuple ``(X, y)``.
    """
    losses_of = _losses_of(hypotheses, random_state)
    signs = Signs.plan(whole_number(n, "n", 1), whole_number(draws, "draws", 1), random_state)

    def supremum(draw: int) -> NDArray[np.float64]:
        sample = sampler(n, own_generator(random_state, _SAMPLE_STREAM, draw))
        losses = losses_of(*(sample if isinstance(sample, tuple) else (sample, None)))
        if losses.n != n:
            raise ValueError(f"The sampler was asked for {n} rows, but gave {losses.n}.")
        return losses.suprema(signs.vector(draw))

    average = _average(in_parallel(supremum, draws, n_jobs), signs)
    if is_learner(hypotheses):
        return RandomLabelEstimate(**average)
    width = math.inf if isinstance(hypotheses, NormBall) else 1.0
    return RademacherAverage(**average, exhaustive=False, width=width, ceiling=width / 2)


def _losses_of(hypotheses: Any, seed: int) -> Callable[[Any, Any], Losses]:
    if is_learner(hypotheses):
        return lambda X, _: FittedLosses(hypotheses, X, seed)
    recognised = as_class(hypotheses)
    if isinstance(recognised, np.ndarray) and hasattr(hypotheses, "columns"):
        index = PointIndex(tuple(hypotheses.columns))
        return lambda X, y: losses_on(recognised, None if X is None else index.positions(X), y)
    return lambda X, y: losses_on(recognised, X, y)


def _average(suprema: NDArray[np.float64], signs: Signs) -> dict[str, Any]:
    if signs.seed is None:
        error = 0.0
    elif signs.count == 1:
        error = math.nan
    else:
        error = float(suprema.std(ddof=1)) / (signs.n * math.sqrt(signs.count))
    estimate = math.fsum(suprema) / (signs.n * signs.count)
    return {"estimate": estimate, "standard_error": error, "n": signs.n, "draws": signs.count}
