"""Which members are tried, by kind and by the table's shape."""

from riskcert.training.learner.histogram import HistogramBoosting, affordable_rounds
from riskcert.training.learner.kernels import Kernel, MetricKernel
from riskcert.training.learner.linear import Discriminant, Logistic
from riskcert.training.learner.network import Network
from riskcert.training.learner.screening import MOST_SCREENED, screened
from riskcert.training.learner.task import LARGE, Member, Task
from riskcert.training.learner.trees import Boosting, Forest

KINDS = ("auto", "linear", "forest", "boosting", "svm")

# Under this many rows, cross-validation cannot tell more than a few plain members apart.
_FEW_ROWS = 60
_WIDEST_ROTATION = 150
_WIDEST_UNSCREENED = 300
_WIDEST_NETWORK = 1000
_MANY_CLASSES = 30
# Random cuts do as well on fewer rows than this; on more, the best cuts find sharp steps.
_SEARCH_ROWS = 1000
_FEWEST_ROUNDS = 40


def roster(kind: str, task: Task) -> list[Member]:
    """List unfitted members, the slowest first so that parallel workers finish together."""
    few, large = task.rows < _FEW_ROWS, task.rows > LARGE
    narrow = task.width <= _WIDEST_ROTATION
    kernels: list[Member] = [Kernel()]
    if large:
        kernels = [MetricKernel(rotate=narrow)]
    elif not few:
        learned = [MetricKernel(rotate) for rotate in (True, False) if narrow or not rotate]
        kernels = [*learned, *kernels]
    boosters = _boosters(task)
    kinds: dict[str, list[Member]] = {
        "svm": kernels,
        "boosting": boosters,
        "forest": [Forest()],
        "linear": [Logistic(), Discriminant()],
    }
    if kind != "auto":
        return kinds[kind]
    if few:
        return [Kernel(), Forest(), Discriminant()]
    slow = [*(boosters if task.classes <= _MANY_CLASSES else []), *kernels]
    wide = task.width > max(_WIDEST_UNSCREENED, task.rows / 10)
    return [
        *(screened(_exact_booster(task, MOST_SCREENED), task) if wide else []),
        *([Network()] if large and task.width <= _WIDEST_NETWORK else []),
        # With more features than rows, the slow members add nothing to the screened ones.
        *([Kernel()] if wide and task.width > task.rows else slow),
        Forest(),
        *kinds["linear"],
    ]


def _boosters(task: Task) -> list[Member]:
    if task.rows < _FEW_ROWS:
        return [Boosting(rotate=False)]
    plain = _exact_booster(task, task.width) if task.rows > _SEARCH_ROWS else Boosting(rotate=False)
    return [plain, Boosting(rotate=True)]


def _exact_booster(task: Task, width: int) -> Member:
    """Boosting that searches for the best cuts, unless that is too slow."""
    affordable = affordable_rounds(task, width) >= _FEWEST_ROUNDS
    return HistogramBoosting() if affordable else Boosting(rotate=False)


def pilot_roster(kind: str, task: Task) -> list[Member]:
    """List a few quick members whose learning curve is like that of the whole roster.

    They set the pace of a compression run, so stored runs replay only while they stay as they are.
    """
    if kind != "auto":
        return roster(kind, task)[-1:]
    return [Forest(most_trees=40), Discriminant(), *([] if task.rows > 1000 else [Kernel()])]
