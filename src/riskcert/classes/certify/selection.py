"""Pick the best member of a class on a sample, and bound its error with no held-out rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskcert._util.row_by_row import check_row_by_row
from riskcert.certificate import Claim
from riskcert.certificate.requests import MemberRequest
from riskcert.certificate.shares import check_delta
from riskcert.certificate.theorems import uniform
from riskcert.classes.certify.any_loss import LossMatrix, given_losses, scored_losses
from riskcert.classes.certify.certified import CertifiedMember, screen_sample, with_certificate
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
from riskcert.classes.complexity.tables import searchable_table
from riskcert.classes.dimensions.vc import vc_dimension
from riskcert.classes.hypotheses.finite import FiniteClass
from riskcert.classes.hypotheses.infinite import Boxes, HalfSpaces, InfiniteClass, Stumps
from riskcert.classes.hypotheses.members import Features, Member, UserPredictor
from riskcert.classes.hypotheses.samples import column_names, label_column, two_labels
from riskcert.tabular.losses import check_not_regression

_BY_SIGNS = {
    "rademacher": uniform.MONTE_CARLO,
    "one_step": uniform.ONE_STEP,
    "classical": uniform.CLASSICAL,
    "localised": uniform.LOCALISED,
}
_BY_SIZE = {"vc": uniform.VC, "vc_classical": uniform.VC_CLASSICAL, "occam": uniform.OCCAM}
BOUNDS = (*_BY_SIGNS, *_BY_SIZE)


@dataclass(frozen=True)
class _Options:
    bound: str
    delta: float
    draws: Draws
    seed: int
    n_jobs: int | None


def best_member(
    hypotheses: Any,
    X: Any = None,
    y: Any = None,
    bound: str = "rademacher",
    delta: float = 0.05,
    *,
    loss: Any = None,
    draws: Draws = 128,
    random_state: int = 0,
    n_jobs: int | None = None,
    accept: Sequence[str] = (),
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
        Without ``y``: a matrix of losses from 0 to 1, with a row for each member and a column for
        each row of the sample, or a mapping from each member's name to its losses.
    X
        The rows; for a finite class, its points.
    y
        Two labels, of which 1, True or the later in sorted order is positive. A list of
        predictors may have any number.
    bound
        ``"rademacher"`` (the Monte-Carlo form), ``"one_step"``, ``"classical"``, ``"localised"``,
        ``"vc"``, ``"vc_classical"`` or ``"occam"``.
    loss
        Minimise and bound the mean of this in place of the error, as in ``certify_scheme``. It
        takes a finite class or a list of predictors, and no VC bound.
    accept
        Columns of a frame to go on with, although they show related rows.

    Examples
    --------
    >>> from riskcert.classes import RealThresholds
    >>> x = np.random.default_rng(0).random(2000)
    >>> best_member(RealThresholds(), x, x >= 0.3, bound="vc").certificate.upper < 0.01
    True
    """
    if bound not in BOUNDS:
        raise ValueError(f"bound must be one of {', '.join(BOUNDS)}; got {bound!r}.")
    check_delta(delta)
    options = _Options(bound, delta, draws, random_state, n_jobs)
    if y is None and loss is None and _is_matrix_of_losses(hypotheses, X):
        return _least_loss(given_losses(hypotheses, X), options)
    if X is None or y is None:
        raise ValueError("best_member needs a labelled sample: pass both X and y.")
    classifiers = _classifiers(hypotheses)
    # The points of a finite class repeat by nature.
    findings = {} if isinstance(classifiers, FiniteClass) else screen_sample(X, y, accept)
    if loss is None:
        found = _fewest_errors(classifiers, X, y, options)
    else:
        found = _least_loss(scored_losses(classifiers, X, y, loss), options)
        if isinstance(found.member, UserPredictor):
            check_row_by_row(found.member.predict, X)
    return replace(found, certificate=found.certificate.with_record(**findings))


