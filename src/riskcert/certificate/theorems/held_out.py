"""Theorems for a frozen model that is scored on rows it has not seen."""

from fractions import Fraction

from riskcert import bounds
from riskcert.certificate.shares import delta_for
from riskcert.certificate.theorems.base import (
    COUNT,
    INDEPENDENT_ROWS,
    UNSEEN_ROWS,
    Theorem,
    mean_of,
)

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

THEOREMS = (BINOMIAL, THRESHOLD, AFTER_THRESHOLD)
