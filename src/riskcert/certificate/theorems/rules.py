"""Theorems for rule models. The evidence is the model's shape, and its cost follows from that.

The cost W of a model is minus the log of its weight in a prior; docs/proofs.md has the proof.

Evidence
--------
n, k, errors
    The certifying rows, the distinct ones kept for their cells, and the errors on the others.
uncarried
    The labels that the model names and that no kept row or pilot row carries.
columns
    The columns as given, and the conditions listed from pilot rows.
with_row, tests
    How many conditions take a value from a kept row, and how many of the six tests occur.
ways
    This choice of pilot rows was given ``1 / ways`` of the prior.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from riskcert import bounds
from riskcert.certificate.theorems.base import (
    COUNT,
    FLAG,
    INDEPENDENT_ROWS,
    Theorem,
    list_of,
    mean_of,
)

TEST_COUNT = 6
MOST_CONDITIONS = 100_000

_LN_2 = math.log(2)


def _conditions_cost(n: int, columns: int, conditions: int, with_row: int, tests: int) -> float:
    """The cost of drawing a set of tests, then each condition's test, column, sign and row."""
    if conditions == 0:
        return 0.0
    return (
        math.log(tests * (tests + 1) * math.comb(TEST_COUNT, tests))
        + conditions * math.log(2 * columns * tests)
        + with_row * math.log(n)
    )


def set_covering_cost(*, n: int, columns: int, conditions: int, with_row: int, tests: int) -> float:
    """The cost W of a conjunction or disjunction of distinct conditions, for two classes."""
    size_and_label = math.log(2 * (conditions + 1) * (conditions + 2))
    orders = math.lgamma(conditions + 1)
    return _conditions_cost(n, columns, conditions, with_row, tests) + size_and_label - orders


def rule_list_cost(
    *,
    n: int,
    columns: int,
    with_row: int,
    tests: int,
    rule_sizes: Sequence[int],
    runs: Sequence[int],
    classes: int,
    declared: bool,
) -> float:
    """The cost W of a decision list; ``runs`` counts consecutive distinct rules with one label."""
    rules, conditions = len(rule_sizes), sum(rule_sizes)
    sizes = math.log((rules + 1) * (rules + 2)) + conditions * _LN_2
    labels = (rules + 1) * math.log(classes)
    if not declared:
        labels += math.log(classes * (classes - 1))
    orders = math.fsum([math.lgamma(size + 1) for size in (*rule_sizes, *runs)])
    return _conditions_cost(n, columns, conditions, with_row, tests) + sizes + labels - orders


def _require(holds: bool, demand: str) -> None:
    if not holds:
        raise ValueError(f"No rule model has this shape: {demand}.")


def _check_conditions(
    conditions: int, *, n: int, k: int, errors: int, columns: int, with_row: int, tests: int
) -> None:
    _require(conditions <= MOST_CONDITIONS, f"it may have {MOST_CONDITIONS:,} conditions at most")
    _require(columns >= 1, "it needs a column")
    _require(min(1, with_row) <= k <= with_row <= conditions, "each kept row serves a condition")
    _require(
        min(1, conditions) <= tests <= min(TEST_COUNT, conditions), "each test is in a condition"
    )
    _require(k + errors <= n, "the kept rows and the errors are among the n rows")


def _upper(cost: float, n: int, k: int, misses: int, ways: int, delta: float) -> float:
    _require(ways >= 1, "ways is at least 1")
    # The cost has paid for the kept rows, which the compression bound charges for again.
    penalty = (cost + math.log(ways)) * (1 + 1e-12) + 1e-9 - bounds.log_binomial(n, k)
    _require(penalty >= 0, "its conditions cannot all be distinct")
    return bounds.compression_binomial(min(misses, n - k), n, k, penalty, delta)


def _set_covering(
    *, conditions: int, k: int, errors: int, uncarried: int, ways: int, delta: float, **shape: Any
) -> float:
    _check_conditions(conditions, k=k, errors=errors, **shape)
    cost = set_covering_cost(conditions=conditions, **shape)
    return _upper(cost, shape["n"], k, errors + uncarried, ways, delta)


def _rule_list(
    *,
    rule_sizes: list[int],
    runs: list[int],
    classes: int,
    declared: bool,
    k: int,
    errors: int,
    uncarried: int,
    ways: int,
    delta: float,
    **shape: Any,
) -> float:
    _check_conditions(sum(rule_sizes), k=k, errors=errors, **shape)
    _require(classes >= 2, "it chooses among two classes or more")
    _require(all(rule_sizes), "each rule has a condition")
    _require(all(runs) and sum(runs) == len(rule_sizes), "each rule is in one run")
    cost = rule_list_cost(
        rule_sizes=rule_sizes, runs=runs, classes=classes, declared=declared, **shape
    )
    return _upper(cost, shape["n"], k, errors + uncarried, ways, delta)


_FIELDS = dict.fromkeys(
    ("n", "k", "errors", "uncarried", "columns", "with_row", "tests", "ways"), COUNT
)
_BOUND = (
    "The bound is the p at which P(Binomial({n} - {k}, p) <= {errors} + {uncarried}) = "
    "{delta} * exp(-W) / {ways}. "
)
_CHOICES = "{tests} kinds of test on {columns} columns, and {with_row} values taken from rows."
_of_rules = partial(
    Theorem,
    assumptions=(
        INDEPENDENT_ROWS,
        "The columns were fixed beforehand: none was chosen, scaled or listed (as one-hot levels, "
        "words or k-mers) by looking at these rows.",
    ),
    source="Langford, and Laviolette, Marchand and Shah, with riskcert's own prior",
    size=lambda n, k, **_: n - k,
    observed=lambda errors, n, k, **_: mean_of(errors, n - k),
    metrics=("error",),
)

SET_COVERING = _of_rules(
    name="set-covering/1",
    title="Compression bound for a conjunction or disjunction",
    statement=_BOUND + "W is the cost of naming {conditions} conditions, with " + _CHOICES,
    fields={**_FIELDS, "conditions": COUNT},
    upper=_set_covering,
)

RULE_LIST = _of_rules(
    name="rule-list/1",
    title="Compression bound for a rule list",
    statement=(
        _BOUND
        + "W is the cost of naming rules of {rule_sizes} conditions for {classes} classes, with "
        + _CHOICES
    ),
    fields={
        **_FIELDS,
        "rule_sizes": list_of(COUNT),
        "runs": list_of(COUNT),
        "classes": COUNT,
        "declared": FLAG,
    },
    upper=_rule_list,
)

THEOREMS = (SET_COVERING, RULE_LIST)
