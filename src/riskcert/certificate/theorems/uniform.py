"""Theorems that hold for every member of a fixed class at once, so that no row is held out."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial

from riskcert import bounds
from riskcert.certificate.shares import delta_for
from riskcert.certificate.theorems.base import COUNT, INDEPENDENT_ROWS, NUMBER, Theorem, list_of
from riskcert.certificate.theorems.schemes import FIXED_LOSS

_FIXED_CLASS = "The class of hypotheses was fixed before the rows were seen."
_EXACT_SUPREMA = (
    "Each supremum behind the Rademacher average is exact, for signs drawn independently of the "
    "rows."
)
_GHOST_ROWS = 4  # for each real row: fixed, since it may not be tuned to the observed errors
_LEAST_RADIUS = 64  # in rows; no localised gap gets smaller than this

# The ratios norm / gamma among which a margin bound may choose, each at an equal share of delta.
MARGIN_RATIOS = tuple(2 ** (step / 3) for step in range(-64, 64))

_of_class = partial(Theorem, assumptions=(INDEPENDENT_ROWS, _FIXED_CLASS), metrics=("error",))
_of_signs = partial(
    _of_class,
    assumptions=(INDEPENDENT_ROWS, _FIXED_CLASS, _EXACT_SUPREMA),
    fields={"errors": COUNT, "n": COUNT, "mcera": NUMBER, "draws": COUNT},
)


def _at_least_one(name: str, count: int) -> int:
    if count < 1:
        raise ValueError(f"The evidence {name} must be at least 1.")
    return count


def _occam(errors: int, n: int, members: int, delta: float) -> float:
    return bounds.occam(errors, n, math.log(_at_least_one("members", members)), delta)


OCCAM = _of_class(
    name="occam/1",
    title="Occam bound for a finite class",
    statement="The bound is the p at which P(Binomial({n}, p) <= {errors}) = {delta} / {members}.",
    source="Blumer, Ehrenfeucht, Haussler and Warmuth, 1987, with the exact binomial tail",
    fields={"errors": COUNT, "n": COUNT, "members": COUNT},
    upper=_occam,
)

VC = _of_class(
    name="vc-hypergeometric/1",
    title="VC bound",
    statement=(
        "The bound inverts the hypergeometric tail of {errors} errors in {n} rows beside 4 * {n} "
        "ghost rows, at {delta} / (4 G). G is Sauer's bound on the labellings of 5 * {n} points "
        "by a class of VC dimension {vc}."
    ),
    source="Leboeuf, LeBlanc and Marchand, 2021",
    fields={"errors": COUNT, "n": COUNT, "vc": COUNT},
    upper=lambda errors, n, vc, delta: bounds.vc_hypergeometric(
        errors, n, vc, _GHOST_ROWS * n, delta
    ),
)


def _stumps(errors: int, n: int, features: int, delta: float) -> float:
    ghost = _GHOST_ROWS * n
    growth = 2 + 2 * _at_least_one("features", features) * (n + ghost - 1)
    return bounds.growth_hypergeometric(errors, n, math.log(growth), ghost, delta)


VC_STUMPS = _of_class(
    name="stump-hypergeometric/1",
    title="VC bound for decision stumps",
    statement=(
        "The bound inverts the hypergeometric tail of {errors} errors in {n} rows beside 4 * {n} "
        "ghost rows, at {delta} / (4 G), where G = 2 + 2 * {features} * (5 * {n} - 1) bounds the "
        "labellings of them all."
    ),
    source=VC.source,
    fields={"errors": COUNT, "n": COUNT, "features": COUNT},
    upper=_stumps,
)

VC_CLASSICAL = _of_class(
    name="vc-classical/1",
    title="VC bound, textbook form",
    statement=(
        "The bound is {errors} / {n} + 2 sqrt(2 ln(2 G / {delta}) / {n}). G is Sauer's bound on "
        "the labellings of 2 * {n} points by a class of VC dimension {vc}."
    ),
    source="Vapnik and Chervonenkis, 1971",
    fields=VC.fields,
    upper=lambda errors, n, vc, delta: bounds.vc_classical(errors / n, n, vc, delta),
)


def _classical(errors: int, n: int, mcera: float, draws: int, delta: float) -> float:
    if mcera < -0.5:
        raise ValueError(f"The evidence mcera must be at least -0.5, got {mcera}.")
    third, terms = delta_for(delta, Fraction(1, 3)), n * _at_least_one("draws", draws)
    on_sample = max(0.0, mcera + bounds.mcdiarmid(1 / terms, terms, third))
    return bounds.rademacher_classical(errors / n, n, on_sample, 2 * third)


CLASSICAL = _of_signs(
    name="rademacher-classical/1",
    title="Rademacher bound, textbook form",
    statement=(
        "With g = ln(3 / {delta}), the complexity on the sample is at most "
        "x = max(0, {mcera} + sqrt(g / (2 * {n} * {draws}))). The bound is "
        "{errors} / {n} + 2 x + 3 sqrt(g / (2 * {n}))."
    ),
    source="Tolstikhin's notes, Theorem 2.2 as proved, with McDiarmid's inequality over the signs",
    upper=_classical,
)


def _one_step(errors: int, n: int, mcera: float, draws: int, delta: float) -> float:
    _at_least_one("draws", draws)
    return bounds.rademacher_empirical(errors / n, n, mcera, delta)


ONE_STEP = _of_signs(
    name="rademacher-one-step/1",
    title="Rademacher bound, in one step",
    statement="The bound is {errors} / {n} + 2 * {mcera} + 3 sqrt(ln(1 / {delta}) / (2 * {n})).",
    source="Symmetrisation, and McDiarmid's inequality once over rows and signs together",
    upper=_one_step,
)

MONTE_CARLO = _of_signs(
    name="rademacher-monte-carlo/1",
    title="Rademacher bound, Monte-Carlo form",
    statement=(
        "With g = ln(3 / {delta}) and x = max(0, {mcera} + sqrt(g / (2 * {n} * {draws}))), the "
        "expected complexity is at most R = x + (g + sqrt(g^2 + 4 g * {n} * x)) / (2 * {n}). The "
        "bound is {errors} / {n} + 2 R + sqrt(g / (2 * {n}))."
    ),
    source="Pellegrina, Cousins, Vandin and Riondato, 2020, made one-sided",
    upper=lambda errors, n, mcera, draws, delta: bounds.rademacher_mcera(
        errors / n, n, mcera, draws, delta
    ),
)


def localise(
    errors: float, n: int, draws: int, delta: float, mcera_within: Callable[[int], float]
) -> float:
    """Shrink the class around a member with so many errors, and give the least bound met.

    ``mcera_within(e)`` is the Monte-Carlo complexity, for the same signs every time, of a set
    that holds all members with at most ``e`` errors. Summed losses are rounded down to compare.
    """
    radii = [2.0**-halvings for halvings in range(max(1, (n // _LEAST_RADIUS).bit_length()))]
    # Bousquet's bound spends three events; each radius needs a fourth, for the other direction.
    each = delta_for(delta, Fraction(3, 4 * len(radii)))
    radius = gap = least = 1.0
    while True:
        mcera = mcera_within(min(n, math.floor(n * (radius + gap))))
        gap = bounds.rademacher_bousquet(0, n, mcera, draws, min(radius, 0.25), each)
        upper = min(1.0, (errors / n + gap) * (1 + 1e-9))
        least = min(least, upper)
        following = min(candidate for candidate in radii if candidate >= upper)
        if following >= radius:
            return least
        radius = following


def _localised(
    errors: int, n: int, draws: int, limits: list[int], mceras: list[float], delta: float
) -> float:
    if len(limits) != len(mceras) or n not in limits:
        raise ValueError("Each step needs a limit and an mcera, and one must take the whole class.")

    def mcera_within(needed: int) -> float:
        # A step with a wider limit serves too, so the evidence stays good at any other delta.
        return min(mcera for limit, mcera in zip(limits, mceras, strict=True) if limit >= needed)

    return localise(errors, n, draws, delta, mcera_within)


LOCALISED = _of_signs(
    name="rademacher-localised/1",
    title="Localised Rademacher bound",
    statement=(
        "The members with at most {limits} errors have the Monte-Carlo complexities {mceras}, "
        "from {draws} draws. Of the J radii 1, 1/2, 1/4, ... down to 64 / {n}, start at r = D = 1. "
        "Let D be Bousquet's gap for the members with an error rate of at most r + D, at variance "
        "min(r, 1/4) and level 3 * {delta} / (4 J); let r be the least radius that is at least "
        "{errors} / {n} + D; repeat while r falls. The bound is the least {errors} / {n} + D."
    ),
    source="The iteration of Koltchinskii and Panchenko, with Bousquet's inequality",
    fields={
        "errors": COUNT,
        "n": COUNT,
        "draws": COUNT,
        "limits": list_of(COUNT),
        "mceras": list_of(NUMBER),
    },
    upper=_localised,
)


def _margin(errors: int, n: int, ramp: float, trace: float, step: int, delta: float) -> float:
    if step >= len(MARGIN_RATIOS) or errors > ramp:
        raise ValueError(
            f"The step must be below {len(MARGIN_RATIOS)}, and each error costs a ramp loss of 1."
        )
    each = delta_for(delta, Fraction(1, len(MARGIN_RATIOS)))
    return bounds.margin(ramp / n, n, MARGIN_RATIOS[step], trace, 1.0, each)


MARGIN = _of_class(
    name="margin/1",
    title="Margin bound",
    statement=(
        "Scale the classifier to the norm r = 2^(({step} - 64) / 3), one of 128 fixed values. Its "
        "ramp losses sum to {ramp}, and the bound is "
        "({ramp} + 2 r sqrt({trace})) / {n} + 3 sqrt(ln(128 / {delta}) / (2 * {n}))."
    ),
    assumptions=(
        INDEPENDENT_ROWS,
        "The kernel, and any scaling of the features, were fixed before the rows were seen.",
    ),
    source="Rademacher complexity of a ball, and the contraction lemma of Ledoux and Talagrand",
    fields={"errors": COUNT, "n": COUNT, "ramp": NUMBER, "trace": NUMBER, "step": COUNT},
    upper=_margin,
)


def _occam_kl(total: float, n: int, members: int, delta: float) -> float:
    cost = math.log(_at_least_one("members", members)) - math.log(delta)
    return bounds.kl_inverse(total / n, cost / n)


OCCAM_KL = _of_class(
    name="occam-kl/1",
    title="Occam bound for a finite class, with losses from 0 to 1",
    statement=(
        "The bound is the largest p with {n} * kl({total} / {n}, p) <= ln({members} / {delta})."
    ),
    assumptions=(*OCCAM.assumptions, FIXED_LOSS),
    source="Hoeffding, 1963, with a union over the members",
    fields={"total": NUMBER, "n": COUNT, "members": COUNT},
    upper=_occam_kl,
)


def _for_any_loss(theorem: Theorem) -> Theorem:
    """A Rademacher theorem, with the sum of losses from 0 to 1 in place of the count of errors."""
    others = {name: kind for name, kind in theorem.fields.items() if name != "errors"}
    statement = theorem.statement.replace("{errors}", "{total}").replace(
        "an error rate", "a mean loss"
    )
    return replace(
        theorem,
        name=theorem.name.replace("/", "-loss/"),
        statement=statement.replace("at most {limits} errors", "summed losses below 1 + {limits}"),
        assumptions=(*theorem.assumptions, FIXED_LOSS),
        fields={"total": NUMBER, **others},
        upper=lambda total, **fields: theorem.upper(errors=total, **fields),
    )


_OF_SIGNS = (CLASSICAL, ONE_STEP, MONTE_CARLO, LOCALISED)
# By the name of its counterpart for errors.
FOR_ANY_LOSS = {OCCAM.name: OCCAM_KL} | {each.name: _for_any_loss(each) for each in _OF_SIGNS}

THEOREMS = (OCCAM, VC, VC_STUMPS, VC_CLASSICAL, *_OF_SIGNS, MARGIN, *FOR_ANY_LOSS.values())
