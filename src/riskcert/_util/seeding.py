"""Fixed seeds for a user's scikit-learn estimator."""

from typing import Any

from sklearn.base import clone

from riskcert._util.estimator_parts import parts


def seeded(estimator: Any, seed: int) -> Any:
    """A clone in which every ``random_state`` left unset, at any depth, is ``seed``."""
    return fix_seeds(clone(estimator), seed)


def fix_seeds(estimator: Any, seed: int) -> Any:
    """As `seeded`, but in place, so that a fit is kept."""
    for part in parts(estimator):
        if not hasattr(part, "get_params"):
            # A cross-validation splitter has a seed but no set_params.
            if getattr(part, "random_state", seed) is None:
                part.random_state = seed
        elif part.get_params(deep=False).get("random_state", seed) is None:
            part.set_params(random_state=seed)
    return estimator
