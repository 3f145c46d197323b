"""Theorems for a frozen model that is scored on rows it has not seen."""

from fractions import Fraction

import numpy as np

from riskcert import bounds
from riskcert.certificate.shares import delta_for
from riskcert.certificate.theorems.base import (
    COUNT,
    INDEPENDENT_ROWS,
    INDEPENDENT_UNITS,
    NUMBER,
    UNSEEN_ROWS,
    Theorem,
    list_of,
    mean_of,
)

# Replaying the bets takes memory in proportion to the count of losses.
MOST_BETS = 20_000_000

BINOMIAL = Theorem(
    name="clopper-pearson/1",
    title="Exact binomial bound",
    statement="The bound is the p at which P(Binomial({n}, p) <= {errors}) = {delta}.",
    assumptions=(INDEPENDENT_ROWS, UNSEEN_ROWS),
    source="Clopper and Pearson, 1934",
    fields={"errors": COUNT, "n": COUNT},
    upper=lambda errors, n, delta: bounds.clopper_pearson(errors, n, delta),
    upper_columns=lambda errors, n, delta: bounds.clopper_pearson_array(errors, n, delta),
    observed=lambda errors, n: mean_of(errors, n),
    mirror=lambda errors, n: {"errors": n - errors},
)

CHERNOFF = Theorem(
    name="chernoff-kl/1",
    title="Chernoff bound for losses between 0 and 1",
    statement="The bound is the largest p with kl({total} / {n}, p) <= ln(1 / {delta}) / {n}.",
    assumptions=(INDEPENDENT_UNITS, UNSEEN_ROWS),
    source="Chernoff, 1952; Hoeffding, 1963",
    fields={"total": NUMBER, "n": COUNT},
    upper=lambda total, n, delta: bounds.chernoff_kl(total / n, n, delta),
    upper_columns=lambda total, n, delta: bounds.chernoff_kl_array(
        total / np.maximum(n, 1), n, delta
    ),
    observed=lambda total, n: mean_of(total, n),
    mirror=lambda total, n: {"total": n - total},
)


def _betting(values: list[float], counts: list[int], seed: int, delta: float) -> float:
    """Bet on the losses in an order that the seed alone decides.

    Independent losses are exchangeable, so a random shuffle of their tally has the same law as
    the original sequence. The tally keeps the result of each single row out of the certificate.
    """
    if sum(counts) > MOST_BETS:
        raise ValueError(f"The betting bound takes at most {MOST_BETS:,} losses.")
    # NumPy promises that RandomState, unlike Generator, keeps its stream in every release.
    losses = np.random.RandomState(seed).permutation(np.repeat(values, counts))
    return bounds.betting(losses, delta)


BETTING = Theorem(
    name="betting/1",
    title="Betting bound for losses between 0 and 1",
    statement=(
        "The bound is the least mean m at which a gambler who bets against m, on the tallied "
        "losses as shuffled by seed {seed}, multiplies the stake by 1 / {delta}."
    ),
    assumptions=(INDEPENDENT_UNITS, UNSEEN_ROWS),
    source="Waudby-Smith and Ramdas, 2024",
    fields={"values": list_of(NUMBER), "counts": list_of(COUNT), "seed": COUNT},
    upper=_betting,
    size=lambda counts, **_: sum(counts),
    observed=lambda values, counts, **_: mean_of(float(np.dot(values, counts)), sum(counts)),
    mirror=lambda values, **_: {"values": [1 - value for value in values]},
)

THRESHOLD = Theorem(
    name="threshold-rank/1",
    title="A cut-off placed by rank",
    statement=(
        "The cut-off leaves at most {errors} of the class's {n} scores on the wrong side. The "
        "miss rate is at most the p at which P(Binomial({n}, p) <= {errors}) = {delta}."
    ),
    assumptions=(INDEPENDENT_ROWS, "The scores come from a model that has not seen these rows."),
    source="Wilks, 1941",
    fields={"errors": COUNT, "n": COUNT},
    upper=BINOMIAL.upper,
    observed=BINOMIAL.observed,
    metrics=("sensitivity", "specificity"),
)


def _after_threshold(errors: int, n: int, candidates: int, delta: float) -> float:
    if candidates <= n:
        raise ValueError("The candidates must count every certifying row, the chosen one too.")
    return bounds.clopper_pearson(errors, n, delta_for(delta, Fraction(1, candidates)))


AFTER_THRESHOLD = Theorem(
    name="binomial-after-threshold/1",
    title="Exact binomial bound, paying for the cut-off",
    statement=(
        "One of {candidates} rows gave the cut-off and is left out. The bound is the p at which "
        "P(Binomial({n}, p) <= {errors}) = {delta} / {candidates}."
    ),
    assumptions=THRESHOLD.assumptions,
    source="Clopper and Pearson, 1934, with a union over the row that gave the cut-off",
    fields={"errors": COUNT, "n": COUNT, "candidates": COUNT},
    upper=_after_threshold,
    observed=lambda errors, n, **_: mean_of(errors, n),
)

THEOREMS = (BINOMIAL, CHERNOFF, BETTING, THRESHOLD, AFTER_THRESHOLD)
