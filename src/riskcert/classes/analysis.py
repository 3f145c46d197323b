"""Everything that can be said about a class at once, with each witness checked."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from riskcert import bounds
from riskcert.classes.complexity.averages import RademacherAverage, rademacher
from riskcert.classes.dimensions.growth import Growth, growth_function
from riskcert.classes.dimensions.littlestone import littlestone_dimension
from riskcert.classes.dimensions.search import Dimension, deadline_after, time_left
from riskcert.classes.dimensions.tree_search import MEMORY_MB
from riskcert.classes.dimensions.vc import vc_dimension
from riskcert.classes.dimensions.witnesses import ShatteredTree, shatters, shatters_tree
from riskcert.classes.hypotheses.finite import FiniteClass
from riskcert.classes.hypotheses.infinite import InfiniteClass, sauer
from riskcert.classes.hypotheses.storage import SparseTable

_GROWTH_EFFORT = 2**28
_REAL_SAMPLES = (1, 2, 3, 4, 5, 10, 100, 1000)
_ENUMERATED_POINTS = 14
_MANY_HYPOTHESES = 2**16
# The work of the Rademacher average, in stored bits times draws.
_WORK_OF_A_LINE, _TRIVIAL_WORK, _WORK_IN_A_SECOND = 1024, 2**34, 2**36


@dataclass(frozen=True)
class Analysis:
    """A class's dimensions, its growth function and, if finite and time allows, its complexity."""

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
    deadline = deadline_after(time_limit)
    if isinstance(hypotheses, InfiniteClass):
        growth = [
            Growth(n, 2 ** min(n, hypotheses.vc), hypotheses.growth(n), sauer(n, hypotheses.vc), ())
            for n in _REAL_SAMPLES
        ]
        dimensions = vc_dimension(hypotheses), littlestone_dimension(hypotheses)
        return Analysis(hypotheses, *dimensions, growth, None)
    with time_left(deadline) as seconds:
        # The search that is likely to finish goes first, and leaves the other its spare time.
        deepest = partial(littlestone_dimension, hypotheses, memory_mb=memory_mb)
        if hypotheses.within is not None or isinstance(hypotheses.table, SparseTable):
            vc, littlestone = vc_dimension(hypotheses, 0.45 * seconds()), deepest(0.85 * seconds())
        else:
            littlestone, vc = deepest(0.45 * seconds()), vc_dimension(hypotheses, 0.85 * seconds())
        vc, littlestone = _tighten_each_other(hypotheses, vc, littlestone)
        up_to = min(hypotheses.shape[1], max(8, int(vc.lower) + 3))
        growth = growth_function(hypotheses, up_to, 0.5 * seconds(), effort=_GROWTH_EFFORT, vc=vc)
        average = _complexity(hypotheses, seconds(), random_state, n_jobs)
    return Analysis(hypotheses, vc, littlestone, growth[1:], average)


def _complexity(
    hypotheses: FiniteClass, seconds: float, random_state: int, n_jobs: int | None
) -> RademacherAverage | None:
    """The average cannot be cut short, so it is left out if it would take longer than is left."""
    rows, points = hypotheses.shape
    sampled = 1024 if max(rows, points) <= _MANY_HYPOTHESES else 128
    draws: Literal["all"] | int = "all" if points <= _ENUMERATED_POINTS else sampled
    work = (hypotheses.table.size_in_bits + _WORK_OF_A_LINE * (rows + points)) * (
        2**points if draws == "all" else sampled
    )
    if work > max(_TRIVIAL_WORK, seconds * _WORK_IN_A_SECOND):
        return None
    return rademacher(hypotheses, draws=draws, random_state=random_state, n_jobs=n_jobs)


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
