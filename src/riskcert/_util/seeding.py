"""Fixed seeds for a user's scikit-learn estimator."""

from typing import Any

from sklearn.base import clone


def seeded(estimator: Any, seed: int) -> Any:
    """A clone in which every ``random_state`` left unset, at any depth, is ``seed``."""
    estimator = clone(estimator)
    unset = {}
    for name, value in estimator.get_params().items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            unset[name] = seed
        elif not hasattr(value, "get_params") and getattr(value, "random_state", seed) is None:
            # A cross-validation splitter has a seed that set_params cannot reach.
            value.random_state = seed
    return estimator.set_params(**unset)
