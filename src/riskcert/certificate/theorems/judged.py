"""A bound on a mean loss from a few true losses and a judge's loss on many more rows."""

from typing import Any

import numpy as np

from riskcert import bounds
from riskcert.certificate.theorems.base import (
    COUNT,
    INDEPENDENT_UNITS,
    NUMBER,
    UNSEEN_ROWS,
    Theorem,
    list_of,
)
from riskcert.certificate.theorems.means import SNAP, rounded_up

RANDOM_LABELS = "The rows (or groups) with a true label were drawn at random from all of them."
FIXED_JUDGE = (
    "The judge was built and chosen without these rows, scores each row alone, and saw no true "
    "label. It may be biased in any way."
)
JUDGED_FOR_EACH_LABELLED = 3
_STEPS = 64


def judge_weight(labelled: int, judged: int) -> float:
    """Lambda, from the counts alone. At 0 the true labels are used alone."""
    if judged < JUDGED_FOR_EACH_LABELLED * labelled:
        return 0.0
    return 0.75 * judged / (judged + labelled)


def corrected(true: Any, judge: Any, weight: float) -> Any:
    """The true loss less ``weight`` times the judge's, scaled to 0 to 1."""
    return (true + weight * (1 - judge)) / (1 + weight)


def _true_mean(of_corrected: Any, of_judge: Any, weight: float) -> Any:
    """The true mean loss from the means of `corrected` and of the judge's loss, clipped."""
    return np.clip((1 + weight) * of_corrected - weight + weight * of_judge, 0, 1)


def _upper(n: int, judged: int, total: float, delta: float, **fields: Any) -> float:
    if not (weight := judge_weight(n, judged)):
        raise ValueError(f"It takes {JUDGED_FOR_EACH_LABELLED} judged rows for each labelled one.")
    grids = fields["grid"], fields["judge_grid"]
    own = rounded_up(grids[0], fields["steps"], fields["counts"])
    judges = rounded_up(grids[1], fields["judge_steps"], fields["judge_counts"])
    if (own[1].sum(), judges[1].sum()) != (n, judged):
        raise ValueError("The histograms do not fit the numbers of rows.")
    means = np.array([np.average(values, weights=counts) for values, counts in (own, judges)])
    least, most = means - 1 / np.array(grids) - 2 * SNAP, means + 2 * SNAP
    if (
        not _true_mean(least[0], least[1], weight)
        <= total / n
        <= _true_mean(most[0], most[1], weight)
    ):
        raise ValueError("The histograms do not fit the total.")
    budgets = bounds.budget_splits([1.0, (n / judged) ** 0.25], _STEPS, delta)
    first = bounds.gaffke_array(*own, budgets[:, 0]) + SNAP
    second = bounds.gaffke_array(*judges, budgets[:, 1]) + SNAP
    return float(_true_mean(first, second, weight).max())


JUDGED = Theorem(
    name="judged-gaffke/1",
    title="A judge, corrected by true labels",
    statement=(
        "With w = 0.75 * {judged} / ({judged} + {n}), the true mean loss is that of the true loss "
        "less w times the judge's, plus w times that of the judge's loss. Gaffke's bound is put on "
        "the first from the {n} labelled rows, and on the second from the {judged} others. The "
        f"bound is the largest sum over {_STEPS} ways to share {{delta}} by Fisher's combination."
    ),
    assumptions=(INDEPENDENT_UNITS, UNSEEN_ROWS, RANDOM_LABELS, FIXED_JUDGE),
    source="Prediction-powered inference, Angelopoulos et al., 2023; this form is in the manual",
    # The first histogram is of `corrected`. The total only describes: it is n times the estimate.
    fields={
        "n": COUNT,
        "judged": COUNT,
        "total": NUMBER,
        "grid": COUNT,
        "steps": list_of(COUNT),
        "counts": list_of(COUNT),
        "judge_grid": COUNT,
        "judge_steps": list_of(COUNT),
        "judge_counts": list_of(COUNT),
    },
    upper=_upper,
    metrics=("error",),
)

THEOREMS = (JUDGED,)
