"""The parts of a scikit-learn estimator that bring along what they learned elsewhere."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from riskcert._util.estimator_parts import reachable


def refuse_kept_fit(estimator: Any, remedy: str) -> None:
    """Refuse an estimator whose clone would not start afresh."""
    for part in reachable(clone(estimator)):
        if isinstance(part, FrozenEstimator) or _is_prefit(part) or is_fitted(part):
            name = "A part" if isinstance(part, Mapping) else f"The {type(part).__name__}"
            raise ValueError(
                f"{name} in this estimator is frozen, prefit or otherwise keeps its fit, and may "
                f"already have seen the certifying rows. Pass it unfitted, or {remedy}."
            )


def _is_prefit(part: Any) -> bool:
    """Look at an estimator's settings, or at those that a search would try."""
    settings = part.get_params(deep=False) if hasattr(part, "get_params") else part
    for key, given in settings.items() if isinstance(settings, Mapping) else ():
        name = str(key).rpartition("__")[2]
        for value in given if isinstance(given, list | tuple) else [given]:
            if (name == "prefit" and value) or (name == "cv" and str(value) == "prefit"):
                return True
    return False


def is_fitted(part: Any) -> bool:
    if not (hasattr(part, "get_params") and hasattr(part, "fit")):
        return False
    learned = [key for key, value in vars(part).items() if key.endswith("_") and value is not None]
    # Some estimators set such attributes as soon as they are made.
    new = vars(type(part)(**part.get_params(deep=False))) if learned else {}
    return any(new.get(key) is None for key in learned if not key.startswith("_"))
