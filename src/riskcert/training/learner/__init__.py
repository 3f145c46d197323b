"""The default learner: a blend of several kinds of model, weighted by cross-validation.

A fitted blend predicts without scikit-learn, numba or SciPy's solvers, which are slow to import.
So its modules import those only in the functions that fit.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from riskcert.training.learner.estimator import FAMILIES, DefaultLearner, FrozenLearner

__all__ = ["FAMILIES", "DefaultLearner", "FrozenLearner"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.estimator"), name)
