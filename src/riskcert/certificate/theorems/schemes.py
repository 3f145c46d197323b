"""Theorems for models that a few of their rows determine."""

import math

from riskcert import bounds
from riskcert.certificate.theorems.base import COUNT, INDEPENDENT_ROWS, NUMBER, Theorem, mean_of

FIXED_LOSS = "The loss was fixed before the rows were seen, and lies between 0 and 1 on any row."

# Covers the rounding of the few logarithms and the sum that make up a penalty.
_ROUND_UP = 1 + 1e-12


def _check_counts(n: int, kept: int, errors: int) -> None:
    if kept + errors > n:
        raise ValueError(f"{kept} kept rows and {errors} errors on the others exceed n = {n}.")


def _preferent(n: int, kept: int, errors: int, delta: float) -> float:
    _check_counts(n, kept, errors)
    return bounds.preferent(n, kept + errors, delta)


PREFERENT = Theorem(
    name="preferent/1",
    title="Bound for a stable compression scheme",
    statement=(
        "Of {n} rows, {kept} were kept and {errors} of the others are misclassified. With k their "
        "sum and B a Binomial({n}, p) count, the bound is the p above k / {n} at which "
        "{delta} * P(B > k) = {n} * p * P(B = k)."
    ),
    assumptions=(
        INDEPENDENT_ROWS,
        "The learner is deterministic and stable: without any of the rows that it did not keep, "
        "it returns the same model.",
    ),
    source="Campi and Garatti, 2023",
    fields={"n": COUNT, "kept": COUNT, "errors": COUNT},
    upper=_preferent,
    # Leaving out one row can cause an error on it only if it is among these.
    observed=lambda n, kept, errors: mean_of(kept + errors, n),
    needs_fixed_rows=True,
)


def _penalty(kept: int, sizes: int, message_cost: float) -> float:
    if message_cost < 0 or 0 < sizes <= kept:
        raise ValueError("The message cost must not be negative, nor the size above its cap.")
    size_cost = math.log(sizes or (kept + 1) * (kept + 2))
    return (size_cost + message_cost) * _ROUND_UP


def _compression(
    n: int, kept: int, errors: int, sizes: int, message_cost: float, delta: float
) -> float:
    _check_counts(n, kept, errors)
    return bounds.compression_binomial(errors, n, kept, _penalty(kept, sizes, message_cost), delta)


COMPRESSION = Theorem(
    name="compression-binomial/1",
    title="Bound for a compression scheme",
    statement=(
        "The bound is the p at which P(Binomial({n} - {kept}, p) <= {errors}) = {delta} * "
        "exp(-{message_cost}) / (s * C({n}, {kept})). Here s pays for the number of kept rows: "
        "it is the count of possible sizes, {sizes}, or ({kept} + 1) * ({kept} + 2) if that is 0."
    ),
    assumptions=(
        INDEPENDENT_ROWS,
        "The model is a fixed function of the kept rows and the message, and of nothing else.",
    ),
    source="Langford, 2005; Laviolette, Marchand and Shah, 2005",
    fields={"n": COUNT, "kept": COUNT, "errors": COUNT, "sizes": COUNT, "message_cost": NUMBER},
    upper=_compression,
    observed=lambda n, kept, errors, **_: mean_of(errors, n - kept),
    metrics=("error",),
)


def _compression_kl(
    n: int, kept: int, total: float, sizes: int, message_cost: float, delta: float
) -> float:
    _check_counts(n, kept, math.ceil(total))
    mean = total / max(1, n - kept)
    return bounds.compression_kl(mean, n, kept, _penalty(kept, sizes, message_cost), delta)


COMPRESSION_KL = Theorem(
    name="compression-kl/1",
    title="Bound for a compression scheme, with losses from 0 to 1",
    statement=(
        "The losses on the m = {n} - {kept} rows that were not kept sum to {total}. The bound is "
        "the largest p with m * kl({total} / m, p) <= ln(s * C({n}, {kept}) / {delta}) + "
        "{message_cost}. Here s is the count of possible sizes, {sizes}, or ({kept} + 1) * "
        "({kept} + 2) if that is 0."
    ),
    assumptions=(*COMPRESSION.assumptions, FIXED_LOSS),
    source="Bazinet, Zantedeschi and Germain, made one-sided",
    fields={"n": COUNT, "kept": COUNT, "total": NUMBER, "sizes": COUNT, "message_cost": NUMBER},
    upper=_compression_kl,
    observed=lambda n, kept, total, **_: mean_of(total, n - kept),
    metrics=("error",),
)

THEOREMS = (PREFERENT, COMPRESSION, COMPRESSION_KL)
