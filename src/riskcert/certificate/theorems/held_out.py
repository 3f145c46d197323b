"""Theorems for a frozen model that is scored on rows it has not seen."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from riskcert import bounds
from riskcert.certificate.shares import delta_for
from riskcert.certificate.theorems.base import (
    COUNT,
    INDEPENDENT_ROWS,
    INDEPENDENT_UNITS,
    UNSEEN_ROWS,
    Theorem,
)
from riskcert.certificate.theorems.means import GAFFKE
from riskcert.certificate.theorems.scores import MOMENTS

_UNSEEN_BY_SCORE = "The scores come from a model that has not seen these rows."

BINOMIAL = Theorem(
    name="clopper-pearson/1",
    title="Exact binomial bound",
    statement="The bound is the p at which P(Binomial({n}, p) <= {errors}) = {delta}.",
    assumptions=(INDEPENDENT_ROWS, UNSEEN_ROWS),
    source="Clopper and Pearson, 1934",
    fields={"errors": COUNT, "n": COUNT},
    upper=lambda errors, n, delta: bounds.clopper_pearson(errors, n, delta),
    upper_columns=lambda errors, n, delta: bounds.clopper_pearson_array(errors, n, delta),
    mirror=lambda errors, n: {"errors": n - errors},
)

THRESHOLD = Theorem(
    name="threshold-rank/1",
    title="A cut-off placed by rank",
    statement=(
        "The cut-off leaves at most {errors} of the class's {n} scores on the wrong side. The "
        "miss rate is at most the p at which P(Binomial({n}, p) <= {errors}) = {delta}."
    ),
    assumptions=(INDEPENDENT_ROWS, _UNSEEN_BY_SCORE),
    source="Wilks, 1941",
    fields={"errors": COUNT, "n": COUNT},
    upper=BINOMIAL.upper,
    metrics=("sensitivity", "specificity"),
)


def _paying_for_threshold(frozen: Theorem) -> Callable[..., float]:
    """The bound for a frozen model, made to hold whichever candidate gave the cut-off."""

    def upper(candidates: int, delta: float, **fields: Any) -> float:
        if candidates <= fields["n"]:
            raise ValueError(
                "The candidates must count every certifying row or group, the chosen one too."
            )
        return frozen.upper(**fields, delta=delta_for(delta, Fraction(1, candidates)))

    return upper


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
    upper=_paying_for_threshold(BINOMIAL),
    mirror=lambda errors, n, **_: {"errors": n - errors},
)

MEANS_AFTER_THRESHOLD = Theorem(
    name="moment-betting-after-threshold/1",
    title="Betting bound on group means, paying for the cut-off",
    statement=(
        "One of {candidates} groups gave the cut-off and is left out. The bound is the least mean "
        "m at which four fixed bets against m multiply the stake by {candidates} / {delta}, on any "
        "{n} group means with sum {total} and variance at most {variance}."
    ),
    assumptions=(INDEPENDENT_UNITS, _UNSEEN_BY_SCORE),
    source=f"{MOMENTS.source}, with a union over the group that gave the cut-off",
    fields={**MOMENTS.fields, "candidates": COUNT},
    upper=_paying_for_threshold(MOMENTS),
)

GAFFKE_AFTER_THRESHOLD = Theorem(
    name="gaffke-after-threshold/1",
    title="Gaffke's bound on group means, paying for the cut-off",
    statement=(
        "One of {candidates} groups gave the cut-off and is left out. "
        + GAFFKE.statement.replace("{delta}", "{delta} / {candidates}")
    ),
    assumptions=MEANS_AFTER_THRESHOLD.assumptions,
    source=f"{GAFFKE.source}, with a union over the group that gave the cut-off",
    fields={**GAFFKE.fields, "candidates": COUNT},
    upper=_paying_for_threshold(GAFFKE),
    mirror=GAFFKE.mirror,
)

THEOREMS = (BINOMIAL, THRESHOLD, AFTER_THRESHOLD, MEANS_AFTER_THRESHOLD, GAFFKE_AFTER_THRESHOLD)