def _fewest_errors(classifiers: Classifiers, X: Any, y: Any, options: _Options) -> CertifiedMember:
    if options.bound in _BY_SIZE:
        theorem, evidence = _size_of(classifiers, options.bound)
        member, seed = _search(classifiers, X, y), None
        counts, labels = _count_errors(classifiers, member, X, y)
    else:
        theorem, losses = _BY_SIGNS[options.bound].name, errors_on(classifiers, X, y)
        member = losses.best()
        counts, labels = _count_errors(classifiers, member, X, y)
        evidence, seed = _complexity(losses, counts["errors"], options)
    claim = Claim.prove("error", theorem, counts | evidence, delta=options.delta)
    request = MemberRequest(bound=options.bound, seed=seed)
    return with_certificate(member, labels, claim, "best_member", request)


def _count_errors(
    classifiers: Classifiers, member: Member, X: Any, y: Any
) -> tuple[dict[str, int], np.ndarray | None]:
    """Count on the member itself, whatever the search believed of it. Also give its labels."""
    if isinstance(member, UserPredictor):
        check_row_by_row(member.predict, X)
    answers = member.predict(X)
    if isinstance(classifiers, Predictors):
        truth, labels = label_column(X, y, len(answers)), None
        check_not_regression(truth, answers)
    else:
        truth, labels = two_labels(X, y, len(answers))
    return {"errors": int(np.count_nonzero(answers != truth)), "n": len(answers)}, labels


def _is_matrix_of_losses(hypotheses: Any, X: Any) -> bool:
    """A matrix of 0 and 1 beside ``X`` is more likely a class whose labels were forgotten."""
    if isinstance(hypotheses, Mapping):
        return not any(callable(h) or hasattr(h, "predict") for h in hypotheses.values())
    if not (isinstance(hypotheses, Sequence | np.ndarray) or hasattr(hypotheses, "columns")):
        return False
    if isinstance(hypotheses, Sequence) and not any(map(np.ndim, hypotheses)):
        return False
    return X is None or isinstance(as_class(hypotheses), np.ndarray)


def _least_loss(matrix: LossMatrix, options: _Options) -> CertifiedMember:
    """The member with the least summed loss, by the Occam bound or a Rademacher one."""
    if (bound := options.bound) not in (*_BY_SIGNS, "occam"):
        raise ValueError(f'The bound {bound!r} counts errors. For other losses, use "occam".')
    values, theorem = matrix.values, (_BY_SIGNS | _BY_SIZE)[bound]
    members, n = values.shape
    best = int(values.sum(axis=1).argmin())
    total = math.fsum(values[best])
    evidence: dict[str, Any] = {"errors": int(total), "n": n}
    if values.dtype != bool:
        theorem, evidence = uniform.FOR_ANY_LOSS[theorem.name], {"total": total, "n": n}
    if bound == "occam":
        size, seed = {"members": members}, None
    else:
        size, seed = _complexity(searchable_table(values, matrix.member), total, options)
    claim = Claim.prove("error", theorem.name, evidence | size, delta=options.delta)
    member, request = matrix.member(best), MemberRequest(bound=bound, seed=seed)
    return with_certificate(member, matrix.labels, claim, "best_member", request, matrix.loss)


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
            "certify_margin for functions of bounded norm. For a matrix of losses, leave out y."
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


def _complexity(
    losses: SearchableLosses, errors: float, options: _Options
) -> tuple[dict[str, Any], int | None]:
    """The complexity of the class, or of each step's part, as evidence; and the signs' seed."""
    signs = Signs.plan(losses.n, options.draws, options.seed)

    def mcera(supremum: Supremum) -> float:
        return math.fsum(signs.evaluate(supremum, options.n_jobs)) / max(1, signs.n * signs.count)

    steps = {losses.n: mcera(losses.suprema)}
    if options.bound != "localised":
        return {"draws": signs.count, "mcera": steps[losses.n]}, signs.seed

    def mcera_within(limit: int) -> float:
        if limit not in steps:
            steps[limit] = mcera(losses.within(limit))
        return steps[limit]

    if losses.n:
        uniform.localise(errors, losses.n, signs.count, options.delta, mcera_within)
    return {"draws": signs.count, "limits": list(steps), "mceras": list(steps.values())}, signs.seed
