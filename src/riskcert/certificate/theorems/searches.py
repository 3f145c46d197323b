"""Theorems for a threshold that is picked among a few that pilot rows fixed."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from riskcert import bounds
from riskcert.certificate.shares import delta_for
from riskcert.certificate.theorems.base import COUNT, INDEPENDENT_UNITS, NUMBER, Theorem, list_of
from riskcert.certificate.theorems.held_out import BINOMIAL
from riskcert.certificate.theorems.means import GAFFKE

# The weights are whole numbers that add up to at most this.
ALL_WEIGHT = 10_000

_ASSUMPTIONS = (
    INDEPENDENT_UNITS,
    "The scores come from a model that has not seen these rows.",
    "The thresholds that were tried, and their weights, come from pilot rows that were left out.",
)


def laxest_passing(
    sizes_tried: Sequence[int],
    errors_tried: Sequence[int],
    weights_tried: Sequence[int],
    most_error: float,
    delta: float,
) -> int | None:
    """Test the thresholds in order. One that passes hands all its weight on to the next."""
    if sum(weights_tried) > ALL_WEIGHT or not 0 < most_error < 1:
        raise ValueError(f"The weights may add up to {ALL_WEIGHT}, and the target lies in (0, 1).")
    laxest, weight = None, 0
    for index, (n, errors, own) in enumerate(
        zip(sizes_tried, errors_tried, weights_tried, strict=True)
    ):
        weight += own
        level = delta_for(delta, Fraction(weight, ALL_WEIGHT))
        if level and bounds.clopper_pearson(errors, n, level) <= most_error:
            laxest = index
        else:
            weight = 0
    return laxest


def _target_if_passed(errors: int, n: int, **tests: Any) -> float:
    index = laxest_passing(**tests)
    if index is None or (tests["errors_tried"][index], tests["sizes_tried"][index]) != (errors, n):
        raise ValueError("The counts are not those of the laxest threshold that passes.")
    return float(tests["most_error"])


LEARN_THEN_TEST = Theorem(
    name="learn-then-test/1",
    title="Thresholds tested in order",
    statement=(
        "Thresholds are tested from strict to lax. Each has its weight's part of {delta}, and all "
        "that the one before had if that passed. It passes if P(Binomial(rows taken, "
        "{most_error}) <= errors) is no more than that. The laxest that passes takes {n} rows, "
        "with {errors} errors. The bound is the target, {most_error}."
    ),
    assumptions=_ASSUMPTIONS,
    source="Angelopoulos, Bates, Candès, Jordan and Lei, 2021, with the fallback of Wiens, 2003",
    fields={
        **BINOMIAL.fields,
        "most_error": NUMBER,
        **dict.fromkeys(("sizes_tried", "errors_tried", "weights_tried"), list_of(COUNT)),
    },
    upper=_target_if_passed,
    metrics=("selective_error", "precision"),
)


def _at_any_threshold(frozen: Theorem, name: str) -> Theorem:
    def upper(tried: int, delta: float, **fields: Any) -> float:
        return frozen.upper(**fields, delta=delta_for(delta, Fraction(1, tried)))

    return Theorem(
        name=name,
        title=f"{frozen.title}, paying for the thresholds tried",
        statement="The threshold is one of {tried}. "
        + frozen.statement.replace("{delta}", "{delta} / {tried}"),
        assumptions=_ASSUMPTIONS,
        source=f"{frozen.source}, with a union over the thresholds",
        fields={**frozen.fields, "tried": COUNT},
        upper=upper,
        mirror=lambda tried, **fields: frozen.mirrored(fields),
    )


# For each theorem on a frozen model, the one that holds whichever threshold was picked.
AFTER_SEARCH = {
    BINOMIAL.name: _at_any_threshold(BINOMIAL, "binomial-after-search/1"),
    GAFFKE.name: _at_any_threshold(GAFFKE, "gaffke-after-search/1"),
}

THEOREMS = (LEARN_THEN_TEST, *AFTER_SEARCH.values())
