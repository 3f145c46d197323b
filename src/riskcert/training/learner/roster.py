"""Which members are tried, by family and by the table's shape."""

from riskcert.training.learner.histogram import HistogramBoosting, affordable_rounds
from riskcert.training.learner.kernels import Kernel, MetricKernel
from riskcert.training.learner.linear import Discriminant, Logistic
from riskcert.training.learner.neighbours import Neighbours
from riskcert.training.learner.network import Network
from riskcert.training.learner.task import LARGE, Member, Task
from riskcert.training.learner.trees import Boosting, Forest

FAMILIES = ("auto", "linear", "forest", "boosting", "svm")

# Under this many rows, cross-validation cannot tell more than a few plain members apart.
_FEW_ROWS = 60
_WIDEST_ROTATION = 150
_WIDEST_DENSE = 1000
_MANY_CLASSES = 30
# Random cuts do as well on fewer rows than this; on more, the best cuts find sharp steps.
_SEARCH_ROWS = 1000
_FEWEST_ROUNDS = 40


def roster(family: str, task: Task) -> list[Member]:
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
    families: dict[str, list[Member]] = {
        "svm": kernels,
        "boosting": boosters,
        "forest": [Forest()],
        "linear": [Logistic(), Discriminant()],
    }
    if family != "auto":
        return families[family]
    if few:
        return [Kernel(), Forest(), Discriminant()]
    dense, few_classes = task.width <= _WIDEST_DENSE, task.classes <= _MANY_CLASSES
    return [
        *(boosters if few_classes else []),
        *([Network()] if dense else []),
        *kernels,
        Forest(),
        *families["linear"],
        *([Neighbours()] if dense and few_classes and not large else []),
    ]


def _boosters(task: Task) -> list[Member]:
    if task.rows < _FEW_ROWS:
        return [Boosting(rotate=False)]
    searching = task.rows > _SEARCH_ROWS and affordable_rounds(task) >= _FEWEST_ROUNDS
    return [HistogramBoosting() if searching else Boosting(rotate=False), Boosting(rotate=True)]


def pilot_roster(family: str, task: Task) -> list[Member]:
    """List a few quick members whose learning curve is like that of the whole roster."""
    if family != "auto":
        return roster(family, task)[-1:]
    return [Forest(most_trees=40), Discriminant(), *([] if task.rows > 1000 else [Kernel()])]
