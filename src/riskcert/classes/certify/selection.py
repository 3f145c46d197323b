"""Pick the best member of a class on a sample, and bound its error with no held-out rows."""

import math
from typing import Any

import numpy as np

from riskcert._util.row_by_row import check_row_by_row
from riskcert.certificate import Claim
from riskcert.certificate.requests import MemberRequest
from riskcert.certificate.shares import check_delta
from riskcert.certificate.theorems import uniform
from riskcert.classes.certify.certified import CertifiedMember, with_certificate
from riskcert.classes.certify.local_search import good_box, good_half_space
from riskcert.classes.complexity.dispatch import (
    Classifiers,
    Predictors,
    as_class,
    errors_on,
    is_learner,
)
from riskcert.classes.complexity.losses import SearchableLosses
from riskcert.classes.complexity.optimisers import ExactOptimiser
from riskcert.classes.complexity.signs import Draws, Signs, Supremum
from riskcert.classes.dimensions.vc import vc_dimension
from riskcert.classes.hypotheses.finite import FiniteClass
from riskcert.classes.hypotheses.infinite import Boxes, HalfSpaces, InfiniteClass, Stumps
from riskcert.classes.hypotheses.members import Features, Member, UserPredictor
from riskcert.classes.hypotheses.samples import column_names, label_column, two_labels

_BY_SIGNS = {
    "rademacher": uniform.MONTE_CARLO,
    "one_step": uniform.ONE_STEP,
    "classical": uniform.CLASSICAL,
    "localised": uniform.LOCALISED,
}
_BY_SIZE = {"vc": uniform.VC, "vc_classical": uniform.VC_CLASSICAL, "occam": uniform.OCCAM}
BOUNDS = (*_BY_SIGNS, *_BY_SIZE)


