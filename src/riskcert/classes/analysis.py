"""Everything that can be said about a class at once, with each witness checked."""

import math
import time
from dataclasses import dataclass, replace
from typing import Literal

from riskcert import bounds
from riskcert.classes.complexity.averages import RademacherAverage, rademacher
from riskcert.classes.dimensions.growth import Growth, growth_function
from riskcert.classes.dimensions.littlestone import MEMORY_MB, littlestone_dimension
from riskcert.classes.dimensions.search import Dimension, deadline_after
from riskcert.classes.dimensions.vc import vc_dimension
from riskcert.classes.dimensions.witnesses import ShatteredTree, shatters, shatters_tree
from riskcert.classes.hypotheses.finite import FiniteClass
from riskcert.classes.hypotheses.infinite import InfiniteClass, sauer

_GROWTH_EFFORT = 2**28
_REAL_SAMPLES = (1, 2, 3, 4, 5, 10, 100, 1000)
_ENUMERATED_POINTS = 14
_MANY_HYPOTHESES = 2**16


@dataclass(frozen=True)
class Analysis:
    """A class with its dimensions, its growth function and, if finite, its complexity."""

    hypotheses: FiniteClass | InfiniteClass
    vc: Dimension[list[int]]
    littlestone: Dimension[ShatteredTree]
    growth: list[Growth]
    rademacher: RademacherAverage | None

    @property
    def kept_points(self) -> int:
        """How many points suffice to rebuild any sample that the class explains."""
        if isinstance(self.hypotheses, InfiniteClass):
            return self.hypotheses.kept_points
        return int(self.littlestone.upper)

    def error_bound(self, n: int, delta: float) -> float:
        """The certificate of any member that makes no error on ``n`` independent rows."""
        if isinstance(self.hypotheses, InfiniteClass):
            log_growth = self.hypotheses.log_growth(5 * n)
            return bounds.growth_hypergeometric(0, n, log_growth, 4 * n, delta)
        return bounds.occam(0, n, math.log(len(self.hypotheses)), delta)


def analyze(
    hypotheses: FiniteClass | InfiniteClass,
    time_limit: float | None = None,
    *,
    memory_mb: int = MEMORY_MB,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Analysis:
    """Analyse a class that is not empty. The searches share ``time_limit``."""
    limit = deadline_after(time_limit) - time.monotonic()
    if isinstance(hypotheses, InfiniteClass):
        growth = [
            Growth(n, 2 ** min(n, hypotheses.vc), hypotheses.growth(n), sauer(n, hypotheses.vc), ())
            for n in _REAL_SAMPLES
        ]
        dimensions = vc_dimension(hypotheses), littlestone_dimension(hypotheses)
        return Analysis(hypotheses, *dimensions, growth, None)
    share, start = max(0.0, 0.45 * limit), time.monotonic()
    littlestone = littlestone_dimension(hypotheses, share, memory_mb=memory_mb)
    vc = vc_dimension(hypotheses, share + max(0.0, share - (time.monotonic() - start)))
    vc, littlestone = _tighten_each_other(hypotheses, vc, littlestone)
    points = hypotheses.shape[1]
    up_to = min(points, max(8, int(vc.lower) + 3))
    growth = growth_function(hypotheses, up_to, share * 2 / 9, effort=_GROWTH_EFFORT, vc=vc)
    sampled = 1024 if len(hypotheses) <= _MANY_HYPOTHESES else 128
    draws: Literal["all"] | int = "all" if points <= _ENUMERATED_POINTS else sampled
    average = rademacher(hypotheses, draws=draws, random_state=random_state, n_jobs=n_jobs)
    return Analysis(hypotheses, vc, littlestone, growth[1:], average)


def _tighten_each_other(
    hypotheses: FiniteClass, vc: Dimension[list[int]], littlestone: Dimension[ShatteredTree]
) -> tuple[Dimension[list[int]], Dimension[ShatteredTree]]:
    """A shattered set is a shattered tree that asks the same question all along each level."""
    points, tree = vc.witness or [], littlestone.witness
    if tree is None or tree.depth < len(points):
        tree = ShatteredTree(tuple(x for level, x in enumerate(points) for _ in range(2**level)))
    if not (shatters(hypotheses, points) and shatters_tree(hypotheses, tree)):
        raise AssertionError("A witness failed its check; please report this class as a bug.")
    return (
        replace(vc, upper=min(vc.upper, littlestone.upper)),
        replace(littlestone, lower=tree.depth, witness=tree),
    )
