"""F1, balanced accuracy, costs and a stated prevalence, for a frozen classifier."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.certificate.metrics import Metric
from riskcert.certificate.metrics.labels import Labels
from riskcert.certificate.terms import Terms
from riskcert.certificate.theorems.base import Proof
from riskcert.tabular.costs import cost_table
from riskcert.tabular.values import short_names, value_of
from riskcert.training.goal import Goal
from riskcert.training.split.sample import Rows


def counted_evidence(
    metric: Metric, rows: Rows, predicted: NDArray[Any], classes: Iterable[Any], goal: Goal
) -> Proof:
    """The model's ``classes`` are fixed. It never predicts another, so that one's F1 is 0."""
    true, answers = rows.y.tolist(), predicted.tolist()
    listed = sorted({*classes, *true})
    labels = Labels(
        names=dict(zip(listed, short_names(list(map(value_of, listed))), strict=True)),
        are_fixed=True,
        positive=goal.positive,
        prevalence=goal.terms.prevalence,
    )
    if rows.groups is None:
        return labels.evidence(metric, Counter(zip(true, answers, strict=True)))
    y, said = np.array(true, object), np.array(answers, object)
    counts = {"rows": 1, "wrong": (said != y) * 1, "alarms": (said == goal.positive) * 1}
    cells = pd.DataFrame({"group": rows.groups, "true": y, **counts})
    return labels.evidence_of_groups(metric, cells)


def scaled_costs(terms: Terms, y: NDArray[Any], predicted: NDArray[Any]) -> NDArray[np.float64]:
    """Each answer's cost over the highest one in the matrix."""
    assert terms.cost is not None
    rows, true = pd.factorize(y)
    columns, answers = pd.factorize(predicted, use_na_sentinel=False)
    return np.asarray(cost_table(terms.cost, true, answers)[rows, columns] / terms.highest_cost)
