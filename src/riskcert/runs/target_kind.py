"""Whether a target is a number or classes, where the options do not say.

Rows that either kind of run trains on make the choice. All the rows must look the same way, or the
run stops: they can refuse a choice, but never make one.
"""

from typing import Any

import numpy as np
import pandas as pd

from riskcert.runs.labelled_table import Labelled
from riskcert.tabular.cells import as_numbers
from riskcert.tabular.labels import all_numbers
from riskcert.tabular.targets import MANY_LABELS, blank_numbers, is_measurement
from riskcert.training.later import in_order_of_time
from riskcert.training.regression.goal import RegressionGoal
from riskcert.training.split.adaptive import surely_read
from riskcert.training.split.sample import Positions, Sample


def look_of(cells: pd.Series) -> bool | None:
    """`is_measurement` of all the labelled rows."""
    return is_measurement(as_numbers(cells)[~blank_numbers(cells)])


def undecided(target: str) -> ValueError:
    return ValueError(
        f"The values of the target {target!r} could be a quantity, or codes of classes. Pass "
        "--regression to predict a number, or --no-regression to take each value for a class."
    )


def check_choice(rows: Labelled, is_number: bool, regressor: Any, delta: float) -> None:
    """Stop unless the first training rows choose the kind that the table was read as."""
    front = trained_on_either_way(rows, regressor, delta)
    chosen = is_measurement(as_numbers(rows.y[front]), len(front) / len(rows.y)) is not False
    if chosen != is_number:
        raise undecided(rows.target)


def trained_on_either_way(rows: Labelled, regressor: Any, delta: float) -> Positions:
    sample = Sample(rows.X, np.empty(len(rows.y)), regressor.random_state, rows.groups)
    if rows.time is not None:
        sample = in_order_of_time(sample, rows.time)
    goal = RegressionGoal.checked(regressor.get_params(deep=False) | {"delta": delta})
    count = min(surely_read(sample.units), goal.planned_split(sample.units))
    return sample.positions(0, sample.cut_near(count))


def choice_notes(rows: Labelled) -> list[str]:
    """Say what a target of many different numbers was taken for."""
    values = pd.unique(rows.y)
    start = f"The target {rows.target!r} has {len(values):,} different numbers"
    if rows.y.dtype.kind == "f":
        return [f"{start}, so it is predicted as a number. For classes, pass --no-regression."]
    if len(values) > MANY_LABELS and all_numbers(values):
        return [f"{start}, and each is taken for a class. To predict a number, pass --regression."]
    return []
