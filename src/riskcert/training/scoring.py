"""Claims about a frozen model from its predictions on rows that it has not seen."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate import Claim
from riskcert.certificate.metrics import CLASS_COLUMN
from riskcert.certificate.shares import WHOLE
from riskcert.tabular.cells import canonical, spell
from riskcert.training.goal import Goal
from riskcert.training.sample import Rows

Mask = NDArray[np.bool_]


def differ(first: Any, second: Any) -> Mask:
    """Compare labels one by one, as Python objects, whatever the two arrays' types."""
    return np.asarray(first, dtype=object) != np.asarray(second, dtype=object)


class Scored(NamedTuple):
    """The rows that one claim is about, their losses, and its part of the share."""

    metric: str
    about: Mask
    lost: Mask
    slice: dict[str, str]
    part: Fraction = WHOLE


def losses_by_claim(
    name: str, y: NDArray[Any], predicted: NDArray[Any], positive: Any, classes: Iterable[Any]
) -> Iterator[Scored]:
    """The claims that go under one name, for a model that can only predict ``classes``."""
    if name == "error":
        yield Scored(name, np.ones(len(y), dtype=bool), differ(y, predicted), {})
    elif name == "per_class":
        # The model's classes are fixed before scoring, and so are their parts. It errs on every
        # row of any other class, so that class is listed but spends nothing.
        wrong, known = differ(y, predicted), set(classes)
        for label in sorted(known | set(y.tolist())):
            where = {CLASS_COLUMN: canonical(spell(label))}
            part = Fraction(int(label in known), len(known))
            yield Scored("class_error", ~differ(y, label), wrong, where, part)
    else:
        is_positive, said_positive = ~differ(y, positive), ~differ(predicted, positive)
        about = {
            "sensitivity": is_positive,
            "specificity": ~is_positive,
            "precision": said_positive,
            "npv": ~said_positive,
        }[name]
        yield Scored(name, about, is_positive != said_positive, {})


def held_out_claims(
    rows: Rows,
    predicted: NDArray[Any],
    classes: Iterable[Any],
    goal: Goal,
    shares: dict[str, Fraction],
    threshold_candidates: int | None = None,
) -> Iterator[Claim]:
    """Score the rows once. Given which rows meet a claim's condition, they are a test set for it.

    If one of ``threshold_candidates`` rows set the model's threshold, it must be left out of
    ``rows``, and each claim pays for it.
    """
    for name, share in shares.items():
        for scored in losses_by_claim(name, rows.y, predicted, goal.positive, classes):
            groups = None if rows.groups is None else rows.groups[scored.about]
            theorem, evidence = _evidence(scored.lost[scored.about], groups)
            if threshold_candidates is not None:
                theorem = "binomial-after-threshold/1"
                evidence["candidates"] = threshold_candidates
            yield Claim.prove(
                scored.metric,
                theorem,
                evidence,
                delta=goal.delta,
                share=share * scored.part,
                slice=scored.slice,
            )


def _evidence(lost: Mask, groups: NDArray[np.intp] | None) -> tuple[str, dict[str, Any]]:
    if groups is None:
        return "clopper-pearson/1", {"errors": int(lost.sum()), "n": len(lost)}
    means = group_means(lost, groups)
    variance = float(means.var()) if len(means) else 0.0
    return "moment-betting/1", {"total": float(means.sum()), "variance": variance, "n": len(means)}


def group_means(lost: NDArray[Any], groups: NDArray[np.intp]) -> NDArray[np.float64]:
    """The mean loss of each group that has a row."""
    sizes = np.bincount(groups)
    return np.bincount(groups, weights=lost)[sizes > 0] / sizes[sizes > 0]
