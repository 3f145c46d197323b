"""The theorem for a model that is certified through a second, held-out model."""

from fractions import Fraction

from riskcert import bounds
from riskcert.certificate.shares import delta_for
from riskcert.certificate.theorems.base import COUNT, INDEPENDENT_ROWS, Theorem


def _surrogate(errors: int, n: int, disagreements: int, m: int, delta: float) -> float:
    half = delta_for(delta, Fraction(1, 2))
    return bounds.surrogate(bounds.clopper_pearson(errors, n, half), disagreements, m, half)


SURROGATE = Theorem(
    name="surrogate/1",
    title="Disagreement with a held-out model",
    statement=(
        "The bound adds two exact binomial bounds, each at {delta} / 2: on {errors} errors of a "
        "surrogate in {n} held-out rows, and on {disagreements} disagreements between the model "
        "and the surrogate in {m} unlabelled rows."
    ),
    assumptions=(
        INDEPENDENT_ROWS,
        "The unlabelled rows are further independent draws from that source, and had no part in "
        "building or choosing either model.",
    ),
    source="Bazinet, Zantedeschi and Germain, Bound to Disagree",
    fields={"errors": COUNT, "n": COUNT, "disagreements": COUNT, "m": COUNT},
    upper=_surrogate,
    # The model learned from every labelled row, so none is left to observe its error on.
    observed=lambda **_: None,
    metrics=("error",),
)

THEOREMS = (SURROGATE,)
