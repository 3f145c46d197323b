"""Claims about a frozen model from its predictions on rows that it has not seen."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskcert.certificate import Claim
from riskcert.certificate.evidence import Groups, evidence
from riskcert.certificate.metrics import CLASS_COLUMN, Answers, Metric
from riskcert.certificate.shares import WHOLE
from riskcert.certificate.theorems.base import Proof
from riskcert.certificate.theorems.periods import period_evidence
from riskcert.tabular.values import short_names, value_of
from riskcert.training.goal import Goal
from riskcert.training.label_claims import counted_evidence, scaled_costs
from riskcert.training.protocols import Predictor
from riskcert.training.split.sample import Rows

Mask = NDArray[np.bool_]


def differ(first: Any, second: Any) -> Mask:
    """Compare a model's labels with those it was trained on, which it gives back unchanged."""
    return np.asarray(first, dtype=object) != np.asarray(second, dtype=object)


def predictions(model: Predictor, rows: Rows) -> NDArray[Any]:
    return model.predict(rows.X) if len(rows.y) else rows.y


class Scored(NamedTuple):
    """The rows that one claim is about, the loss on every row, and its part of the share."""

    about: Mask
    losses: NDArray[Any]
    slice: dict[str, str]
    part: Fraction = WHOLE


def scored_claims(
    metric: Metric,
    y: NDArray[Any],
    predicted: NDArray[Any],
    positive: Any,
    classes: Iterable[Any],
    costs: Any = None,
) -> Iterator[Scored]:
    """The claims on one metric, for a model that can only predict ``classes``."""
    answers = Answers(differ(y, predicted), costs=costs)
    if metric.needs_positive:
        answers = Answers(answers.wrong, ~differ(y, positive), ~differ(predicted, positive))
    counted, losses = metric.score(answers)
    if not metric.per_class:
        yield Scored(np.ones(len(y), dtype=bool) if counted is None else counted, losses, {})
        return
    # The model's classes are fixed before scoring, and so are their parts. It errs on every row
    # of any other class, so that class is listed but spends nothing.
    known = set(classes)
    labels = sorted(known | set(y.tolist()))
    for label, shown in zip(labels, short_names(list(map(value_of, labels))), strict=True):
        part = Fraction(int(label in known), len(known))
        yield Scored(~differ(y, label), losses, {CLASS_COLUMN: shown}, part)


def mean_of_each_group(values: NDArray[Any], groups: NDArray[np.intp]) -> NDArray[np.float64]:
    """For the groups that have a row. The values may be of any size, unlike those in `evidence`."""
    sizes = np.bincount(groups)
    return np.bincount(groups, weights=values)[sizes > 0] / sizes[sizes > 0]


def evidence_for(goal: Goal, losses: NDArray[Any], groups: Groups) -> Proof:
    """The theorem and its fields. A later period has its own, which allow for drift."""
    if not goal.later:
        return evidence(losses, groups)
    return period_evidence(losses if groups is None else mean_of_each_group(losses, groups))


def held_out_claims(
    rows: Rows,
    predicted: NDArray[Any],
    classes: Iterable[Any],
    goal: Goal,
    prove: Callable[[NDArray[Any], Groups], Proof] | None = None,
) -> Iterator[Claim]:
    """Score the rows once. Given which rows meet a claim's condition, they are a test set for it.

    If the rows helped to set a threshold, ``prove`` gives the evidence that pays for it.
    """
    prove = prove or partial(evidence_for, goal)
    for metric, share in goal.shares.items():
        if metric.needs_scores:
            continue
        if goal.terms.from_counts(metric):
            proof = counted_evidence(metric, rows, predicted, classes, goal)
            yield Claim.prove(metric.name, *proof, delta=goal.delta, share=share)
            continue
        costs = scaled_costs(goal.terms, rows.y, predicted) if metric.needs_costs else None
        for scored in scored_claims(metric, rows.y, predicted, goal.positive, classes, costs):
            groups = None if rows.groups is None else rows.groups[scored.about]
            by, fields = prove(scored.losses[scored.about], groups)
            yield Claim.prove(
                metric.name,
                by,
                fields | goal.terms.scale(metric),
                delta=goal.delta,
                share=share * scored.part,
                slice=scored.slice,
            )
