"""The adaptive hold-out: read training rows in steps, until more would cost more than it gains.

Every decision uses only the rows read so far and the number of units. Given those rows the rest
are a fresh test set, so the split costs no part of delta.
"""

from contextlib import suppress

from riskcert.certificate.metrics import ERROR
from riskcert.training.goal import Goal
from riskcert.training.protocols import LearnerOf, M_co, Model
from riskcert.training.split.curve import measure_curve
from riskcert.training.split.forecast import best_split
from riskcert.training.split.sample import Reader

# The shares of the units read before each look at the learning curve.
_LOOKS = (0.25, 0.45)
# A curve measured on fewer units is all noise, and more would teach little for their cost.
_FEWEST_MEASURED, _MOST_MEASURED = 40, 12_000
# A look is not worth its fits if the plan is to read only this much past it.
_NEAR = 1.25
_MOST_RETRIES = 3
_LEAST_BLIND = 0.45


def train_adaptively(learner: LearnerOf[M_co], reader: Reader, goal: Goal, seed: int) -> M_co:
    """Train on rows from the front, and leave the rest unread.

    A learner that refuses its rows gets half of the unread ones more, a few times over. Its last
    refusal stands.
    """
    count = _choose_split(learner, reader, goal, seed)
    for _ in range(_MOST_RETRIES):
        more = (reader.units - count) // 2
        if not more:
            break
        with suppress(ValueError):
            if (model := learner.train(*reader.read(count))).failure_ is None:
                return model
        count += more
    return learner.train(*reader.read(count))


def surely_read(total: int) -> int:
    """How many units are read, whatever they hold, unless the goal plans its own split."""
    first_look = min(round(_LOOKS[0] * total), _MOST_MEASURED)
    return first_look if first_look >= _FEWEST_MEASURED else max(1, round(total * _LEAST_BLIND))


def _choose_split(learner: LearnerOf[Model], reader: Reader, goal: Goal, seed: int) -> int:
    """Give the number of units to train on, having read no more than that."""
    total = reader.units
    if (planned := goal.planned_split(total)) is not None:
        return planned
    # With no curve to go by: claims about part of the rows need more rows left.
    is_error_alone = goal.target is None and list(goal.shares) == [ERROR]
    wanted = max(1, round(total * (0.55 if is_error_alone else _LEAST_BLIND)))
    counts = sorted({min(round(share * total), _MOST_MEASURED) for share in _LOOKS})
    if counts[0] < _FEWEST_MEASURED:
        return wanted
    for count in counts:
        if count > counts[0] and wanted < _NEAR * count:
            break
        curve = measure_curve(learner, reader.read(count), seed)
        wanted = max(count, wanted) if curve is None else best_split(curve, goal, count, total)
    return wanted
