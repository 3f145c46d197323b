"""F1, balanced accuracy, costs and a stated prevalence, for a frozen classifier."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcert.certificate.label_pairs import Labels
from riskcert.certificate.metrics import Metric
from riskcert.certificate.terms import Terms
from riskcert.tabular.costs import cost_table
from riskcert.tabular.values import short_names, value_of
from riskcert.training.goal import Goal


def counted_evidence(
    metric: Metric, y: NDArray[Any], predicted: NDArray[Any], classes: Iterable[Any], goal: Goal
) -> tuple[str, dict[str, Any]]:
    """The model's ``classes`` are fixed. It never predicts another, so that one's F1 is 0."""
    listed = sorted({*classes, *y.tolist()})
    labels = Labels(
        names=dict(zip(listed, short_names(list(map(value_of, listed))), strict=True)),
        are_fixed=True,
        positive=goal.positive,
        prevalence=goal.terms.prevalence,
    )
    return labels.evidence(metric, Counter(zip(y.tolist(), predicted.tolist(), strict=True)))


def scaled_costs(terms: Terms, y: NDArray[Any], predicted: NDArray[Any]) -> NDArray[np.float64]:
    """Each answer's cost over the highest one in the matrix."""
    assert terms.cost is not None
    rows, true = pd.factorize(y)
    columns, answers = pd.factorize(predicted, use_na_sentinel=False)
    return np.asarray(cost_table(terms.cost, true, answers)[rows, columns] / terms.highest_cost)