def best_member(
    hypotheses: Any,
    X: Any,
    y: Any,
    bound: str = "rademacher",
    delta: float = 0.05,
    *,
    draws: Draws = 128,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> CertifiedMember:
    """The member with the fewest errors on the sample, with a bound on its true error.

    The bound fails with probability at most ``delta``, provided that the rows are i.i.d. and that
    the class, ``bound``, ``draws`` and ``random_state`` were chosen before they were seen.

    Parameters
    ----------
    hypotheses
        A ``FiniteClass`` or its matrix; a list or mapping of fixed predictors;
        ``RealThresholds``, ``RealIntervals`` or ``Stumps``; or an ``ExactOptimiser``. ``Boxes``
        and ``HalfSpaces`` take the VC bounds only, and give a good member rather than the best.
    X
        The rows; for a finite class, column positions.
    y
        Two labels, of which 1, True or the later in sorted order is positive. A list of
        predictors may have any number.
    bound
        ``"rademacher"`` (the Monte-Carlo form), ``"one_step"``, ``"classical"``, ``"localised"``,
        ``"vc"``, ``"vc_classical"`` or ``"occam"``.

    Examples
    --------
    >>> from riskcert.classes import RealThresholds
    >>> x = np.random.default_rng(0).random(2000)
    >>> best_member(RealThresholds(), x, x >= 0.3, bound="vc").certificate.upper < 0.01
    True
    """
    if bound not in BOUNDS:
        raise ValueError(f"bound must be one of {', '.join(BOUNDS)}; got {bound!r}.")
    if X is None or y is None:
        raise ValueError("best_member needs a labelled sample: pass both X and y.")
    check_delta(delta)
    classifiers = _classifiers(hypotheses)
    request = MemberRequest(bound=bound)
    if bound in _BY_SIZE:
        theorem, evidence = _size_of(classifiers, bound)
        member = _search(classifiers, X, y)
    else:
        losses = errors_on(classifiers, X, y)
        signs = Signs.plan(losses.n, draws, random_state)
        theorem, evidence, member = _BY_SIGNS[bound].name, {"draws": signs.count}, losses.best()
        request = MemberRequest(bound=bound, seed=signs.seed)

    if isinstance(member, UserPredictor):
        check_row_by_row(member.predict, X)
    # Counted on the predictor that is returned, whatever the search believed of it.
    answers = member.predict(X)
    n = len(answers)
    truth, labels = (
        (label_column(X, y, n), None)
        if isinstance(classifiers, Predictors)
        else two_labels(X, y, n)
    )
    errors = int(np.count_nonzero(answers != truth))
    if bound == "localised":
        evidence |= _localised_steps(losses, errors, signs, delta, n_jobs)
    elif bound in _BY_SIGNS:
        evidence["mcera"] = _mcera(losses.suprema, signs, n_jobs)
    claim = Claim.prove("error", theorem, {"errors": errors, "n": n, **evidence}, delta=delta)
    return with_certificate(member, labels, claim, "best_member", request)


def _classifiers(hypotheses: Any) -> Classifiers:
    if is_learner(hypotheses):
        raise ValueError(
            f"{type(hypotheses).__name__} is not known to find the best member of a class, so "
            "its fit to random labels proves nothing. Use CertifiedClassifier, or certify_margin "
            "for a linear or kernel classifier."
        )
    recognised = as_class(hypotheses)
    if not isinstance(recognised, Classifiers):
        raise ValueError(
            "best_member needs a class of classifiers, but this one has real values. Use "
            "certify_margin for functions of bounded norm, or audit for a table of losses."
        )
    return recognised


def _search(classifiers: Classifiers, X: Any, y: Any) -> Member:
    if not isinstance(classifiers, Boxes | HalfSpaces):
        return errors_on(classifiers, X, y).best()
    features = Features(classifiers.features, column_names(X))
    rows = features.read(X)
    search = good_box if isinstance(classifiers, Boxes) else good_half_space
    return search(features, rows, two_labels(X, y, len(rows))[0])


def _size_of(classifiers: Classifiers, bound: str) -> tuple[str, dict[str, Any]]:
    """The theorem, and the size of the whole class: never what the sample shows of it."""
    theorem = _BY_SIZE[bound].name
    if bound == "occam":
        if not isinstance(classifiers, FiniteClass | Predictors):
            raise ValueError(
                f"The Occam bound counts the members, and {type(classifiers).__name__} is not "
                'finite. Use bound="vc", or a FiniteClass on a grid fixed beforehand.'
            )
        return theorem, {"members": len(classifiers)}
    if bound == "vc" and isinstance(classifiers, Stumps):
        return uniform.VC_STUMPS.name, {"features": classifiers.features}
    return theorem, {"vc": _vc_bound(classifiers)}


def _vc_bound(classifiers: Classifiers) -> int:
    if isinstance(classifiers, FiniteClass):
        return int(vc_dimension(classifiers).upper)
    if isinstance(classifiers, InfiniteClass | ExactOptimiser):
        if classifiers.vc is None:
            raise ValueError("A VC bound needs a proven dimension: ExactOptimiser(fit, vc=...).")
        return classifiers.vc
    # Shattering d rows takes 2**d error patterns, with any number of labels.
    return len(classifiers).bit_length() - 1


def _mcera(supremum: Supremum, signs: Signs, n_jobs: int | None) -> float:
    return math.fsum(signs.evaluate(supremum, n_jobs)) / max(1, signs.n * signs.count)


def _localised_steps(
    losses: SearchableLosses, errors: int, signs: Signs, delta: float, n_jobs: int | None
) -> dict[str, Any]:
    steps = {losses.n: _mcera(losses.suprema, signs, n_jobs)}

    def mcera_within(limit: int) -> float:
        if limit not in steps:
            steps[limit] = _mcera(losses.within(limit), signs, n_jobs)
        return steps[limit]

    if losses.n:
        uniform.localise(errors, losses.n, signs.count, delta, mcera_within)
    return {"limits": list(steps), "mceras": list(steps.values())}
