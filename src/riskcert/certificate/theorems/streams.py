"""Theorems for losses whose mean may change from one row to the next."""

from riskcert import bounds
from riskcert.certificate.theorems.base import COUNT, NUMBER, Theorem, list_of

# What a monitor can watch. It bounds the average and the recent value of each.
WATCHABLE = ("error", "sensitivity", "specificity", "precision", "npv", "selection_rate")
AVERAGE, RECENT = ([f"{span}_{name}" for name in WATCHABLE] for span in ("average", "recent"))

MARTINGALE = Theorem(
    name="martingale-mixture/1",
    title="Martingale bound",
    statement=(
        "The bound is the least m at which the mean, over the rates eta in {etas}, of "
        "exp(-eta * {total}) * (1 - (1 - exp(-eta)) * m) ^ -{n} reaches 1 / {delta}."
    ),
    assumptions=("Each row was scored before anything learned from it.",),
    source="Ville's inequality, applied to a mixture of exponential supermartingales",
    fields={"total": NUMBER, "n": COUNT, "etas": list_of(NUMBER)},
    upper=lambda total, n, etas, delta: bounds.martingale_mixture(total, n, etas, delta),
    mirror=lambda total, n, **_: {"total": n - total},
    metrics=("error", *AVERAGE, *RECENT),
)

THEOREMS = (MARTINGALE,)
