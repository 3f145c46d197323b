"""How many rows to learn from."""

from typing import Any

from sklearn.base import clone

from riskcert.training.goal import Goal
from riskcert.training.sample import Reader


def train_adaptively(learner: Any, reader: Reader, goal: Goal, random_state: int) -> Any:
    """Fit a clone of the learner on rows from the front, and leave the rest unread."""
    rows = reader.read(max(1, round(0.6 * reader.units)))
    return clone(learner).fit(rows.X, rows.y, groups=rows.groups)
