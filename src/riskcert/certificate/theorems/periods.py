"""Theorems on the average risk of a period, whose rows are independent but may differ in law."""

import math
from typing import Any

from numpy.typing import NDArray

from riskcert import bounds
from riskcert.certificate.theorems.base import COUNT, NUMBER, UNSEEN_ROWS, Proof, Theorem

MOST_DELTA = 0.25
# Far above the rounding of a mean of floats.
_ROUNDING = 2.0**-40

INDEPENDENT_IN_TIME = (
    "Given their times, the rows (or groups, if rows are grouped) are independent. Their law may "
    "drift, so the claims are averages over the certifying period, and not about the future."
)


def _binomial(errors: int, n: int, delta: float) -> float:
    if delta > MOST_DELTA:
        raise ValueError(f"Under drift the binomial bound needs a delta of at most {MOST_DELTA}.")
    bound = bounds.clopper_pearson(errors, n, delta)
    return 1.0 if errors >= n - 1 else bound


def _bentkus(total: float, n: int, delta: float) -> float:
    return bounds.bentkus(min(1.0, total / n + _ROUNDING), n, delta)


PERIOD_BINOMIAL = Theorem(
    name="period-binomial/1",
    title="Binomial bound on a period's average",
    statement=(
        "The bound is the p at which P(Binomial({n}, p) <= {errors}) = {delta}, or 1 if at most "
        "one row was right. It holds for rows whose risks differ, as {delta} <= 1/4."
    ),
    assumptions=(INDEPENDENT_IN_TIME, UNSEEN_ROWS),
    source="Hoeffding, 1956; Mattner and Tasto, 2015",
    fields={"errors": COUNT, "n": COUNT},
    upper=_binomial,
    mirror=lambda errors, n: {"errors": n - errors},
)

PERIOD_BENTKUS = Theorem(
    name="period-bentkus/1",
    title="Bentkus's bound on a period's average",
    statement=(
        "With B ~ Binomial({n}, p), the bound is the largest p at which E max(0, t - B) >= "
        "{delta} * (t - {total}) for every whole t above {total}."
    ),
    assumptions=PERIOD_BINOMIAL.assumptions,
    source="Bentkus, 2004, from Hoeffding's comparison with a binomial",
    fields={"total": NUMBER, "n": COUNT},
    upper=_bentkus,
    mirror=lambda total, n: {"total": n - total},
)

THEOREMS = (PERIOD_BINOMIAL, PERIOD_BENTKUS)


def period_evidence(losses: NDArray[Any]) -> Proof:
    """The theorem and its fields. The type of the losses chooses, and never their values."""
    if losses.dtype == bool:
        return PERIOD_BINOMIAL.name, {"errors": int(losses.sum()), "n": len(losses)}
    return PERIOD_BENTKUS.name, {"total": math.fsum(losses.tolist()), "n": len(losses)}
