"""Claims about a frozen model from its predictions on rows that it has not seen."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskcert.auditing.unit_evidence import unit_evidence
from riskcert.certificate import Claim
from riskcert.certificate.metrics import CLASS_COLUMN
from riskcert.certificate.shares import WHOLE
from riskcert.tabular.values import short_names, value_of
from riskcert.training.goal import Goal
from riskcert.training.sample import Rows

Mask = NDArray[np.bool_]


def differ(first: Any, second: Any) -> Mask:
    """Compare a model's labels with those it was trained on, which it gives back unchanged."""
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
        labels = sorted(known | set(y.tolist()))
        for label, shown in zip(labels, short_names(list(map(value_of, labels))), strict=True):
            where = {CLASS_COLUMN: shown}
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

    If one of ``threshold_candidates`` rows or groups set the model's threshold, it must be left
    out of ``rows``, and each claim pays for it.
    """
    for name, share in shares.items():
        for scored in losses_by_claim(name, rows.y, predicted, goal.positive, classes):
            groups = None if rows.groups is None else rows.groups[scored.about]
            lost = scored.lost[scored.about]
            theorem, evidence = unit_evidence(lost, groups, threshold_candidates)
            yield Claim.prove(
                scored.metric,
                theorem,
                evidence,
                delta=goal.delta,
                share=share * scored.part,
                slice=scored.slice,
            )
