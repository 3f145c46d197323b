"""Refusing a user's estimator that could bring along what it learned from certifying rows."""

import warnings
from collections.abc import Mapping
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags

from riskcert._util.estimator_parts import parts, reachable


def check_estimator(estimator: Any, kind: str = "classifier") -> None:
    """Refuse an estimator that cannot be fitted afresh on chosen rows."""
    if not (isinstance(estimator, BaseEstimator) and get_tags(estimator).estimator_type == kind):
        raise ValueError(f"estimator must be a scikit-learn {kind} or Pipeline, got {estimator!r}.")
    for part in reachable(clone(estimator)):
        if isinstance(part, FrozenEstimator) or _is_prefit(part) or _is_fitted(part):
            name = "A part" if isinstance(part, Mapping) else f"The {type(part).__name__}"
            raise ValueError(
                f"{name} in this estimator is frozen, prefit or otherwise keeps its fit, and may "
                "already have seen the certifying rows. Pass it unfitted, or certify the model's "
                "predictions on new rows with riskcert.audit."
            )
    if get_tags(estimator).input_tags.pairwise:
        raise ValueError(
            "A precomputed kernel has a column for each certifying row. Pass the features, and "
            "let the estimator compute its kernel."
        )


def warn_if_fitted(estimator: Any) -> None:
    if any(map(_is_fitted, parts(estimator))):
        warnings.warn(
            "This estimator is already fitted. Its fit is discarded: a copy is trained afresh, "
            "and the certificate is about that copy. To certify the fitted model, give its "
            "predictions on rows that it has never seen to riskcert.audit.",
            stacklevel=4,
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


def _is_fitted(part: Any) -> bool:
    if not (hasattr(part, "get_params") and hasattr(part, "fit")):
        return False
    learned = [key for key, value in vars(part).items() if key.endswith("_") and value is not None]
    # Some estimators set such attributes as soon as they are made.
    new = vars(type(part)(**part.get_params(deep=False))) if learned else {}
    return any(new.get(key) is None for key in learned if not key.startswith("_"))
